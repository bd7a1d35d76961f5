import { namespaceOf } from '../cluster/objects.js';
import { type Decision, spare } from '../rules/decision.js';
import { type Result, stillDue } from './result.js';
import type { Task } from './task.js';

const SYSTEM_NAMESPACES = new Set(['kube-system', 'kube-public', 'kube-node-lease']);

/** Kubernetes' own objects are left alone, unless the rule names their namespace. */
export function* spareSystemHolders(task: Task, due: readonly Decision[]): Generator<Result, readonly Decision[]> {
  const { rule } = task;
  const whyOf = ({ record: { holder } }: Decision): string | undefined => {
    const namespace = namespaceOf(holder) ?? '';
    if (holder.metadata.name.startsWith('system:')) return "holders named system:… are Kubernetes' own";
    return SYSTEM_NAMESPACES.has(namespace) && !rule.config.namespaces?.include?.includes(namespace)
      ? `holders in ${namespace} are Kubernetes' own, unless the rule's namespaces.include names it`
      : undefined;
  };
  const judged = due.map((decision) => {
    const text = whyOf(decision);
    return text
      ? spare(decision, "Is the holder not one of Kubernetes' own?", { code: 'system-holder', text })
      : decision;
  });
  return yield* stillDue(task, judged);
}
