import type { ObjectRef } from '../../cluster/names.js';
import { type KubeObject, refOf } from '../../cluster/objects.js';
import { groupBy } from '../../group-by.js';
import type { HeldRecord } from '../../rules/decision.js';
import type { HolderQuery } from '../../rules/holders.js';
import { concerns, type Interest } from '../../rules/interest.js';
import type { Rule } from '../../rules/rule.js';
import { findingId } from '../finding.js';
import type { BrakeCount } from './resume.js';
import type { Hint, Scope } from './scope.js';
import type { Work } from './work.js';

/** Where to look for holders. `ownedBy` is set if only those of one owner are wanted, and the answer may lag. */
export type HolderSearch = HolderQuery & { readonly ownedBy?: ObjectRef | undefined };

/** A scope as one rule sees it: where to look for holders, and which of their records are meant. */
export interface Selector {
  readonly searches: readonly HolderSearch[];
  covers(record: HeldRecord): boolean;
  /** Events, a plan or a finalizer pointed at a part of the scope that the caller chose. The brake counts all of it. */
  readonly isPart: boolean;
  /** For a part whose fellows come in other requests: the brake's count of them all. */
  readonly countWhole?: (() => Promise<BrakeCount>) | undefined;
}

/** The scope's hints must have been resolved. Undefined if they are nothing to this rule. */
export function selectorFor(rule: Rule, { plane, scope }: Work): Selector | undefined {
  const { namespace, name, hints } = scope;
  const only = approvedIds(rule, scope);
  const hinted = hints ? selectByHints(rule, hints, scope) : EVERY_RECORD;
  if (!hinted) return undefined;
  const [ids, place] = [only && new Set(only), { cluster: plane.name, rule: rule.config.name }];
  const isInScope = ({ metadata }: KubeObject): boolean =>
    metadata.namespace === (namespace ?? metadata.namespace) && metadata.name === (name ?? metadata.name);
  return {
    searches: namespace === undefined && name === undefined ? hinted.searches : [{ namespace, name }],
    covers: (record) =>
      isInScope(record.holder) && hinted.covers(record) && (ids?.has(findingId(place, record)) ?? true),
    isPart: hinted.isPart || only !== undefined,
  };
}

/** The findings that a person has picked: by a plan, or by keeping the rule that a scan suggested for them. */
export function approvedIds({ config: { pinned } }: Rule, { only }: Scope): readonly string[] | undefined {
  const suggested = pinned?.findings && [...pinned.findings];
  return suggested && only ? suggested.filter((id) => only.includes(id)) : (only ?? suggested);
}

const EVERY_RECORD: Selector = { searches: [{}], covers: () => true, isPart: false };

function selectByHints(rule: Rule, hints: readonly Hint[], { exclusive }: Scope): Selector | undefined {
  const hears = (interest: Interest, { group, kind, transition }: Hint): boolean =>
    !kind || concerns(interest, { group, kind }, transition);
  const heardBy = (interest: Interest): Hint[] => hints.filter((hint) => hears(interest, hint));
  const as = (role: Interest['role']): Hint[] =>
    hints.filter((hint) => rule.interests.some((interest) => interest.role === role && hears(interest, hint)));
  if (as('input').length) return EVERY_RECORD;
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
  const searches = [
    ...owners.flatMap((hint) => searchesByOwner(rule, hint)),
    ...holders.map(({ kind, namespace, name }) => ({ kind, namespace, name })),
    ...Array.from(reached, (namespace) => ({ namespace })),
  ];
  if (searches.length === 0) return undefined;

  const [isOwner, isHolder] = [matcher(owners), matcher(holders)];
  return {
    searches,
    covers: exclusive
      ? ({ owners, holder, problem }) =>
          !problem && owners.length + users.length > 0 && owners.every(isOwner) && hasOnlyUsersHeardOf(holder)
      : ({ owners, holder }) => owners.some(isOwner) || isHolder(refOf(holder)) || isReached(holder),
    // A tenant chooses their own records, and the others must neither shield those nor be told of.
    isPart: !exclusive,
  };
}

/** Tells whether an object is one of these. A field that is absent matches everything. */
export function matcher(patterns: readonly Partial<ObjectRef>[]): (object: ObjectRef) => boolean {
  const candidatesFor = byName(patterns);
  return (object) => candidatesFor(object).some((group) => group.some((pattern) => fits(pattern, object)));
}

/** The same, giving the patterns that match. */
export function matchesAmong<P extends Partial<ObjectRef>>(patterns: readonly P[]): (object: ObjectRef) => P[] {
  const candidatesFor = byName(patterns);
  return (object) => candidatesFor(object).flatMap((group) => group.filter((pattern) => fits(pattern, object)));
}

/** The patterns that have an object's name, and those that have none. */
function byName<P extends Partial<ObjectRef>>(patterns: readonly P[]): (object: ObjectRef) => P[][] {
  const groups = groupBy(patterns, ({ name }) => name);
  return ({ name }) => [groups.get(name) ?? [], groups.get(undefined) ?? []];
}

function fits({ group, kind, namespace, uid }: Partial<ObjectRef>, object: ObjectRef): boolean {
  return (
    (!kind || (kind === object.kind && group === object.group)) &&
    (namespace === undefined || namespace === object.namespace) &&
    (!uid || !object.uid || uid === object.uid)
  );
}

function searchesByOwner({ config: { lookup }, crossesNamespaces }: Rule, hint: Hint): HolderSearch[] {
  const { group, kind, namespace, name } = hint;
  const { fields, sameNamespace = !crossesNamespaces } = lookup;
  const owner = kind && (fields?.kind ?? fields?.name) ? { kind, name } : undefined;
  if (!sameNamespace && fields?.namespace && namespace !== undefined && name === undefined) {
    // A record that gives its owner no namespace means its holder's.
    return [{ owner: { kind, namespace } }, { namespace, owner }];
  }
  // On an old etcd, a consistent search decodes every holder, for each event, so the server's cache is asked. A holder
  // that the cache lacks is left to the sweep, and one that it has in an old state fails the write's precondition.
  const mayLag = owner?.name ? true : undefined;
  const ownedBy = kind && name ? { group, kind, namespace, name } : undefined;
  return [{ namespace: sameNamespace ? namespace : undefined, owner, mayLag, ownedBy }];
}
