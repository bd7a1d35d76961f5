import { isDnsLabel } from '../../cluster/names.js';
import type { ControlPlane } from '../../cluster/plane.js';
import { ConfigError } from '../../errors.js';
import { isGlob } from '../../format/glob.js';
import { selectRules } from '../../rules/registry.js';
import type { Rule } from '../../rules/rule.js';
import { rulesConcerned } from './hints.js';
import { type Remark, remarkOn } from '../../report/report.js';
import type { Runtime } from '../runtime.js';
import type { Scope } from './scope.js';

/** A scope's share of one control plane. */
export interface Work {
  readonly plane: ControlPlane;
  readonly scope: Scope;
  readonly rules: readonly Rule[];
}

export interface PlannedWork {
  readonly work: readonly Work[];
  readonly errors: Remark[];
  readonly skipped: Remark[];
}

/** The control planes and rules that a scope comes to. It throws a ConfigError for a name that the config doesn't have. */
export async function planWork(runtime: Runtime, scope: Scope, signal?: AbortSignal): Promise<PlannedWork> {
  const { namespace, hints } = scope;
  checkNamespace(namespace);
  if (runtime.rules.length === 0) throw new ConfigError('the config names no rules');
  const selected = selectRules(runtime.rules, scope.rules);
  const rules = hints ? rulesConcerned(selected, hints) : selected;
  if (rules.length === 0) return { work: [], errors: [], skipped: [] };

  const { planes, errors, isUnmatched } = await selectPlanes(runtime, scope, signal);
  // Events outlive their projects, whereas a name that was asked for is more likely mistyped.
  if (isUnmatched && hints) return { work: [], errors: [], skipped: errors };
  return { work: planes.map((plane) => ({ plane, scope, rules })), errors, skipped: [] };
}

/** The control planes that a scope names, and as errors, those that can't be found. */
export async function selectPlanes(
  { fleet }: Runtime,
  { cluster, server }: Pick<Scope, 'cluster' | 'server'>,
  signal?: AbortSignal,
): Promise<{ planes: ControlPlane[]; errors: Remark[]; isUnmatched?: true }> {
  const { planes, failures } = await fleet.select(cluster, signal, server);
  if (cluster !== undefined && planes.length + failures.length === 0 && !(server && isGlob(cluster))) {
    const message = isGlob(cluster) ? 'no control plane matches' : 'no such project is Ready and among projectNames';
    return { planes, errors: [{ cluster, message }], isUnmatched: true };
  }
  return { planes, errors: failures.map(({ cluster, error }) => remarkOn({ cluster }, error, 'read the projects')) };
}

/** For an answer that holds only if no selected control plane was missed. */
export function checkNoneMissed([missed]: readonly Remark[]): void {
  if (missed) throw new Error(`${missed.cluster}: ${missed.message}`);
}

/** Throws a ConfigError if a namespace is given that can't be one. */
export function checkNamespace(namespace: string | undefined): void {
  if (namespace !== undefined && !isDnsLabel(namespace))
    throw new ConfigError(`"${namespace}" is not a valid namespace`);
}
