import type { ObjectRef } from '../cluster/names.js';
import type { KubeObject, ManagedFields, OwnerReference, Resource } from '../cluster/objects.js';
import { valueAt } from '../format/path.js';
import { isKept } from '../rules/checks.js';

export type Labels = Readonly<Record<string, string>>;

/** What a scan keeps of an object's metadata. Annotations and managed fields, which are most of it, are left behind. */
export interface ListedObject {
  readonly resource: Resource;
  readonly object: ObjectRef;
  readonly createdAt: number;
  readonly isKept: boolean;
  readonly labels: Labels | undefined;
  readonly references: readonly (OwnerReference & { readonly blockOwnerDeletion?: boolean })[];
  readonly finalizers: readonly string[];
  readonly deletion: Deletion | undefined;
}

export interface Deletion {
  /** For a pod, the end of its grace period. */
  readonly at: number;
  /** It is graceful, and no kubelet has confirmed yet that the pod stopped. */
  readonly isStopping: boolean;
  readonly managers: readonly FieldManager[];
}

/** A client that wrote to the object, according to `managedFields`. Clients choose these names. */
export interface FieldManager {
  readonly name: string;
  readonly wroteAt: number;
  readonly wroteStatus: boolean;
  readonly finalizers: readonly string[];
}

export type Terminating = ListedObject & { readonly deletion: Deletion };

const NONE: readonly never[] = [];

export function listedOf(resource: Resource, item: KubeObject, withLabels = true): ListedObject {
  const { namespace, name, uid, labels, ownerReferences = NONE, finalizers = NONE } = item.metadata;
  const { creationTimestamp = '', deletionTimestamp, deletionGracePeriodSeconds } = item.metadata;
  const { group, kind } = resource;
  return {
    resource,
    object: namespace === undefined ? { group, kind, name, uid } : { group, kind, namespace, name, uid },
    createdAt: Date.parse(creationTimestamp),
    isKept: isKept(item),
    labels: withLabels ? labels : undefined,
    references: ownerReferences,
    finalizers,
    deletion: deletionTimestamp
      ? {
          at: Date.parse(deletionTimestamp),
          isStopping: Boolean(deletionGracePeriodSeconds),
          managers: managedFieldsOf(item).map((entry) => managerOf(entry, finalizers)),
        }
      : undefined,
  };
}

export function isBeingDeleted(listed: ListedObject): listed is Terminating {
  return listed.deletion !== undefined;
}

function managerOf({ manager = '', time = '', fieldsV1 }: ManagedFields, all: readonly string[]): FieldManager {
  const has = (...path: string[]): boolean => valueAt(fieldsV1, path) !== undefined;
  const finalizers = all.filter((name) => has('f:metadata', 'f:finalizers', `v:${JSON.stringify(name)}`));
  return { name: manager, wroteAt: Date.parse(time), wroteStatus: has('f:status'), finalizers };
}

function managedFieldsOf(item: KubeObject): readonly ManagedFields[] {
  return item.metadata.managedFields ?? NONE;
}

/** False only if `managedFields` shows that nobody set this field. */
export function mayHaveField(item: KubeObject, field: readonly string[]): boolean {
  const entries = managedFieldsOf(item);
  return entries.length === 0 || entries.some(({ fieldsV1 }) => valueAt(fieldsV1, field) !== undefined);
}
