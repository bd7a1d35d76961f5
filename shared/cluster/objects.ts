import { stringifyJson } from '../format/json.js';
import { valueAt } from '../format/path.js';
import type { GroupKind, ObjectRef } from './names.js';
import { groupOf, NAMESPACE, sameKind } from './names.js';

export interface OwnerReference {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
}

/** One writer's latest write to an object or a subresource. One that has merely removed something leaves no trace. */
export interface ManagedFields {
  readonly manager?: string;
  readonly subresource?: string;
  readonly time?: string;
  readonly fieldsV1?: unknown;
}

export interface Metadata {
  readonly name: string;
  readonly namespace?: string;
  readonly uid: string;
  readonly resourceVersion: string;
  readonly generation?: number;
  readonly creationTimestamp?: string;
  readonly deletionTimestamp?: string;
  readonly deletionGracePeriodSeconds?: number;
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
  readonly finalizers?: readonly string[];
  readonly ownerReferences?: readonly OwnerReference[];
  readonly managedFields?: readonly ManagedFields[];
}

/** Plain JSON, as the server sent it. The typed clients would drop the fields that they don't know. */
export interface KubeObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Metadata;
  readonly [field: string]: unknown;
}

/** How a control plane serves a kind, according to discovery. */
export interface Resource extends GroupKind {
  readonly version: string;
  readonly plural: string;
  readonly shortNames: readonly string[];
  readonly namespaced: boolean;
  readonly hasStatus: boolean;
}

export interface Named {
  readonly namespace?: string | undefined;
  readonly name: string;
}

export function apiVersionOf({ group, version }: Resource): string {
  return group ? `${group}/${version}` : version;
}

export function refOf({ apiVersion, kind, metadata: { namespace, name, uid } }: KubeObject): ObjectRef {
  return { group: groupOf(apiVersion), kind, ...(namespace !== undefined && { namespace }), name, uid };
}

export function isTerminating(object: KubeObject): boolean {
  return Boolean(object.metadata.deletionTimestamp);
}

/** As Kubernetes' collector chooses it. Any other policy would remove the finalizer that asks for this one. */
export function propagationOf({ metadata: { finalizers = [] } }: KubeObject): 'Orphan' | 'Foreground' | 'Background' {
  if (finalizers.includes('orphan')) return 'Orphan';
  return finalizers.includes('foregroundDeletion') ? 'Foreground' : 'Background';
}

/** All that keep a terminating object. A Namespace has some in its spec, which hold it until it is empty. */
export function finalizersOf(object: KubeObject): string[] {
  const inSpec = sameKind(refOf(object), NAMESPACE) ? valueAt(object, ['spec', 'finalizers']) : undefined;
  return [...((inSpec ?? []) as string[]), ...(object.metadata.finalizers ?? [])];
}

/** The namespace that an object lies in, or that it is. */
export function namespaceOf(object: KubeObject): string | undefined {
  return object.kind === NAMESPACE.kind && object.apiVersion === 'v1'
    ? object.metadata.name
    : object.metadata.namespace;
}

export function ownerReferencesOf({ metadata }: KubeObject): ObjectRef[] {
  return (metadata.ownerReferences ?? []).map(({ apiVersion, kind, name, uid }) => ({
    group: groupOf(apiVersion),
    kind,
    namespace: metadata.namespace,
    name,
    uid,
  }));
}

/** A deleted object as it can be created again: without what the server assigns, and with only the owners in `uids`. */
export function recreatable(object: KubeObject, uids: ReadonlySet<string | undefined>): object {
  const { name, namespace, labels, annotations, finalizers, ownerReferences = [] } = object.metadata;
  const alive = ownerReferences.filter(({ uid }) => uids.has(uid));
  return {
    ...object,
    metadata: { name, namespace, labels, annotations, finalizers, ownerReferences: alive.length ? alive : undefined },
  };
}

/** The latest time that the object's metadata tells of. Its present state is no older than this. */
export function writtenAt({ metadata: { creationTimestamp, managedFields = [] } }: KubeObject): number {
  const times = [creationTimestamp, ...managedFields.map(({ time }) => time)];
  return Math.max(0, ...times.map((time) => Date.parse(time ?? '') || 0));
}

const sizes = new WeakMap<KubeObject, number>();

/** Its length as JSON. */
export function sizeOf(object: KubeObject): number {
  const size = sizes.get(object) ?? stringifyJson(object).length;
  sizes.set(object, size);
  return size;
}
