import type { FinalDecision } from '../rules/decision.js';
import { failed, observed, type Step } from './result.js';
import { type Task, verifyContext } from './task.js';

/** After a rule's way, has it clear the annotations of its own that it no longer needs. Under the brake, not even that is written. */
export async function* tidying<T>(task: Task, step: Step<T>): Step<T> {
  const { rule, api, place } = task;
  if (!rule.tidy || !api.options.writable) return yield* step;
  const seen: FinalDecision[] = [];
  const value = yield* observed(step, (result) => {
    if (result.is === 'decided')
      seen.push(...result.decisions.filter(({ untidy, outcome }) => untidy === true || outcome === 'held'));
  });
  if (seen.some(({ outcome }) => outcome === 'held')) return value;
  for (const { error, doing } of await rule.tidy(
    seen.map(({ record }) => record),
    verifyContext(task),
  ))
    yield failed(place, error, doing);
  return value;
}
