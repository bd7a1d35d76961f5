import { Api } from '../cluster/api.js';
import { isPathSegment, type ObjectRef } from '../cluster/names.js';
import { apiVersionOf, isTerminating, namespaceOf, refOf } from '../cluster/objects.js';
import type { ControlPlane } from '../cluster/plane.js';
import { ConfigError } from '../errors.js';
import { findKind } from '../tools/find-kind.js';
import { aFew } from './wording.js';

/** The one object that `explain` or `fix` was asked about. */
export interface NamedObject {
  readonly object: ObjectRef;
  /** The namespace that it lies in or is, to which its scan can keep. */
  readonly namespace: string | undefined;
  readonly isTerminating: boolean;
}

export interface TypedName {
  readonly kind: string;
  readonly name: string;
}

export function parseTarget(typed: string): TypedName {
  const [, kind, name] = /^([^/]+)\/(.+)$/.exec(typed) ?? [];
  if (!kind || !name || !isPathSegment(name)) throw new ConfigError(`expected KIND[.GROUP]/NAME, not "${typed}"`);
  return { kind, name };
}

/** Undefined if there is no such object. With no namespace, it looks in all of them, and never guesses. */
export async function findTarget(
  plane: ControlPlane,
  { kind, name }: TypedName,
  namespace: string | undefined,
  signal: AbortSignal,
): Promise<NamedObject | undefined> {
  const api = new Api(plane, { writable: false, signal });
  const resource = await findKind(api, kind);
  if (!resource) throw new ConfigError(`no kind called "${kind}" is served`);
  const items =
    resource.namespaced && namespace === undefined
      ? await api.list(resource, { fields: { 'metadata.name': name }, metadataOnly: true })
      : [(await api.get(resource, { namespace, name }, true)) ?? []].flat();
  const [first] = items;
  if (items.length > 1)
    throw new ConfigError(
      `there is a ${resource.kind} ${name} in ${aFew(items.flatMap((item) => namespaceOf(item) ?? []))}; choose with -n`,
    );
  if (!first) return undefined;
  // A read of metadata alone comes with a type of its own.
  const item = { ...first, apiVersion: apiVersionOf(resource), kind: resource.kind };
  return { object: refOf(item), namespace: namespaceOf(item), isTerminating: isTerminating(item) };
}

/** Whether the very object is gone. A namesake is another. */
export async function isGone(api: Api, object: ObjectRef): Promise<boolean> {
  const resource = await api.resolve(object);
  return !resource || (await api.get(resource, object, true))?.metadata.uid !== object.uid;
}
