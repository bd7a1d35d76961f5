import { messageOf } from '../errors.js';
import type { Bucket, Buckets } from '../rules/rule.js';
import { observed, type Step } from './result.js';
import type { Task } from './task.js';

/** Buckets are recomputed by their own controller, which is given this long in all. */
const WAITS_MS = [50, 150, 300, 500, 1000, 1000];

/**
 * Shows what a rule's way did to the quota that people see. It never writes, and its troubles are only warnings. Without
 * `showAll` it shows only the buckets that the records in focus are charged to.
 */
export async function* metering(task: Task, buckets: Buckets, showAll: boolean, step: Step<unknown>): Step {
  const warnings: string[] = [];
  const unreadable = (error: unknown): undefined => {
    if (!task.run.signal.aborted) warnings.push(`cannot read the buckets: ${messageOf(error)}`);
  };
  const before = (await buckets.read(task.api).catch(unreadable)) ?? [];

  const freedFrom = new Map<string, number>();
  yield* observed(step, (result) => {
    for (const { outcome, record } of result.is === 'decided' && before.length ? result.decisions : []) {
      const isFreed = outcome === 'released' || outcome === 'planned';
      if (showAll && !isFreed) continue;
      for (const { key, amount } of buckets.chargesOf(record.holder)) {
        freedFrom.set(key, (freedFrom.get(key) ?? 0) + (isFreed ? amount : 0));
      }
    }
  });

  const usage = task.api.options.writable
    ? await usageAfter(task, buckets, before, freedFrom).catch(unreadable)
    : undefined;
  for (const { key, used, ...bucket } of before.filter(({ key }) => showAll || freedFrom.has(key))) {
    const [freed, after] = [freedFrom.get(key) ?? 0, usage?.get(key)];
    yield {
      is: 'bucket',
      usage: { ...task.place, ...bucket, before: used, freed, ...(after !== undefined && { after }) },
    };
    if (freed > 0 && after && after >= used) {
      warnings.push(
        `usage of ${bucket.label} did not fall from ${used}, though ${freed} was released: is its quota controller running?`,
      );
    }
  }
  for (const message of warnings) yield { is: 'warning', remark: { ...task.place, message } };
}

/** Reads the buckets until each has fallen by what was freed from it, or the time is up. */
async function usageAfter(
  { api, run }: Task,
  buckets: Buckets,
  before: readonly Bucket[],
  freedFrom: ReadonlyMap<string, number>,
): Promise<Map<string, number>> {
  const usage = (all: readonly Bucket[]): Map<string, number> => new Map(all.map(({ key, used }) => [key, used]));
  let after = usage(before);
  const lags = ({ key, used }: Bucket): boolean =>
    (after.get(key) ?? 0) > Math.max(0, used - (freedFrom.get(key) ?? 0));
  for (const wait of WAITS_MS) {
    if (!before.some(lags)) break;
    await run.runtime.clock.sleep(wait, run.signal);
    run.signal.throwIfAborted();
    after = usage(await buckets.read(api));
  }
  return after;
}
