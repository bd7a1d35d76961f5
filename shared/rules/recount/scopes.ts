import type { KubeObject } from '../../cluster/objects.js';
import { type Evaluator, type QuotaScope, SCOPES } from './evaluators/evaluator.js';

export interface Requirement {
  readonly scopeName: QuotaScope;
  readonly operator: string;
  readonly values?: readonly string[];
}

interface ScopedQuota extends KubeObject {
  readonly spec?: {
    readonly scopes?: readonly QuotaScope[];
    readonly scopeSelector?: { readonly matchExpressions?: readonly Requirement[] };
  };
}

/** All that an object must meet to be charged to the quota. Undefined if one of its scopes is new to us. */
export function requirementsOf({ spec }: ScopedQuota): Requirement[] | undefined {
  const requirements = [
    ...(spec?.scopes ?? []).map((scopeName) => ({ scopeName, operator: 'Exists' })),
    ...(spec?.scopeSelector?.matchExpressions ?? []),
  ];
  return requirements.every(({ scopeName }) => SCOPES.includes(scopeName)) ? requirements : undefined;
}

export function isInScope(requirements: readonly Requirement[], object: KubeObject, evaluator?: Evaluator): boolean {
  return requirements.every(({ scopeName, operator, values = [] }) => {
    const classes = evaluator?.scopes?.(object)[scopeName] ?? false;
    if (typeof classes === 'boolean') return classes;
    if (classes.length === 0) return operator === 'DoesNotExist' || operator === 'NotIn';
    if (operator === 'In' || operator === 'NotIn')
      return classes.some((name) => values.includes(name) === (operator === 'In'));
    return operator === 'Exists';
  });
}
