import { unlessAborted } from '../../clock.js';
import { explained, isTransient } from '../../cluster/fault.js';
import { namespaceOf } from '../../cluster/objects.js';
import { WHOLE_PLANE } from '../../cluster/pauses.js';
import { groupBy } from '../../group-by.js';
import { type Decision, spare } from '../../rules/decision.js';
import type { Task } from '../task.js';
import { type Guard, unanswered } from './guard.js';

const MOST_REASON = 200;

/** What is due in a paused namespace waits. A Namespace that can't be read may be paused, so then nothing is written. */
export const pause: Guard = {
  question: 'Is nothing paused?',
  passed: 'nothing is',
  check: (task, due) =>
    sparePaused(task, due).catch(async (error: unknown) => {
      const groups = [...groupBy(due, (decision) => namespacesOf([decision]).join()).values()];
      if (groups.length === 1 || isTransient(error) || task.run.signal.aborted) throw error;
      // The identity may read some Namespaces and not others.
      const ask = (some: Decision[]): Promise<readonly Decision[]> =>
        sparePaused(task, some).catch((error: unknown) => unanswered(pause, some, error));
      return (await Promise.all(groups.map(ask))).flat();
    }),
};

/** `among` is how many namespaces the task writes in. */
export async function sparePaused(
  { run, api }: Task,
  due: readonly Decision[],
  among?: number,
): Promise<readonly Decision[]> {
  const wait = (decision: Decision, text: string): Decision =>
    spare(decision, pause.question, { code: 'paused', text });
  try {
    const frozen = api.plane.frozen && (await unlessAborted(api.plane.frozen(), run.signal));
    if (frozen) return due.map((decision) => wait(decision, frozen));
    const reasons = await unlessAborted(run.runtime.pauses.read(api, namespacesOf(due), among), run.signal);
    return due.map((decision) => {
      const namespace = reasons.size ? namespacesOf([decision]).find((name) => reasons.has(name)) : undefined;
      if (namespace === undefined) return decision;
      const what = namespace === WHOLE_PLANE ? 'the control plane' : `namespace ${namespace}`;
      const reason = reasons.get(namespace)?.slice(0, MOST_REASON);
      return wait(decision, `${what} is paused${reason ? `: ${reason}` : ''}`);
    });
  } catch (error) {
    run.signal.throwIfAborted();
    throw explained('cannot tell whether releases are paused', error);
  }
}

/** The namespaces whose pause covers these records: a record waits for its owners' too, as they may be on their way back. */
export function namespacesOf(due: readonly Decision[]): string[] {
  const all = due.flatMap(({ record, owners }) => [
    namespaceOf(record.holder),
    ...owners.map(({ owner }) => owner?.namespace),
  ]);
  return [...new Set([WHOLE_PLANE, ...all.filter((namespace) => namespace !== undefined)])];
}
