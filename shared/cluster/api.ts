import { unlessAborted } from '../clock.js';
import { isObject } from '../format/json.js';
import type { Request } from './connection.js';
import { groupPath, type Served } from './discovery.js';
import { Fault, hasCode } from './fault.js';
import { EVERY_KIND, fieldSelector, formatKind, isPathSegment, type Fields, type GroupKind } from './names.js';
import { apiVersionOf, propagationOf, type KubeObject, type Named, type Resource } from './objects.js';
import { PageSize } from './page-size.js';
import type { Operation } from './patch.js';
import type { ControlPlane } from './plane.js';

export interface Query {
  readonly namespace?: string | undefined;
  readonly labelSelector?: string | undefined;
  readonly fields?: Fields | undefined;
  readonly metadataOnly?: boolean;
  /** The most objects in a page. It has fewer where they are large. */
  readonly pageSize?: number;
  /** Is asked before each page, by lists that share a number of objects between them. */
  readonly pageShare?: () => number;
  /** Begins after an earlier page, whose `next` this is. What such a list lacks proves nothing. */
  readonly from?: string | undefined;
  /** Accepts the server's cache, which may lag. What such a list lacks proves nothing. */
  readonly mayLag?: boolean | undefined;
}

export interface Page {
  readonly items: readonly KubeObject[];
  readonly resourceVersion: string;
  /** Its length as JSON. */
  readonly bytes: number;
  /** At least this many objects follow. */
  readonly remaining: number;
  /** Absent on the last page. */
  readonly next?: string | undefined;
}

export interface ApiOptions {
  /** False in a dry run, where a write would be a bug and is refused here whatever the caller meant. */
  readonly writable: boolean;
  /** Ends reads early. */
  readonly signal?: AbortSignal | undefined;
  /** Ends writes early, which leaves their outcome unknown. Without it, a write that has begun is seen through. */
  readonly cutOff?: AbortSignal | undefined;
  /** For a caller that must check something before each try of a write: see `Request.once`. */
  readonly once?: Request['once'];
}

interface List {
  metadata: { continue?: string; resourceVersion?: string; remainingItemCount?: number };
  items: KubeObject[] | null;
}

export const PAGE_SIZE = 500;
export const METADATA_PAGE_SIZE = 2000;

export function acceptMetadata(as: 'PartialObjectMetadata' | 'PartialObjectMetadataList'): string {
  return `application/json;as=${as};g=meta.k8s.io;v=v1`;
}

/** The verbs of one control plane, for the length of one run. Every read is consistent, unless it says `mayLag`. */
export class Api {
  readonly #startedAt: number;

  constructor(
    readonly plane: ControlPlane,
    readonly options: ApiOptions,
  ) {
    this.#startedAt = plane.connection.options.clock.now();
  }

  with(options: Partial<ApiOptions>): Api {
    return new Api(this.plane, { ...this.options, ...options });
  }

  /** The API server's time, or NaN if it hasn't told it. Every age is measured on this, as a local clock may run ahead. */
  now(): number {
    return this.plane.connection.now();
  }

  /** Undefined if the kind isn't served. That answer is from this run, unless `missAgeMs` allows an older one. */
  resolve({ group, kind }: GroupKind, missAgeMs = 0): Promise<Resource | undefined> {
    return this.find(group, (resource) => resource.kind === kind, missAgeMs);
  }

  find(group: string, matches: (resource: Resource) => boolean, missAgeMs = 0): Promise<Resource | undefined> {
    return this.#shared(this.plane.discovery.find(group, matches, this.#startedAt - missAgeMs));
  }

  /** As `resolve`, for a kind that may stand for every kind of its group. */
  async resolveAll(kind: GroupKind, missAgeMs = 0): Promise<Resource[]> {
    if (kind.kind === EVERY_KIND)
      return this.#shared(this.plane.discovery.storedIn(kind.group, this.#startedAt - missAgeMs));
    const resource = await this.resolve(kind, missAgeMs);
    return resource ? [resource] : [];
  }

  groups(): Promise<string[]> {
    return this.#shared(this.plane.discovery.groups(this.#startedAt));
  }

  served(): Promise<Served> {
    return this.#shared(this.plane.discovery.all(this.#startedAt));
  }

  async require(kind: GroupKind): Promise<Resource> {
    const resource = await this.resolve(kind);
    if (!resource) throw new Fault(`${formatKind(kind)} is not served`, { transient: false });
    return resource;
  }

