import { Api } from '../cluster/api.js';
import type { ObjectRef } from '../cluster/names.js';
import { refOf } from '../cluster/objects.js';
import type { ControlPlane } from '../cluster/plane.js';
import { type Change, leaveNotices } from '../report/sinks/events.js';
import { isChange } from '../report/outcome.js';
import { type Finding, type Remark, remarkOn } from '../report/report.js';
import type { Runtime } from '../reconcile/runtime.js';
import { messageOf } from '../errors.js';
import { groupBy } from '../group-by.js';
import type { StoredAttempt } from '../journal/attempts.js';
import { openJournal } from '../journal/open.js';
import type { Receipt } from '../journal/receipt.js';
import type { JournalRecord } from '../journal/record.js';
import { undoFor } from '../rules/registry.js';
import { type Release, releaseOf, type Undone } from '../rules/undo.js';
import { plural } from '../wording.js';
import type { Restoration, RestoreOptions } from './restore.js';

interface Options extends RestoreOptions {
  readonly runId: string;
  readonly concurrency: number;
}

interface Result extends Undone {
  readonly holder: ObjectRef;
  readonly release: Release;
}

/** Long enough for a garbage collector or a controller that disagrees to act. */
const STAY_MS = 1500;

/** Undoes the attempts of one control plane, which come newest first. */
export async function restoreIn(
  runtime: Runtime,
  cluster: string,
  attempts: readonly StoredAttempt[],
  options: Options,
): Promise<Partial<Restoration>> {
  const plane = await planeNamed(runtime, cluster, options.signal);
  const { concurrency } = options;
  const byHolder = groupBy(attempts, ({ action, holder }) => `${action} ${holder}`);
  const undone = (
    await mapInTurn(byHolder.values(), concurrency, (own) => undoHolder(runtime, plane, own, options))
  ).flat();

  if (undone.some(({ stayed }) => stayed)) await runtime.clock.sleep(STAY_MS);
  const results = await mapInTurn(undone.values(), concurrency, checked);
  const findings = results.map(({ release: { rule }, outcome, holder, entry, reason, lacks }): Finding => ({
    ...{ cluster, rule, outcome, holder },
    ...(entry && { entry }),
    reason: lacks && outcome === 'restored' ? `${reason}; ${lacks}` : reason,
  }));
  const warnings = [
    ...shortfalls(cluster, results),
    ...(await storeReceipts(runtime, cluster, results, options)),
    ...(await leaveNotices(plane, options.runId, findings.filter(isChange).map(changeOf))),
  ];
  return { findings, warnings };
}

function changeOf({ holder, entry, reason }: Finding): Change {
  return { holder, text: `restored ${entry ? `${entry} in ` : ''}${holder.kind} ${holder.name} (${reason})` };
}

/** Unlike a queue of them all, this holds nothing for the items that wait, which may be a few hundred thousand. */
async function mapInTurn<T, R>(
  items: IterableIterator<T>,
  concurrency: number,
  work: (item: T) => Promise<R>,
): Promise<R[]> {
  const results: R[] = [];
  let taken = 0;
  const worker = async (): Promise<void> => {
    for (const item of items) results[taken++] = await work(item);
  };
  await Promise.all(Array.from({ length: concurrency }, worker));
  return results;
}

async function planeNamed({ fleet, config }: Runtime, cluster: string, signal: AbortSignal): Promise<ControlPlane> {
  if (!fleet.rootOf(cluster)) {
    const known = config.clusters.map(({ name }) => name).join(', ');
    throw new Error(
      `the journal names this cluster, but only ${known} is at hand: use the --config or --context of the release`,
    );
  }
  const { planes, failures } = await fleet.select(cluster, signal);
  const plane = planes.find(({ name }) => name === cluster);
  if (failures[0]) throw failures[0].error;
  if (!plane) throw new Error('no such project is Ready and among projectNames');
  return plane;
}

async function undoHolder(
  runtime: Runtime,
  plane: ControlPlane,
  attempts: readonly [StoredAttempt, ...StoredAttempt[]],
  { apply, signal }: Options,
): Promise<Result[]> {
  const undo = undoFor(attempts[0].action);
  if (signal.aborted || typeof undo === 'string') return [];
  const configs = runtime.config.rules.filter(({ name }) => attempts.some(({ rule }) => rule === name));
  const writable = apply && !plane.dryRun && configs.every(({ mode }) => mode !== 'dry-run');
  const api = new Api(plane, { writable });
  const newest = attempts[0].load();
  const [holder, release] = [refOf(newest.before), releaseOf(newest)];
  try {
    // The record has the shape of its own version, which may no longer be the preferred one.
    const resource = { ...(await api.require(holder)), version: newest.before.apiVersion.replace(/.*\//, '') };
    const undone = await undo({ api, resource, newest, history: () => loaded(attempts) }, configs);
    return undone.map((one) => ({ release, ...one, holder: one.uid ? { ...holder, uid: one.uid } : holder }));
  } catch (error) {
    return [{ holder, release, outcome: 'failed', reason: messageOf(error) }];
  }
}

function* loaded(attempts: readonly StoredAttempt[]): Generator<JournalRecord> {
  for (const { load } of attempts) yield load();
}

async function checked(result: Result): Promise<Result> {
  try {
    if ((await result.stayed?.()) ?? true) return result;
    return { ...result, outcome: 'failed', reason: 'it was put back, but something removed it again' };
  } catch (error) {
    return {
      ...result,
      outcome: 'unknown',
      reason: `it was put back, but reading it again failed: ${messageOf(error)}`,
    };
  }
}

function shortfalls(cluster: string, results: readonly Result[]): Remark[] {
  const lacking = results.filter(({ outcome, lacks }) => outcome === 'restored' && lacks);
  return Array.from(
    groupBy(lacking, ({ lacks = '' }) => lacks),
    ([lacks, { length }]) => ({ cluster, message: `for ${plural(length, 'restored record')}, ${lacks}` }),
  );
}

/** One for each release that was undone. Only what was written has a `stayed`. */
async function storeReceipts(
  runtime: Runtime,
  cluster: string,
  results: readonly Result[],
  { runId, actor }: Options,
): Promise<Remark[]> {
  const time = new Date(runtime.clock.now()).toISOString();
  const written = groupBy(
    results.filter(({ stayed }) => stayed),
    ({ release, outcome }) => `${release.id} ${outcome}`,
  );
  const receipts = Array.from(written.values(), (same): Receipt => {
    const [
      {
        release: { id, rule },
        outcome,
        reason,
        holder,
      },
    ] = same;
    const owners = same.flatMap(({ owners = [] }) => owners);
    return {
      ...{ version: 1, id, runId, time, cluster, rule, action: 'restore', written: 'yes' },
      ...{ outcome, reason, holder, owners, records: same.length, trigger: 'restore', actor },
    };
  });
  try {
    await openJournal(runtime.config.journal, runtime.bus).receipts?.store(receipts);
    return [];
  } catch (error) {
    return [remarkOn({ cluster }, error, 'store the receipts')];
  }
}
