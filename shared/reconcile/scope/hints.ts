import { Api } from '../../cluster/api.js';
import { EVERY_KIND, formatKind, type GroupKind, isDnsLabel, isPathSegment } from '../../cluster/names.js';
import type { Resource } from '../../cluster/objects.js';
import type { ControlPlane } from '../../cluster/plane.js';
import { messageOf } from '../../errors.js';
import { groupBy } from '../../group-by.js';
import { remarkOn } from '../../report/report.js';
import { NOISY_KINDS } from '../../rules/interest.js';
import type { Rule } from '../../rules/rule.js';
import type { Found } from '../result.js';
import type { Hint, Scope } from './scope.js';

function isNamespaceDeletion({ transition, group, kind, resource }: Hint): boolean {
  return transition === 'deleted' && group === '' && (kind === 'Namespace' || resource === 'namespaces');
}

/** Whether a hint could matter to a rule, told without a request. It errs towards yes. */
export function mayConcern(rule: Rule, hint: Hint): boolean {
  return (
    isNamespaceDeletion(hint) ||
    rule.interests.some(({ kind, on }) => {
      if (!on.includes(hint.transition)) return false;
      return kind === 'any' ? !NOISY_KINDS.some((noisy) => mayBe(hint, noisy)) : mayBe(hint, kind);
    })
  );
}

/** Whether the rule spells out a kind that the hint may be about. */
function namesKindOf({ interests }: Rule, hint: Hint): boolean {
  return interests.some(({ kind }) => kind !== 'any' && mayBe(hint, kind));
}

function mayBe(hint: Hint, { group, kind }: GroupKind): boolean {
  if (hint.group !== group) return false;
  if (kind === EVERY_KIND) return true;
  if (hint.kind !== undefined) return hint.kind === kind;
  // An audit log gives only the plural, which for a CRD can be anything. Deletions are few, so all of its group's pass.
  // Otherwise the plural must start like the kind, less its last letter (policy, policies).
  const isCustom = group.includes('.') && !group.endsWith('.k8s.io');
  return (
    (isCustom && hint.transition === 'deleted') || (hint.resource?.startsWith(kind.toLowerCase().slice(0, -1)) ?? false)
  );
}

/**
 * Gives each hint its kind, from discovery. A namespace's deletion adds a hint with no kind, which is about all that was
 * in it. Hints about kinds that aren't served, and about names that nothing can have, are dropped. So are those whose API
 * group can't be discovered, and `errors` gets each such cause once.
 */
export async function resolveScope(
  plane: ControlPlane,
  scope: Scope,
  rules: readonly Rule[],
  { errors, skipped }: Found,
  signal: AbortSignal,
): Promise<Scope> {
  signal.throwIfAborted();
  if (!scope.hints) return scope;
  const [api, cluster] = [new Api(plane, { writable: false, signal }), plane.name];
  const relevant = scope.hints.filter((hint) => rules.some((rule) => mayConcern(rule, hint)));
  // One look-up for each kind, as a replay may bring a few hundred thousand hints.
  const byKind = groupBy(relevant, ({ group, kind = '', resource = '' }) => `${group} ${kind} ${resource}`);
  const resolved = Array.from(byKind.values(), async (same) => {
    const [{ group, kind, resource: plural }] = same;
    try {
      const resource = await api.find(group, (served) => served.kind === kind || served.plural === plural);
      if (resource) return same.flatMap((hint) => resolvedAs(hint, resource));
      // A server that is starting, or a CRD that is being installed again, may serve such a kind in a moment.
      const message = `${formatKind({ group, kind: kind ?? plural ?? '' })} is not served`;
      if (same.some((hint) => rules.some((rule) => namesKindOf(rule, hint))))
        skipped.push({ cluster, message, retryable: true });
    } catch (error) {
      if (!errors.some(({ message }) => message === messageOf(error))) errors.push(remarkOn({ cluster }, error));
    }
    return [];
  });
  return { ...scope, hints: (await Promise.all(resolved)).flat() };
}

function resolvedAs(hint: Hint, resource: Resource): Hint[] {
  const { transition, group, name, at, heardAt } = hint;
  const namespace = resource.namespaced ? hint.namespace : undefined;
  if (!isPathSegment(name ?? 'any') || !isDnsLabel(namespace ?? 'any')) return [];

  const itself = { transition, group, kind: resource.kind, namespace, name, at, heardAt };
  return isNamespaceDeletion(hint) && isDnsLabel(name ?? 'any')
    ? [itself, { transition, group, namespace: name, heardAt }]
    : [itself];
}

export function rulesConcerned(rules: readonly Rule[], hints: readonly Hint[]): Rule[] {
  return rules.filter((rule) => hints.some((hint) => mayConcern(rule, hint)));
}
