import { formatKind, type ObjectRef, qualifiedName } from '../cluster/names.js';
import type { KubeObject, OwnerReference, Resource } from '../cluster/objects.js';
import { valueAt } from '../format/path.js';
import { groupBy } from '../group-by.js';
import type { ScanReader } from './reader.js';

/** What a scan keeps of an object's metadata. Annotations and managed fields, which are most of it, are left behind. */
export interface ListedObject {
  readonly resource: Resource;
  readonly object: ObjectRef;
  readonly createdAt: number;
  /** For a pod, the end of its grace period. */
  readonly deletedAt: number | undefined;
  /** Its deletion is graceful, and no kubelet has confirmed yet that it stopped. */
  readonly isStopping: boolean;
  readonly labels: Readonly<Record<string, string>> | undefined;
  readonly references: readonly OwnerReference[];
  readonly finalizers: readonly Finalizer[];
}

export interface Finalizer {
  readonly name: string;
  /** The field managers that added it. */
  readonly managers: readonly string[];
}

/** Up to this many objects of a kind are read one by one. For more, a list is cheaper. */
const MOST_GETS = 3;

/** Smaller than a sweep's, as several kinds are listed at once. */
export const PAGE_SIZE = 500;

export function listedOf(resource: Resource, item: KubeObject): ListedObject {
  const { namespace, name, uid, creationTimestamp, deletionTimestamp, labels, ownerReferences = [] } = item.metadata;
  const withManagers = (finalizer: string): Finalizer => ({
    name: finalizer,
    managers: managersOfField(item, ['f:metadata', 'f:finalizers', `v:${JSON.stringify(finalizer)}`]) ?? [],
  });
  return {
    resource,
    object: { group: resource.group, kind: resource.kind, ...(namespace !== undefined && { namespace }), name, uid },
    createdAt: Date.parse(creationTimestamp ?? ''),
    deletedAt: deletionTimestamp ? Date.parse(deletionTimestamp) : undefined,
    isStopping: Boolean(valueAt(item, ['metadata', 'deletionGracePeriodSeconds'])),
    labels,
    references: ownerReferences,
    finalizers: item.metadata.finalizers?.map(withManagers) ?? [],
  };
}

/** Who set a field, according to `managedFields`. Undefined if the object has none, and so can't tell. */
export function managersOfField(item: KubeObject, field: readonly string[]): string[] | undefined {
  const entries = valueAt(item, ['metadata', 'managedFields']);
  if (!Array.isArray(entries) || entries.length === 0) return undefined;
  const setters = entries.filter((entry) => valueAt(entry, ['fieldsV1', ...field]) !== undefined);
  return [...new Set(setters.map((entry) => valueAt(entry, ['manager'])).filter((name) => typeof name === 'string'))];
}

/** What `pick` keeps of those of these objects that still exist. A namesake is not the same object. */
export async function readAgain<T>(
  survey: ScanReader,
  all: readonly ListedObject[],
  metadataOnly: boolean,
  pick: (item: KubeObject, earlier: ListedObject) => T | undefined,
): Promise<T[]> {
  const { api, terms } = survey;
  const readKind = async (same: readonly [ListedObject, ...ListedObject[]]): Promise<(T | undefined)[]> => {
    const [{ resource }] = same;
    const wanted = new Map(same.map((listed) => [qualifiedName(listed.object), listed]));
    const pickWanted = (item: KubeObject | undefined): T | undefined => {
      const earlier = item && wanted.get(qualifiedName(item.metadata));
      return item && earlier?.object.uid === item.metadata.uid ? pick(item, earlier) : undefined;
    };
    const list = (): Promise<T[]> =>
      api.collect(resource, { namespace: terms.namespace, metadataOnly, pageSize: PAGE_SIZE }, pickWanted);
    if (wanted.size > MOST_GETS) return list();
    const gets = Array.from(wanted.values(), ({ object }) => api.get(resource, object, metadataOnly).then(pickWanted));
    // An identity may be allowed to list a kind, and not to get it.
    return Promise.all(gets).catch(list);
  };
  const kinds = [...groupBy(all, ({ object }) => formatKind(object)).values()];
  const read = await Promise.all(kinds.map((same) => survey.attempt(same[0].object, () => readKind(same))));
  return read.flatMap((picked) => picked ?? []).filter((value) => value !== undefined);
}
