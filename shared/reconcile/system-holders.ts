import { namespaceOf } from '../cluster/objects.js';
import { isStrict, lenientWarning } from '../config/versions.js';
import { type Decision, spare } from '../rules/decision.js';
import { type Result, stillDue, warned } from './result.js';
import type { Task } from './task.js';

const SYSTEM_NAMESPACES = new Set(['kube-system', 'kube-public', 'kube-node-lease']);

/** Kubernetes' own objects are left alone, unless the rule names their namespace. Config version 1 only warns. */
export function* spareSystemHolders(task: Task, due: readonly Decision[]): Generator<Result, readonly Decision[]> {
  const { run, rule, place } = task;
  const whyOf = ({ record: { holder } }: Decision): string | undefined => {
    const namespace = namespaceOf(holder) ?? '';
    if (holder.metadata.name.startsWith('system:')) return "holders named system:… are Kubernetes' own";
    return SYSTEM_NAMESPACES.has(namespace) && !rule.config.namespaces?.include?.includes(namespace)
      ? `holders in ${namespace} are Kubernetes' own, unless the rule's namespaces.include names it`
      : undefined;
  };
  if (!isStrict(run.runtime.config)) {
    for (const why of new Set(due.map(whyOf))) if (why) yield warned(place, lenientWarning('systemHolder', why));
    return due;
  }
  const judged = due.map((decision) => {
    const text = whyOf(decision);
    return text ? spare(decision, "Is the holder not one of Kubernetes' own?", { outcome: 'kept', text }) : decision;
  });
  return yield* stillDue(task, judged);
}
