import { distinctKinds, formatKind, type GroupKind, groupOf, NAMESPACE, VOLUME_CLAIM } from '../../cluster/names.js';
import { takesDataAlong } from '../../rules/dangers/kinds.js';
import { type ListedObject, listedOf } from '../listed.js';
import { byOwner, dependentsByOwner, type Scene } from '../scene.js';

/** Who owns what, as far as it was read. */
export interface Lineage {
  readonly dependents: ReadonlyMap<string | undefined, readonly ListedObject[]>;
  /** By namespace, a kind that wasn't read and that holds data or owns some there. Under undefined, one for anywhere. */
  readonly unread: ReadonlyMap<string | undefined, string>;
}

export function lineageInScope(scene: Scene): Lineage {
  const { inventory } = scene;
  const isListed = (kind: GroupKind): boolean => inventory.objectsOf(kind) !== undefined;
  const unread = new Map<string | undefined, string>();
  const above = new Set(inventory.dependents.filter(({ object }) => takesDataAlong(object)));
  for (const listed of above) {
    for (const { uid, apiVersion, kind } of listed.references) {
      const [owner, ownerKind] = [inventory.withUid(uid), { group: groupOf(apiVersion), kind }];
      if (owner) above.add(owner);
      else if (!isListed(ownerKind) && isInDoubt(scene, ownerKind))
        for (const namespace of [listed.object.namespace, undefined]) unread.set(namespace, formatKind(ownerKind));
    }
  }
  return { dependents: scene.of(dependentsByOwner), unread };
}

/** A cluster-scoped object can own things in any namespace. This follows all Namespaces and claims up to their topmost owners. */
export async function lineageEverywhere(scene: Scene): Promise<Lineage> {
  const { inventory, reader } = scene;
  if (reader.terms.namespace === undefined) return scene.of(lineageInScope);
  const found: ListedObject[][] = [inventory.dependents];
  const kinds = new Map([NAMESPACE, VOLUME_CLAIM].map((kind) => [formatKind(kind), kind]));
  for (const [name, kind] of kinds) {
    const resource = inventory.served.resources.find((served) => formatKind(served) === name);
    if (!resource && !isInDoubt(scene, kind)) continue;
    const owned =
      resource &&
      (await reader.collect(kind, { metadataOnly: true }, (item) =>
        item.metadata.ownerReferences?.length ? listedOf(resource, item, false) : undefined,
      ));
    if (!owned) return { dependents: byOwner(found.flat()), unread: new Map([[undefined, name]]) };
    found.push(owned);
    const references = owned.flatMap((listed) => listed.references);
    for (const owner of distinctKinds(references.map(({ apiVersion, kind }) => ({ group: groupOf(apiVersion), kind }))))
      kinds.set(formatKind(owner), owner);
  }
  return { dependents: byOwner(found.flat()), unread: new Map() };
}

/** Whether objects of this kind may exist although none was seen. A scan of one namespace needs no cluster-scoped owner. */
function isInDoubt({ inventory: { served }, reader }: Scene, kind: GroupKind): boolean {
  const resource = served.resources.find((each) => formatKind(each) === formatKind(kind));
  if (resource) return resource.namespaced || reader.terms.namespace === undefined;
  return served.failures.some(({ apiVersion }) => groupOf(apiVersion) === kind.group);
}
