import type { Served } from '../cluster/discovery.js';
import { formatKind, type GroupKind, NAMESPACE, sameKind } from '../cluster/names.js';
import type { KubeObject, Resource } from '../cluster/objects.js';
import { isBeingDeleted, type ListedObject, type Terminating } from './listed.js';

/** An object with all its fields. */
export interface Whole {
  readonly listed: ListedObject;
  readonly item: KubeObject;
}

/** What one list of each kind showed. */
export class Inventory {
  readonly namespaces = new Map<string, ListedObject>();
  readonly terminating: Terminating[] = [];
  /** The objects that have ownerReferences. */
  readonly dependents: ListedObject[] = [];
  /** APIServices, webhook configurations, and the CRDs that may have a conversion webhook. */
  readonly extensions: Whole[] = [];
  /** The kinds whose lists failed, each with what it threw. */
  readonly failures = new Map<Resource, unknown>();
  readonly #byKind = new Map<string, readonly ListedObject[]>();
  readonly #byUid = new Map<string | undefined, ListedObject>();

  /** `now` is on the server's clock, before any list began. Ages are counted up to there. */
  constructor(
    readonly now: number,
    readonly served: Served,
  ) {}

  /** Undefined unless the kind was listed to its end. */
  objectsOf(kind: GroupKind): readonly ListedObject[] | undefined {
    return this.#byKind.get(formatKind(kind));
  }

  where(matches: (listed: ListedObject) => boolean): ListedObject[] {
    return [...this.#byKind.values()].flatMap((all) => all.filter(matches));
  }

  /** A server may show one object under two groups. Then this prefers the given kind. */
  withUid(uid: string | undefined, kind?: GroupKind): ListedObject | undefined {
    const first = this.#byUid.get(uid);
    if (!first || !kind || sameKind(first.object, kind)) return first;
    return this.#byUid.get(`${uid ?? ''} ${formatKind(kind)}`) ?? first;
  }

  isServed(kind: GroupKind): boolean {
    return this.served.resources.some((resource) => sameKind(resource, kind));
  }

  /** Whether the kind may have objects that are not here. */
  lacks(kind: GroupKind): boolean {
    return this.isServed(kind) && !this.objectsOf(kind);
  }

  add(resource: Resource, all: readonly ListedObject[]): void {
    this.#byKind.set(formatKind(resource), all);
    for (const listed of all) {
      this.index(listed);
      if (sameKind(resource, NAMESPACE)) this.namespaces.set(listed.object.name, listed);
      if (listed.references.length > 0) this.dependents.push(listed);
      if (isBeingDeleted(listed)) this.terminating.push(listed);
    }
  }

  /** Makes an object known by its UID alone, as for one that lies outside the scan's namespace. */
  index(listed: ListedObject): void {
    const { uid = '' } = listed.object;
    this.#byUid.set(this.#byUid.has(uid) ? `${uid} ${formatKind(listed.object)}` : uid, listed);
  }
}
