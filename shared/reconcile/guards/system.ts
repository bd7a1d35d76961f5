import { namespaceOf } from '../../cluster/objects.js';
import { spare } from '../../rules/decision.js';
import type { Guard } from './guard.js';

const SYSTEM_NAMESPACES = new Set(['kube-system', 'kube-public', 'kube-node-lease']);

/** Kubernetes' own objects are left alone, unless the rule names their namespace. */
export const system: Guard = {
  question: "Is the holder not one of Kubernetes' own?",
  passed: 'it is not',
  check: ({ rule }, due) =>
    due.map((decision) => {
      const { holder } = decision.record;
      const namespace = namespaceOf(holder) ?? '';
      const keep = (text: string): typeof decision => spare(decision, system.question, { code: 'system-holder', text });
      if (holder.metadata.name.startsWith('system:')) return keep("holders named system:… are Kubernetes' own");
      return SYSTEM_NAMESPACES.has(namespace) && !rule.config.namespaces?.include?.includes(namespace)
        ? keep(`holders in ${namespace} are Kubernetes' own, unless the rule's namespaces.include names it`)
        : decision;
    }),
};
