import { randomUUID } from 'node:crypto';
import { kubectlOn } from '../cluster/commands.js';
import type { ControlPlane } from '../cluster/plane.js';
import { inReportOrder, type Remark, remarkOn, type ReportParts } from '../report/report.js';
import type { Runtime } from '../reconcile/runtime.js';
import { messageOf } from '../errors.js';
import { groupBy } from '../group-by.js';
import type { Attempts, KnownAttempt } from '../journal/attempts.js';
import { ACTIONS } from '../journal/record.js';
import { KEEP } from '../rules/checks.js';
import { undoFor } from '../rules/registry.js';
import { DeviceUse } from '../rules/undo-devices.js';
import { plural } from '../wording.js';
import { restoreIn, type RestoreOptions } from './restore-plane.js';
import { madeIn, planeNamed } from './restore-target.js';

export type Restoration = Required<Pick<ReportParts, 'runId' | 'findings' | 'errors' | 'warnings'>>;

interface ClusterRestoration extends Pick<Restoration, 'findings' | 'warnings'> {
  readonly plane: ControlPlane;
  /** How many attempts came from another cluster of its name. */
  readonly foreign: number;
}

/** A record that is being put back lies in memory several times over, so large ones go a few at a time. */
const BYTES_AT_ONCE = 4 * 2 ** 20;

/** Puts back the claims and entries of these attempts that are still absent, and checks that they stayed. */
export async function restore(runtime: Runtime, attempts: Attempts, options: RestoreOptions): Promise<Restoration> {
  const runId = randomUUID();
  const { standing, ruledOut } = attempts.sorted();
  const undoable = standing.filter(({ action }) => typeof undoFor(action) !== 'string');
  const concurrency = Math.min(runtime.config.concurrency, Math.ceil(BYTES_AT_ONCE / attempts.longest));
  const byName = groupBy(undoable, ({ cluster }) => cluster);
  // Under another name too, but only where there is no doubt which goes where.
  const [only, ...others] = runtime.config.clusters;
  const standIn = options.anyCluster && byName.size === 1 && others.length === 0 && !only?.projects ? only : undefined;

  const restoreCluster = async (cluster: string, named: readonly KnownAttempt[]): Promise<ClusterRestoration> => {
    const plane = await planeNamed(runtime, standIn?.name ?? cluster, options.signal);
    const own = options.anyCluster ? named : await madeIn(plane, named);
    const done = await restoreIn(runtime, plane, own, {
      ...options,
      runId,
      concurrency,
      devices: new DeviceUse(runtime.clock),
    });
    return { ...done, plane, foreign: named.length - own.length };
  };
  const errors: Remark[] = [];
  const ends = Array.from(byName, ([cluster, named]) =>
    restoreCluster(cluster, named).catch((error: unknown) => void errors.push(remarkOn({ cluster }, error))),
  );
  const parts = (await Promise.all(ends)).filter((part) => part !== undefined);

  const findings = parts.flatMap(({ findings }) => findings);
  if (options.signal.aborted) errors.push({ message: `stopped before the end: ${messageOf(options.signal.reason)}` });
  const warnings = [...passedOver(standing, ruledOut), ...parts.flatMap(({ warnings }) => warnings), ...caveats(parts)];
  // Clusters may share a journal. But if all that was selected is another's, the undo that was asked for didn't happen.
  (findings.length ? warnings : errors).push(...parts.filter(({ foreign }) => foreign).map(describeForeign));
  return { runId, findings, errors, warnings };
}

function describeForeign({ plane: { name }, foreign }: ClusterRestoration): Remark {
  const what = `${plural(foreign, 'journal record')} from another cluster that is also called ${name}`;
  return { message: `passed over ${what}; use the --kubeconfig of the release, or --any-cluster to restore it here` };
}

function passedOver(standing: readonly KnownAttempt[], ruledOut: number): Remark[] {
  const messages = ACTIONS.flatMap((action) => {
    const loss = undoFor(action);
    const { length } = standing.filter((attempt) => attempt.action === action);
    return typeof loss === 'string' && length ? `${plural(length, loss)}, which can't be undone` : [];
  });
  if (ruledOut) messages.push(`${plural(ruledOut, 'attempt')} that released nothing, as the receipts show`);
  return messages.map((what) => ({ message: `passed over ${what}` }));
}

function caveats(parts: readonly ClusterRestoration[]): Remark[] {
  const restored = parts
    .flatMap(({ findings }) => findings.filter(({ outcome }) => outcome === 'restored'))
    .sort(inReportOrder);
  const [first] = restored;
  const plane = parts.find(({ plane }) => plane.name === first?.cluster)?.plane;
  if (!first || !plane) return [];
  const clearing = kubectlOn(plane, 'annotate', first.holder, `${KEEP}-`);
  const marked = `each restored holder is annotated ${KEEP}, so sweeps leave it alone; to clear that on one: ${clearing}`;
  const recreated = 'a restored claim has a new UID and age, and no dead ownerReferences';
  return [marked, ...(restored.some(({ entry }) => !entry) ? [recreated] : [])].map((message) => ({ message }));
}
