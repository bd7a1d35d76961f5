import { randomUUID } from 'node:crypto';
import { formatKind } from '../cluster/names.js';
import { type Finding, inReportOrder, type Remark, remarkOn, type ReportParts } from '../report/report.js';
import type { Runtime } from '../reconcile/runtime.js';
import { messageOf } from '../errors.js';
import { groupBy } from '../group-by.js';
import type { Attempts, StoredAttempt } from '../journal/attempts.js';
import { ACTIONS } from '../journal/record.js';
import { KEEP } from '../rules/checks.js';
import { undoFor } from '../rules/registry.js';
import { plural } from '../wording.js';
import { restoreIn } from './restore-plane.js';

export interface RestoreOptions {
  readonly apply: boolean;
  /** Who asked for it, for the receipts. */
  readonly actor: string;
  readonly signal: AbortSignal;
}

export type Restoration = Required<Pick<ReportParts, 'runId' | 'findings' | 'errors' | 'warnings'>>;

/** A record that is being put back lies in memory several times over, so large ones go a few at a time. */
const BYTES_AT_ONCE = 4 * 2 ** 20;

/** Puts back the claims and entries of these attempts that are still absent, and checks that they stayed. */
export async function restore(runtime: Runtime, attempts: Attempts, options: RestoreOptions): Promise<Restoration> {
  const runId = randomUUID();
  const { standing, ruledOut } = attempts.sorted();
  const undoable = standing.filter(({ action }) => typeof undoFor(action) !== 'string');
  const concurrency = Math.min(runtime.config.concurrency, Math.ceil(BYTES_AT_ONCE / attempts.longest));
  const parts = await Promise.all(
    Array.from(
      groupBy(undoable, ({ cluster }) => cluster),
      ([cluster, own]) =>
        restoreIn(runtime, cluster, own, { ...options, runId, concurrency }).catch(
          (error: unknown): Partial<Restoration> => ({
            errors: [remarkOn({ cluster }, error)],
          }),
        ),
    ),
  );

  const findings = parts.flatMap(({ findings = [] }) => findings);
  const errors = parts.flatMap(({ errors = [] }) => errors);
  if (options.signal.aborted) errors.push({ message: `stopped before the end: ${messageOf(options.signal.reason)}` });
  const warnings = [
    ...passedOver(standing, ruledOut),
    ...parts.flatMap(({ warnings = [] }) => warnings),
    ...caveats(findings),
  ];
  return { runId, findings, errors, warnings };
}

function passedOver(standing: readonly StoredAttempt[], ruledOut: number): Remark[] {
  const messages = ACTIONS.flatMap((action) => {
    const loss = undoFor(action);
    const { length } = standing.filter((attempt) => attempt.action === action);
    return typeof loss === 'string' && length ? `${plural(length, loss)}, which can't be undone` : [];
  });
  if (ruledOut) messages.push(`${plural(ruledOut, 'attempt')} that released nothing, as the receipts show`);
  return messages.map((what) => ({ message: `passed over ${what}` }));
}

function caveats(findings: readonly Finding[]): Remark[] {
  const restored = findings.filter(({ outcome }) => outcome === 'restored').sort(inReportOrder);
  const holder = restored[0]?.holder;
  if (!holder) return [];
  const target = `${formatKind(holder)} ${holder.name}${holder.namespace ? ` -n ${holder.namespace}` : ''}`;
  const marked = `each restored holder is annotated ${KEEP}, so sweeps leave it alone; to clear that on one: kubectl annotate ${target} ${KEEP}-`;
  const recreated = 'a restored claim has a new UID and age, and no dead ownerReferences';
  return [marked, ...(restored.some(({ entry }) => !entry) ? [recreated] : [])].map((message) => ({ message }));
}
