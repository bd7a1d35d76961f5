import type { ObjectRef } from '../cluster/names.js';
import { type KubeObject, refOf } from '../cluster/objects.js';
import { groupBy } from '../group-by.js';
import type { HeldRecord } from '../rules/decision.js';
import type { HolderQuery } from '../rules/holders.js';
import { concerns, type Interest } from '../rules/interest.js';
import type { Rule } from '../rules/rule.js';
import type { Weighing } from './brake.js';
import { findingId } from './finding.js';
import type { Hint, Scope, Slice } from './scope.js';

/** A scope as one rule sees it: where to look for holders, and which of their records are meant. */
export interface Focus {
  readonly queries: readonly HolderQuery[];
  covers(record: HeldRecord): boolean;
  /** Set if events, a plan or a finalizer pointed at a part of the scope that the caller chose. This finds all of it. */
  readonly partOf?: HolderQuery;
  /** In a run that serves several events: what each would have looked at alone, the most specific first. */
  readonly events?: readonly EventFocus[] | undefined;
  readonly slice?: Slice | undefined;
  /** Set if these records were put off for their size. The brake has weighed them already, and with this result. */
  readonly weighed?: Weighing;
}

export interface EventFocus extends Pick<Focus, 'queries' | 'covers'> {
  readonly event: number;
}

/** The events that point at a record. Any run that serves no more than one counts as event 0. */
export function eventsOf({ events }: Focus, record: HeldRecord): number[] {
  return events ? events.filter((focus) => focus.covers(record)).map(({ event }) => event) : [0];
}

/** The scope's hints must have been resolved. Undefined if they are nothing to this rule. */
export function focusOn(rule: Rule, scope: Scope, cluster: string): Focus | undefined {
  const { namespace, name, hints, only, slice } = scope;
  const focus = focusOnHints(rule, scope);
  if (!focus) return undefined;
  if (slice) return { ...focus, queries: [{ namespace, name, from: slice.from }], slice };
  if (hints?.[0]?.event !== undefined) return { ...focus, events: focusOnEach(rule, scope, hints) };
  if (!only) return focus;
  const [ids, place] = [new Set(only), { cluster, rule: rule.config.name }];
  return {
    queries: focus.queries,
    covers: (record) => focus.covers(record) && ids.has(findingId(place, record)),
    partOf: { namespace, name },
  };
}

function focusOnEach(rule: Rule, scope: Scope, all: readonly Hint[]): EventFocus[] {
  const isBroad = (hints: readonly Hint[]): number => Number(hints.some(({ name }) => name === undefined));
  return [...groupBy(all, ({ event = 0 }) => event)]
    .sort(([, a], [, b]) => isBroad(a) - isBroad(b))
    .flatMap(([event, hints]) => {
      const focus = focusOnHints(rule, { ...scope, hints });
      return focus ? { ...focus, event } : [];
    });
}

function focusOnHints(rule: Rule, { namespace, name, hints, exclusive }: Scope): Focus | undefined {
  const whole: Focus = { queries: [{ namespace, name }], covers: () => true };
  if (!hints) return whole;

  const hears = (interest: Interest, { group, kind, transition }: Hint): boolean =>
    !kind || concerns(interest, { group, kind }, transition);
  const heardBy = (interest: Interest): Hint[] => hints.filter((hint) => hears(interest, hint));
  const as = (role: Interest['role']): Hint[] =>
    hints.filter((hint) => rule.interests.some((interest) => interest.role === role && hears(interest, hint)));
  if (as('input').length) return whole;
  const [owners, holders] = [as('owner'), as('holder')];
  // What a user named can't be read once it has gone or moved, so all that it could have named is checked.
  const users = rule.interests.filter(({ role }) => role === 'user');
  const reached = new Set(
    users.flatMap((user) => heardBy(user).map(({ namespace }) => (user.allNamespaces ? undefined : namespace))),
  );
  const isReached = ({ metadata: { namespace } }: KubeObject): boolean =>
    namespace === undefined ? reached.size > 0 : reached.has(namespace) || reached.has(undefined);
  const hasOnlyUsersHeardOf = ({ metadata }: KubeObject): boolean =>
    users.every(
      (user) => !user.allNamespaces && heardBy(user).some(({ namespace }) => namespace === metadata.namespace),
    );
  const queries = [
    ...owners.flatMap((hint) => queriesByOwner(rule, hint)),
    ...holders.map(({ kind, namespace, name }) => ({ kind, namespace, name })),
    ...Array.from(reached, (namespace) => ({ namespace })),
  ];
  if (queries.length === 0) return undefined;

  const [isOwner, isHolder] = [matcher(owners), matcher(holders)];
  return {
    queries: namespace === undefined && name === undefined ? queries : whole.queries,
    covers: exclusive
      ? ({ owners, holder, problem }) =>
          !problem && owners.length + users.length > 0 && owners.every(isOwner) && hasOnlyUsersHeardOf(holder)
      : ({ owners, holder }) => owners.some(isOwner) || isHolder(refOf(holder)) || isReached(holder),
    // A tenant chooses their own records, and the others must neither shield those nor be told of.
    ...(!exclusive && { partOf: { namespace, name } }),
  };
}

/** What a rule holds for objects that are about to go, whether or not it would hear of their deletion. */
export function focusOnDeparting(rule: Rule, objects: readonly ObjectRef[], { namespace }: Scope): Focus | undefined {
  const named = objects.filter(
    (object) =>
      rule.anyOwner === true ||
      rule.interests.some((interest) => interest.role === 'owner' && concerns(interest, object, 'deleted')),
  );
  if (named.length === 0) return undefined;
  const isOwner = matcher(named);
  // An event leaves what it misses to the sweep. Here a miss would let the finalizer go too soon, so no cache is asked,
  // and `lookup.sameNamespace` isn't taken on trust.
  const queries = named.map(({ kind, namespace, name }) => ({
    namespace: rule.crossesNamespaces ? undefined : namespace,
    owner: rule.config.lookup.fields && { kind, name },
  }));
  return { queries, covers: ({ owners }) => owners.some(isOwner), partOf: { namespace } };
}

/** Tells whether an object is one of these. A field that is absent matches everything. */
export function matcher(patterns: readonly Partial<ObjectRef>[]): (object: ObjectRef) => boolean {
  const byName = groupBy(patterns, ({ name }) => name);
  return (object) =>
    [byName.get(object.name), byName.get(undefined)].some((candidates) =>
      candidates?.some(
        ({ group, kind, namespace, uid }) =>
          (!kind || (kind === object.kind && group === object.group)) &&
          (namespace === undefined || namespace === object.namespace) &&
          (!uid || !object.uid || uid === object.uid),
      ),
    );
}

function queriesByOwner(
  { config: { lookup }, crossesNamespaces }: Rule,
  { kind, namespace, name }: Hint,
): HolderQuery[] {
  const { fields, sameNamespace = !crossesNamespaces } = lookup;
  const owner = kind && (fields?.kind ?? fields?.name) ? { kind, name } : undefined;
  if (!sameNamespace && fields?.namespace && namespace !== undefined && name === undefined) {
    // A record that gives its owner no namespace means its holder's.
    return [{ owner: { kind, namespace } }, { namespace, owner }];
  }
  // On an old etcd, a consistent search decodes every holder, for each event, so the server's cache is asked. A holder
  // that the cache lacks is left to the sweep, and one that it has in an old state fails the write's precondition.
  return [{ namespace: sameNamespace ? namespace : undefined, owner, mayLag: owner?.name ? true : undefined }];
}