  /** Undefined only if the server says that this very object doesn't exist. */
  async get(resource: Resource, { namespace, name }: Named, metadataOnly = false): Promise<KubeObject | undefined> {
    const accept = metadataOnly ? acceptMetadata('PartialObjectMetadata') : undefined;
    const request: Request = { method: 'GET', path: this.path(resource, namespace, name), accept };
    try {
      return await this.#send(
        request,
        (body): body is KubeObject => isOf(resource, body) && body.metadata.name === name,
      );
    } catch (error) {
      if (error instanceof Fault && error.provesAbsence(resource, name)) return undefined;
      throw this.#lost(error);
    }
  }

  /** Ends normally only after the last page. A list that outlives its snapshot throws 410: see `relisting`. */
  async *pages(resource: Resource, query: Query = {}): AsyncGenerator<Page> {
    const { namespace, labelSelector, fields, metadataOnly } = query;
    const { pageSize = metadataOnly ? METADATA_PAGE_SIZE : PAGE_SIZE } = query;
    const accept = metadataOnly ? acceptMetadata('PartialObjectMetadataList') : undefined;
    const size = new PageSize(this.plane.connection, `${this.path(resource)} ${accept ?? ''}`, pageSize);
    const search = new URLSearchParams({ limit: '' });
    if (query.from) search.set('continue', query.from);
    if (labelSelector) search.set('labelSelector', labelSelector);
    if (fields) search.set('fieldSelector', fieldSelector(fields));
    const type = { apiVersion: apiVersionOf(resource), kind: resource.kind };
    // Version 0 would do the same, but switches paging off.
    let version = query.mayLag ? '&resourceVersion=1&resourceVersionMatch=NotOlderThan' : '';

    const nextPage = (): Pick<Request, 'path' | 'mostBytes'> => {
      search.set('limit', String(Math.min(size.items, query.pageShare?.() ?? Infinity)));
      return { path: `${this.path(resource, namespace)}?${search.toString()}${version}`, mostBytes: size.mostBytes };
    };
    // The server builds a whole page before it sends any, so one that is too long may show only as silence.
    const lighter = (): Pick<Request, 'path' | 'mostBytes'> => {
      size.shrink();
      return nextPage();
    };

    for (;;) {
      const isPage = (body: unknown): body is List =>
        isListOf(resource, body) && body.metadata.continue !== search.get('continue');
      let bytes = 0;
      let list: List;
      try {
        const onRead = (length: number): void => void (bytes = length);
        list = await this.#send({ method: 'GET', ...nextPage(), accept, onRead, lighter }, isPage);
      } catch (error) {
        if (!(error instanceof Fault)) throw error;
        if (error.continuation && search.get('continue') === query.from && error.continuation !== query.from)
          search.set('continue', error.continuation);
        else if (!error.tooLong || !size.shrink()) throw this.#lost(error);
        continue;
      }
      const { items, metadata } = list;
      size.fit(bytes, items?.length ?? 0);
      // The items of a built-in kind come without their type.
      for (const item of items ?? []) Object.assign(item, type);
      const remaining = metadata.remainingItemCount ?? (metadata.continue ? 1 : 0);
      yield {
        items: items ?? [],
        resourceVersion: metadata.resourceVersion ?? '',
        bytes,
        remaining,
        next: metadata.continue || undefined,
      };
      if (!metadata.continue) return;
      search.set('continue', metadata.continue);
      version = '';
    }
  }

  /** All that `pick` keeps of a list, which is never in memory as a whole. */
  collect<T>(resource: Resource, query: Query, pick: (object: KubeObject) => T | undefined): Promise<T[]> {
    return relisting(async () => {
      const picked: T[] = [];
      for await (const { items } of this.pages(resource, query)) {
        for (const value of items.map(pick)) if (value !== undefined) picked.push(value);
      }
      return picked;
    });
  }

  list(resource: Resource, query: Query = {}): Promise<KubeObject[]> {
    return this.collect(resource, query, (object) => object);
  }

  /**
   * Deletes the object only as it was read, and throws 409 if it has changed or been replaced since. Returns the object
   * if the server does, which it may whether or not that is gone.
   */
  async delete(resource: Resource, object: KubeObject): Promise<KubeObject | undefined> {
    const { namespace, name, uid, resourceVersion } = object.metadata;
    const body = {
      apiVersion: 'v1',
      kind: 'DeleteOptions',
      propagationPolicy: propagationOf(object),
      preconditions: { uid, resourceVersion },
    };
    const reply = await this.#write(
      { method: 'DELETE', path: this.path(resource, namespace, name), body },
      (reply): reply is unknown => isOf(resource, reply) || (isObject(reply) && reply.status === 'Success'),
    );
    return isOf(resource, reply) ? reply : undefined;
  }

  /** Patches the object only as it was read. If it has changed since, this throws a fault that `isConflict` knows. */
  async patch(
    resource: Resource,
    object: KubeObject,
    operations: readonly Operation[],
    status = false,
  ): Promise<KubeObject> {
    const { namespace, name, uid, resourceVersion } = object.metadata;
    const body: Operation[] = [
      { op: 'test', path: '/metadata/uid', value: uid },
      { op: 'replace', path: '/metadata/resourceVersion', value: resourceVersion },
      ...operations,
    ];
    const path = this.path(resource, namespace, name) + (status ? '/status' : '');
    try {
      return await this.#write({ method: 'PATCH', path, body }, (reply) => isOf(resource, reply));
    } catch (error) {
      // A CRD that has lost its status subresource answers there as if the object were gone.
      if (!status || !hasCode(this.#lost(error), 404)) throw error;
      if ((await this.get(resource, object.metadata, true))?.metadata.uid !== uid) throw error;
      throw new Fault(`${formatKind(resource)} no longer has a status subresource`, { transient: true });
    }
  }

  create(resource: Resource, namespace: string | undefined, body: object): Promise<KubeObject> {
    return this.#write({ method: 'POST', path: this.path(resource, namespace), body }, (reply) =>
      isOf(resource, reply),
    );
  }

  path({ group, version, plural, namespaced }: Resource, namespace?: string, name?: string): string {
    const segments = [...(namespaced && namespace !== undefined ? ['namespaces', namespace] : []), plural];
    if (name !== undefined) segments.push(name);
    if (!segments.every(isPathSegment)) throw new Fault('not a name that an object can have', { transient: false });
    return `${this.plane.pathPrefix}${groupPath(group, version)}/${segments.map(encodeURIComponent).join('/')}`;
  }

  #write<T>(request: Request, isExpected: (body: unknown) => body is T): Promise<T> {
    if (!this.options.writable) throw new Error(`a dry run tried to ${request.method} ${request.path}`);
    const { cutOff: signal, once } = this.options;
    return this.plane.connection.send({ ...request, share: this.plane.share, signal, once }, isExpected);
  }

  #send<T>(request: Request, isExpected: (body: unknown) => body is T): Promise<T> {
    return this.plane.connection.send({ ...request, share: this.plane.share, signal: this.options.signal }, isExpected);
  }

  #shared<T>(read: Promise<T>): Promise<T> {
    return unlessAborted(read, this.options.signal);
  }

  #lost(error: unknown): unknown {
    if (hasCode(error, 404)) this.plane.discovery.forget();
    return error;
  }
}

