import { amend, type Decision, type HeldRecord } from '../rules/decision.js';
import { eventsOf, type Focus } from './focus.js';
import { countRecords } from './read.js';
import { type Step, failed, stillDue } from './result.js';
import type { Task } from './task.js';

export const BRAKE_HOLDS = 'the brake holds';

export interface Brake {
  readonly count: number;
  readonly percent: number;
}

/** How many records a rule has checked in one control plane, and how many of them are due. */
export interface Weight {
  readonly checked: number;
  readonly due: number;
}

/** The same with what is due counted by event. Each is weighed alone, so that merging events changes no outcome. */
export interface Weighing {
  readonly checked: number;
  readonly due: ReadonlyMap<number, number>;
}

export const NOTHING_WEIGHED: Weighing = { checked: 0, due: new Map() };

export function weighingOf({ checked, due }: Weight): Weighing {
  return { checked, due: new Map([[0, due]]) };
}

/** Adds records that are due. */
export function weigh({ checked, due: before }: Weighing, focus: Focus, records: readonly HeldRecord[]): Weighing {
  const due = new Map(before);
  for (const record of records) for (const event of eventsOf(focus, record)) due.set(event, (due.get(event) ?? 0) + 1);
  return { checked, due };
}

/**
 * Why nothing may be released, or undefined. When most records seem dead at once, a broken read or rule is likelier
 * than a mass deletion, and a person should look.
 */
export function brakeReason({ count, percent }: Brake, { due, checked }: Weight): string | undefined {
  if (due <= count || due * 100 <= checked * percent) return undefined;
  return `${BRAKE_HOLDS}: ${due} of ${checked} records are due, which is more than ${count} and more than ${percent}%`;
}

/**
 * Holds all that is due, or none of it. `weighing` counts these records, and all that the rule has met before them. Of
 * several events, it holds what only such events point at as it would have held alone.
 */
export async function* applyBrake(task: Task, due: readonly Decision[], weighing: Weighing): Step<readonly Decision[]> {
  const { run, rule, focus, place } = task;
  const { whole } = focus.slice ?? {};
  let checked = Math.max(weighing.checked, whole?.checked ?? 0);
  const dueTo = (event: number): number => Math.max(weighing.due.get(event) ?? 0, whole?.due ?? 0);
  const reasonFor = (due: number): string | undefined => brakeReason(rule.config.brake, { checked, due });
  const braked = [...weighing.due.keys()].filter((event) => reasonFor(dueTo(event)));
  if (run.options.force || run.options.unbraked || due.length === 0 || braked.length === 0) return due;

  // Events point at what has just gone, which would always be "100%". Counting the rest is a list, so it is done only now.
  try {
    if (focus.partOf) checked = Math.max(checked, await countRecords(task, focus.partOf));
  } catch (error) {
    if (!focus.events || run.signal.aborted) throw error;
    yield { ...failed(place, error), events: braked };
  }
  const judged = due.map((decision) => {
    const reason = reasonFor(Math.min(...eventsOf(focus, decision.record).map(dueTo)));
    return reason ? amend(decision, 'brake', reason) : decision;
  });
  return yield* stillDue(task, judged);
}
