import { Api } from '../../cluster/api.js';
import { EVERY_KIND, type GroupKind, isDnsLabel, isPathSegment } from '../../cluster/names.js';
import type { Resource } from '../../cluster/objects.js';
import { messageOf } from '../../errors.js';
import { groupBy } from '../../group-by.js';
import { NOISY_KINDS } from '../../rules/interest.js';
import type { Rule } from '../../rules/rule.js';
import type { Hint } from './scope.js';

export function isNamespaceDeletion({ transition, group, kind, resource }: Hint): boolean {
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
export function namesKindOf({ interests }: Rule, hint: Hint): boolean {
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
 * group can't be discovered, and `errors` has each such cause once.
 */
export async function resolveHints(
  api: Api,
  hints: readonly Hint[],
): Promise<{ hints: Hint[]; unserved: Hint[]; errors: unknown[] }> {
  // One look-up for each kind, as a replay may bring a few hundred thousand hints.
  const byKind = groupBy(hints, ({ group, kind = '', resource = '' }) => `${group} ${kind} ${resource}`);
  const resources = new Map<Hint, Resource>();
  const errors = new Map<string, unknown>();
  await Promise.all(
    Array.from(byKind.values(), async (same) => {
      const [hint] = same;
      const resource = await api
        .find(hint.group, ({ kind, plural }) => kind === hint.kind || plural === hint.resource)
        .catch((error: unknown) => void errors.set(messageOf(error), error));
      if (resource) for (const one of same) resources.set(one, resource);
    }),
  );
  const unserved = hints.filter((hint) => !resources.has(hint) && errors.size === 0);
  return {
    hints: hints.flatMap((hint) => resolvedAs(hint, resources.get(hint))),
    unserved,
    errors: [...errors.values()],
  };
}

function resolvedAs(hint: Hint, resource: Resource | undefined): Hint[] {
  const { transition, group, name } = hint;
  const namespace = resource?.namespaced ? hint.namespace : undefined;
  if (!resource || !isPathSegment(name ?? 'any') || !isDnsLabel(namespace ?? 'any')) return [];

  const itself = { transition, group, kind: resource.kind, namespace, name };
  return isNamespaceDeletion(hint) && isDnsLabel(name ?? 'any')
    ? [itself, { transition, group, namespace: name }]
    : [itself];
}

export function rulesConcerned(rules: readonly Rule[], hints: readonly Hint[]): Rule[] {
  return rules.filter((rule) => hints.some((hint) => mayConcern(rule, hint)));
}
