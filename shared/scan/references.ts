import { formatKind, groupOf, type ObjectRef, sameKind } from '../cluster/names.js';
import { apiVersionOf, type OwnerReference } from '../cluster/objects.js';
import { groupBy } from '../group-by.js';
import type { Inventory } from './inventory.js';
import type { ReferenceFlaw } from '../report/problem.js';

/** What the inventory says about one ownerReference. `missing` is only a suspicion: the owner may be newer than its list. */
export interface Judgement {
  readonly state: 'sound' | 'unknown' | 'missing' | Exclude<ReferenceFlaw, 'gone'>;
  /** As the reference names it, with the scope and spelling that discovery gives. */
  readonly owner: ObjectRef;
  readonly apiVersion: string;
  /** Kubernetes' collector looks an owner up in the reference's own version, and gives up if that isn't served. */
  readonly isVersionServed: boolean;
  /** The object that has the reference's UID, where that isn't the one it names. */
  readonly actual?: ObjectRef;
}

export type Judge = (dependent: ObjectRef, reference: OwnerReference) => Judgement;

export function referenceJudge({ served, byUid }: Pick<Inventory, 'served' | 'byUid'>): Judge {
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
    const isVersionServed = brokenGroups.has(group) || !!versions?.some((each) => apiVersionOf(each) === apiVersion);
    const judged = (state: Judgement['state'], actual?: ObjectRef): Judgement => ({
      state,
      owner,
      apiVersion,
      isVersionServed,
      ...(actual && { actual }),
    });

    if (!resource) return judged(brokenGroups.has(group) ? 'unknown' : 'unserved-kind');
    if (resource.namespaced && namespace === undefined) return judged('namespaced-owner');
    const bearers = byUid.get(uid);
    const actual = bearers?.find((object) => sameKind(object, owner)) ?? bearers?.[0];
    if (!actual) return judged('missing');
    if (actual.namespace !== undefined && actual.namespace !== dependent.namespace)
      return judged('other-namespace', actual);
    if (actual.name !== name) return judged('other-name', actual);
    if (!sameKind(actual, owner)) return judged('other-kind', actual);
    return judged(isVersionServed ? 'sound' : 'unserved-version');
  };
}
