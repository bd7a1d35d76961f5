import { explained } from '../../cluster/fault.js';
import { spare } from '../../rules/decision.js';
import type { CommonConfig } from '../../rules/schema.js';
import { countRecords } from '../read/records.js';
import type { BrakeCount } from '../scope/resume.js';
import { isBraked, type Task } from '../task.js';
import type { Guard } from './guard.js';

/** A sweep in slices never forgets a missing record that someone else removed, so old ones stop counting. */
const COUNTED_FOR_SECONDS = 7 * 24 * 3600;

/** When most records seem dead at once, a broken read or rule is likelier than a mass deletion, and a person should look. */
export const brake: Guard = {
  question: "Do few enough of the rule's records seem dead?",
  passed: 'the brake judges a whole sweep, and not one record',
  async check(task, due) {
    const { rule, selector, slice } = task;
    // A slice that awaits the count releases nothing: it is read again, and judged then.
    if (!isBraked(task) || slice.awaitsCount) return due;
    const text =
      brakeReason(rule.config.brake, await countAll(task, slice.countWith(due.length))) ??
      (selector.countWhole && brakeReason(rule.config.brake, await selector.countWhole()));
    return text ? due.map((decision) => spare(decision, brake.question, { code: 'brake', text })) : due;
  },
};

/** Why nothing may be released, or undefined. */
export function brakeReason(
  { count, percent }: CommonConfig['brake'],
  { due, checked }: BrakeCount,
): string | undefined {
  if (due <= count || due * 100 <= checked * percent) return undefined;
  return `the brake holds: ${due} of ${checked} records are due, which is more than ${count} and more than ${percent}%`;
}

/** All the rule's records in the caller's scope, also those that events, a plan or a finalizer didn't point at. */
async function countAll(task: Task, read: BrakeCount): Promise<BrakeCount> {
  const { api, rule, scope, selector, memory } = task;
  const { brake, remembers } = rule.config;
  // Events come one at a time, so all that the memory has as missing counts as due with them.
  const missing =
    remembers && scope.hints && selector.isPart ? await memory.missing.read().catch(() => undefined) : undefined;
  const recent = [...(missing?.values() ?? [])].filter(
    (since) => !since || api.now() / 1000 - since < COUNTED_FOR_SECONDS,
  );
  const due = Math.max(read.due, recent.length);
  const count = { due, checked: Math.max(read.checked, due) };
  if (!selector.isPart || !brakeReason(brake, count)) return count;

  // The selected records alone would always be 100% due. Counting the others costs a list, so it is done only now.
  const counted = await countRecords(task, (due * 100) / brake.percent).catch((error: unknown) => {
    throw explained("cannot count the rule's records for the brake", error);
  });
  return { due, checked: Math.max(count.checked, counted) };
}
