import { amend, type Decision, type FinalDecision, isFinal } from '../rules/decision.js';
import type { Code } from '../report/codes.js';
import { type BucketUsage, type Place, type Remark, remarkOn, type SliceEnd } from '../report/report.js';
import type { Task } from './task.js';

/** What the steps of the one path yield, and the reporter takes. */
export type Result = (
  | { readonly is: 'decided'; readonly task: Task; readonly decisions: readonly FinalDecision[] }
  | { readonly is: 'error' | 'warning' | 'skipped'; readonly remark: Remark }
  | { readonly is: 'bucket'; readonly usage: BucketUsage }
  | { readonly is: 'slice'; readonly end: SliceEnd }
  | { readonly is: 'unfinished' }
) & {
  /** In a run that serves several events: those that it concerns. Default: all, or for a decision, those of its record. */
  readonly events?: readonly number[] | undefined;
};

/** A step yields what is final as it goes, so that no holder stays in memory for the report's sake. It returns what goes on. */
export type Step<T = void> = AsyncGenerator<Result, T>;

/** Yields the decisions that are final, and returns those that are still due. */
export function* stillDue(task: Task, decisions: readonly Decision[]): Generator<Result, Decision[]> {
  yield { is: 'decided', task, decisions: decisions.filter(isFinal) };
  return decisions.filter((decision) => !isFinal(decision));
}

/** Ends the way of these records with one outcome. */
export function conclude(task: Task, due: readonly Decision[], code: Code, remark?: string): Result {
  return { is: 'decided', task, decisions: due.map((decision) => amend(decision, code, remark)) };
}

export function failed(place: Place, error: unknown, doing?: string): Result {
  return { is: 'error', remark: remarkOn(place, error, doing) };
}

export function warned(place: Place, message: string): Result {
  return { is: 'warning', remark: { ...place, message } };
}

/** Passes a step on unchanged, and shows each of its results to `see`. */
export async function* observed<T>(step: Step<T>, see: (result: Result) => void): Step<T> {
  for (let next = await step.next(); ; next = await step.next()) {
    if (next.done) return next.value;
    see(next.value);
    yield next.value;
  }
}
