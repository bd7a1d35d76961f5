import { formatKind, groupOf, isPathSegment, type ObjectRef, sameKind } from '../cluster/names.js';
import { type OwnerReference } from '../cluster/objects.js';
import { couldExist } from '../cluster/valid-names.js';
import { groupBy } from '../group-by.js';
import type { Inventory } from './inventory.js';
import type { ReferenceFlaw } from '../report/problem.js';

/** What the inventory says about one ownerReference. `missing` is only a suspicion: the owner may be newer than its list. */
export interface ReferenceJudgement {
  readonly state: 'sound' | 'unknown' | 'missing' | Exclude<ReferenceFlaw, 'gone'>;
  /** As the reference names it, with the scope and spelling that discovery gives. */
  readonly owner: ObjectRef;
  readonly apiVersion: string;
  /** Kubernetes' collector looks an owner up in the reference's own version, and gives up if that isn't served. */
  readonly isVersionServed: boolean;
  /** The object that has the reference's UID, where that isn't the one it names. */
  readonly actual?: ObjectRef;
}

export type ReferenceJudge = (dependent: ObjectRef, reference: OwnerReference) => ReferenceJudgement;

export function referenceJudge(inventory: Inventory): ReferenceJudge {
  const { served } = inventory;
  const versionsOf = groupBy(served.resources, formatKind);
  // Kubernetes also accepts a kind that is all in lower case.
  const versionsOfLower = groupBy(served.resources, ({ group, kind }) =>
    formatKind({ group, kind: kind.toLowerCase() }),
  );
  const brokenGroups = new Set(served.failures.map(({ apiVersion }) => groupOf(apiVersion)));

  return (dependent, { apiVersion, kind, name, uid }) => {
    const group = groupOf(apiVersion);
    const versions = versionsOf.get(formatKind({ group, kind })) ?? versionsOfLower.get(formatKind({ group, kind }));
    const resource = versions?.[0];
    const namespace = resource?.namespaced === false ? undefined : dependent.namespace;
    const owner = { group, kind: resource?.kind ?? kind, ...(namespace !== undefined && { namespace }), name, uid };
    // The core group may be written `/v1` too.
    const version = apiVersion.slice(apiVersion.indexOf('/') + 1);
    const isVersionServed = brokenGroups.has(group) || !!versions?.some((each) => each.version === version);
    const judged = (state: ReferenceJudgement['state'], actual?: ObjectRef): ReferenceJudgement => ({
      state,
      owner,
      apiVersion,
      isVersionServed,
      ...(actual && { actual }),
    });

    if (!resource) return judged(brokenGroups.has(group) ? 'unknown' : 'unserved-kind');
    if (resource.namespaced && namespace === undefined) return judged('namespaced-owner');
    const actual = inventory.withUid(uid, owner)?.object;
    if (!actual) return judged(isPathSegment(name) && couldExist(owner) ? 'missing' : 'impossible-name');
    if (actual.namespace !== undefined && actual.namespace !== dependent.namespace)
      return judged('other-namespace', actual);
    if (actual.name !== name) return judged('other-name', actual);
    if (!sameKind(actual, owner)) return judged('other-kind', actual);
    return judged(isVersionServed ? 'sound' : 'unserved-version');
  };
}
