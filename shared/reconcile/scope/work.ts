import { isDnsLabel } from '../../cluster/names.js';
import type { ControlPlane } from '../../cluster/plane.js';
import { ConfigError } from '../../errors.js';
import { selectRules } from '../../rules/registry.js';
import type { Rule } from '../../rules/rule.js';
import { type Missed, selectPlanes } from './fleet-loop.js';
import { rulesConcerned } from './hints.js';
import type { Runtime } from '../runtime.js';
import type { Scope } from './scope.js';

/** A scope's share of one control plane. */
export interface Work {
  readonly plane: ControlPlane;
  readonly scope: Scope;
  readonly rules: readonly Rule[];
}

/** The control planes and rules that a scope comes to. */
export async function planWork(
  runtime: Runtime,
  scope: Scope,
  signal?: AbortSignal,
): Promise<Missed & { work: Work[] }> {
  const rules = rulesFor(runtime, scope);
  if (rules.length === 0) return { work: [], errors: [], skipped: [] };
  const { planes, ...missed } = await selectPlanes(runtime, scope, signal);
  return { work: planes.map((plane) => ({ plane, scope, rules })), ...missed };
}

/** It throws a ConfigError for a name that the config doesn't have. */
export function rulesFor(runtime: Runtime, { namespace, rules, hints }: Scope): readonly Rule[] {
  checkNamespace(namespace);
  if (runtime.rules.length === 0) throw new ConfigError('the config names no rules');
  const selected = selectRules(runtime.rules, rules);
  return hints ? rulesConcerned(selected, hints) : selected;
}

/** Throws a ConfigError if a namespace is given that can't be one. */
export function checkNamespace(namespace: string | undefined): void {
  if (namespace !== undefined && !isDnsLabel(namespace))
    throw new ConfigError(`"${namespace}" is not a valid namespace`);
}
