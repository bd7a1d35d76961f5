import { isTransient } from '../cluster/fault.js';
import { namespaceOf } from '../cluster/objects.js';
import { WHOLE_PLANE } from '../cluster/pauses.js';
import { messageOf } from '../errors.js';
import { type Decision, spare } from '../rules/decision.js';
import { type Step, stillDue, warned } from './result.js';
import type { Task } from './task.js';

const QUESTION = 'Is nothing paused?';
const MOST_REASON = 200;

/** Has what is due in a paused namespace wait. */
export async function* sparePaused(task: Task, due: readonly Decision[]): Step<Decision[]> {
  const { decisions, forbidden } = await checkPauses(task, due);
  if (forbidden) {
    const message = 'a pause would go unseen, as this identity may not read Namespaces; reclaim rbac grants that';
    yield warned({ cluster: task.place.cluster }, message);
  }
  return yield* stillDue(task, decisions);
}

/** The namespaces whose pause covers these records: a record waits for its owners' too, as they may be on their way back. */
export function namespacesOf(due: readonly Decision[]): string[] {
  const all = due.flatMap(({ record, owners }) => [
    namespaceOf(record.holder),
    ...owners.map(({ owner }) => owner?.namespace),
  ]);
  return [...new Set([WHOLE_PLANE, ...all.filter((namespace) => namespace !== undefined)])];
}

/** `among` is how many namespaces the task writes in. */
export async function checkPauses(
  { run, api }: Task,
  due: readonly Decision[],
  among?: number,
): Promise<{ decisions: readonly Decision[]; forbidden?: boolean; error?: unknown }> {
  if (due.length === 0) return { decisions: due };
  try {
    const text = await api.plane.frozen?.(api.options.signal);
    if (text) return { decisions: due.map((decision) => spare(decision, QUESTION, { code: 'paused', text })) };
    const { reasons, forbidden } = await run.runtime.pauses.read(api, namespacesOf(due), among);
    return { decisions: reasons.size ? due.map((decision) => waitIfPaused(decision, reasons)) : due, forbidden };
  } catch (error) {
    return { decisions: pauseUnread(due, error), error };
  }
}

export function pauseUnread(due: readonly Decision[], error: unknown): Decision[] {
  const text = `cannot tell whether releases are paused: ${messageOf(error)}`;
  return due.map((decision) =>
    spare(decision, QUESTION, { code: 'guard-unread', text, retryable: isTransient(error) }),
  );
}

function waitIfPaused(decision: Decision, reasons: ReadonlyMap<string, string>): Decision {
  const namespace = namespacesOf([decision]).find((namespace) => reasons.has(namespace));
  if (namespace === undefined) return decision;
  const what = namespace === WHOLE_PLANE ? 'the control plane' : `namespace ${namespace}`;
  const reason = reasons.get(namespace)?.slice(0, MOST_REASON);
  return spare(decision, QUESTION, { code: 'paused', text: `${what} is paused${reason ? `: ${reason}` : ''}` });
}
