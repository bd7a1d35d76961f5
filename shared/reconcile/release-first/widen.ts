import type { ObjectRef } from '../../cluster/names.js';
import { concerns } from '../../rules/interest.js';
import type { Rule } from '../../rules/rule.js';
import { matcher, type Selector } from '../scope/selector.js';

/** Those of the objects that the rule's records can name, whether or not it would hear of their deletion. */
export function namedBy({ anyOwner, interests }: Rule, objects: readonly ObjectRef[]): ObjectRef[] {
  return objects.filter(
    (object) =>
      anyOwner === true ||
      interests.some((interest) => interest.role === 'owner' && concerns(interest, object, 'deleted')),
  );
}

/**
 * Adds what the rule holds for these objects to its own selector. An event leaves what it misses to the sweep, but here
 * a miss would let the finalizer go too soon. So neither a cache nor the index is asked, and `lookup.sameNamespace`
 * isn't taken on trust.
 */
export function widened(own: Selector | undefined, rule: Rule, named: readonly ObjectRef[]): Selector {
  const [isNamed, isAsked] = [matcher(named), matcher(named.map(({ uid, ...object }) => object))];
  const searches = named.map(({ kind, namespace, name }) => ({
    namespace: rule.crossesNamespaces ? undefined : namespace,
    owner: rule.config.lookup.fields && { kind, name },
  }));
  const others = (own?.searches ?? []).filter(({ ownedBy }) => !ownedBy || !isAsked(ownedBy));
  return {
    searches: [...searches, ...others.map(({ ownedBy, mayLag, ...search }) => search)],
    covers: (record) => record.owners.some(isNamed) || (own?.covers(record) ?? false),
    isPart: own?.isPart ?? true,
  };
}