/** A patch whose `test` fails, or whose index no longer exists, is refused with 422 before the versions are compared. */
export function isConflict(error: unknown): boolean {
  return hasCode(error, 409, 422);
}

/** Starts a paged read again when the server has dropped the snapshot that its pages came from. */
export async function relisting<T>(read: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await read();
    } catch (error) {
      throwUnlessExpired(error, tries);
    }
  }
}

/** The same for a reader that takes each page as it comes, and so may meet an object twice. */
export async function* relistingPages<T>(pages: () => AsyncIterable<T>): AsyncGenerator<T> {
  for (let tries = 1; ; tries++) {
    try {
      yield* pages();
      return;
    } catch (error) {
      throwUnlessExpired(error, tries);
    }
  }
}

function throwUnlessExpired(error: unknown, tries: number): void {
  if (!hasCode(error, 410)) throw error;
  if (tries === 3) throw new Fault(error.message, { transient: true });
}

function isOf(resource: Resource, body: unknown): body is KubeObject {
  if (!isObject(body) || !isObject(body.metadata)) return false;
  const { name, namespace, uid } = body.metadata;
  // A scope other than discovery's means that the kind was redefined, and every name would seem absent.
  return typeof name === 'string' && typeof uid === 'string' && Boolean(namespace) === resource.namespaced;
}

function isListOf(resource: Resource, body: unknown): body is List {
  if (!isObject(body) || !isObject(body.metadata)) return false;
  // A CRD may name its list kind freely, but `List` is kubectl's envelope and comes from no server.
  if (typeof body.kind !== 'string' || body.kind === 'List' || body.kind === 'Status') return false;
  return body.items === null || (Array.isArray(body.items) && body.items.every((item) => isOf(resource, item)));
}
