import { isTransient } from '../cluster/fault.js';
import type { ObjectRef } from '../cluster/names.js';
import { messageOf } from '../errors.js';
import { type Decision, spare } from '../rules/decision.js';
import { describeUnproven, mappingToProve, mappingsProvenBy, surveyMappings } from '../rules/mappings.js';
import type { Standing } from '../rules/owners.js';
import { type Step, stillDue } from './result.js';
import type { Scope } from './scope.js';
import type { Task } from './task.js';

const QUESTION = 'Has the rule been seen to be right?';

/** Holds what is due under a mapping that has never led to an object. `proven` are those that this run has seen do so. */
export async function* requireProof(
  task: Task,
  due: readonly Decision[],
  proven: ReadonlySet<string>,
): Step<readonly Decision[]> {
  const { run, api, rule, kinds } = task;
  if (run.options.force) return due;
  const isNamed = namedByEvents(task.scope);
  const needsOf = ({ owners }: Decision): string[] =>
    owners.flatMap((standing) => (!isNamed(standing) && mappingToProve(rule.config, standing)) || []);
  const wanted = new Set(due.flatMap(needsOf));
  for (const mapping of [...proven, ...mappingsProvenBy(due.flatMap(({ owners }) => owners))]) wanted.delete(mapping);
  if (wanted.size === 0) return due;

  let unproven: ReadonlySet<string> = wanted;
  let obstacle: { why: string; transient: boolean } | undefined;
  try {
    const survey = await surveyMappings(api, rule, kinds, wanted);
    unproven = survey.unproven;
    obstacle = survey.unread && { why: survey.unread.detail, transient: true };
  } catch (error) {
    run.signal.throwIfAborted();
    obstacle = { why: messageOf(error), transient: isTransient(error) };
  }
  const describe = (mapping: string): string => {
    const { problem, fix } = describeUnproven(mapping);
    return `${problem}${obstacle ? `, as far as could be read (${obstacle.why})` : ''}; ${fix}`;
  };

  const judged = due.map((decision) => {
    const mapping = needsOf(decision).find((mapping) => unproven.has(mapping));
    if (mapping === undefined) return decision;
    return obstacle?.transient
      ? spare(decision, QUESTION, { code: 'guard-unread', text: describe(mapping), retryable: true })
      : spare(decision, QUESTION, { code: 'unproven', text: `${describe(mapping)}, or use --force once` });
  });
  return yield* stillDue(task, judged);
}

/** An event that names the very owner shows that it existed. One about a whole kind or namespace shows nothing. */
function namedByEvents({ hints = [] }: Scope): (standing: Standing) => boolean {
  const keyOf = ({ group, kind, namespace, name }: Partial<ObjectRef>): string =>
    [group, kind, namespace, name].join('/');
  const named = new Set(hints.filter(({ transition, name }) => transition === 'deleted' && name).map(keyOf));
  return ({ owner }) => owner !== undefined && named.has(keyOf(owner));
}
