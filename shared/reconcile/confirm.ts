import { stringifyJson } from '../format/json.js';
import { amend, type Decision, type HeldRecord } from '../rules/decision.js';
import { recordsInFocus } from './read.js';
import { search } from './search.js';
import { assess, type Task } from './task.js';

const MOVING = 'the figures are still moving, so the controller may only be lagging';
const CHANGED = 'the record has just changed, so the absence must be confirmed anew';

/** A `releaseFirst` finalizer keeps its object in sight, so that object's records need no second sighting. */
export function confirmAfterOf({ rule, departing }: Task): number {
  return departing.size || rule.config.confirmAfter > 60_000 ? 0 : rule.config.confirmAfter;
}

/** Waits once for all these records, and judges them again. */
export async function confirm(task: Task, due: readonly Decision[]): Promise<readonly Decision[]> {
  const { runtime, signal } = task.run;
  if (due.length === 0 || confirmAfterOf(task) === 0) return due;
  await runtime.clock.sleep(confirmAfterOf(task), signal);
  signal.throwIfAborted();
  const records = due.map(({ record }) => record);
  if (due.every(({ basis }) => basis === undefined)) return assess(task, records);
  return keepConfirmed(task, due, await assess(task, await readRecordsAgain(task, records)));
}

/** A total is compared with its holder, so that must be read again too. One whose holder has gone is dropped. */
async function readRecordsAgain(task: Task, records: readonly HeldRecord[]): Promise<HeldRecord[]> {
  const byName = records.map(({ holder: { metadata } }) => ({ namespace: metadata.namespace, name: metadata.name }));
  const uids = new Set(records.map(({ holder }) => holder.metadata.uid));
  const again: HeldRecord[] = [];
  for await (const { holders } of search(task, byName))
    again.push(...holders.flatMap((holder) => (uids.has(holder.metadata.uid) ? recordsInFocus(task, holder) : [])));
  return again;
}

/** Of records that were judged again after their holder changed, only those that are as confirmed stay due. */
export function keepConfirmed(
  task: Task,
  before: readonly Decision[],
  after: readonly Decision[],
): readonly Decision[] {
  return confirmAfterOf(task) === 0 ? after : keepUnchanged(before, after);
}

/** Only the records that are due just as they were stay so. */
export function keepUnchanged(before: readonly Decision[], after: readonly Decision[]): readonly Decision[] {
  const confirmed = new Set(before.map(contentOf));
  return after.map((decision) =>
    decision.outcome === 'due' && !confirmed.has(contentOf(decision))
      ? amend(decision, 'still-moving', decision.basis ? MOVING : CHANGED)
      : decision,
  );
}

function contentOf({ record: { holder, owners, entry }, basis }: Decision): string {
  return stringifyJson([holder.metadata.uid, owners, entry?.value, basis]);
}
