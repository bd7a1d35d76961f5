import type { Api, Query } from '../cluster/api.js';
import { Evidence, type Sighting, type Sought } from '../cluster/evidence.js';
import { hasCode, isTransient } from '../cluster/fault.js';
import { listIfCheaper, namespaceOfAll } from '../cluster/get-or-list.js';
import { formatKind, type GroupKind, type ObjectRef, sameKind } from '../cluster/names.js';
import type { KubeObject } from '../cluster/objects.js';
import { messageOf } from '../errors.js';
import { groupBy } from '../group-by.js';
import type { ScanCounts, ScanError } from '../report/problem.js';
import type { ListedObject } from './listed.js';

/** Smaller than a sweep's, as several kinds are listed at once. */
export const PAGE_SIZE = 500;

/** As a method's type, it may narrow its item to the shape that the server validates for the kind. */
export type Picker<T> = { pick(item: KubeObject): T | undefined }['pick'];

export interface ScanProgress extends ScanCounts {
  /** The kinds that are to be listed, in the control planes that have been discovered so far. */
  expectedKinds: number;
  /** Objects without an owner that are being watched, to see whether the garbage collector deals with them. */
  watched: number;
}

export interface ScanTerms {
  readonly namespace: string | undefined;
  readonly stuckFor: number;
  /** Kinds that are not to be read. */
  readonly skip: readonly GroupKind[];
  /** Each as `namespace finalizer`. While that Namespace is terminating, what the finalizer holds in it needn't last. */
  readonly abandoned?: ReadonlySet<string> | undefined;
  /** Is called for each object of a list as it arrives, which shows that a long list is getting on. */
  readonly onListing?: (() => void) | undefined;
  readonly onProgress?: ((progress: Readonly<ScanProgress>) => void) | undefined;
}

/** The reads of one scan in one control plane. One that fails is noted, yields undefined, and stops nothing else. */
export class ScanReader {
  readonly progress: ScanProgress = { objects: 0, kinds: 0, expectedKinds: 0, watched: 0 };
  readonly #errors = new Map<string, ScanError>();

  constructor(
    readonly api: Api,
    readonly terms: ScanTerms,
  ) {}

  get errors(): ScanError[] {
    return [...this.#errors].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, error]) => error);
  }

  count(what: keyof ScanProgress, amount = 1): void {
    this.progress[what] += amount;
    this.terms.onProgress?.(this.progress);
  }

  skips(kind: GroupKind): boolean {
    return this.terms.skip.some((skipped) => sameKind(skipped, kind));
  }

  async attempt<T>(unread: GroupKind | string, read: () => Promise<T>): Promise<T | undefined> {
    try {
      return await read();
    } catch (error) {
      this.fail(unread, error);
      return undefined;
    }
  }

  fail(unread: GroupKind | string, error: unknown, rule?: string): void {
    this.#note(nameOf(unread), {
      ...(rule && { rule }),
      message: `cannot read ${nameOf(unread)}: ${messageOf(error)}`,
      ...(hasCode(error, 403) && { forbidden: true }),
      ...(isTransient(error) && { retryable: true }),
    });
  }

  /** What `pick` keeps of a list. A kind that isn't served has no objects.  */
  async collect<T>(kind: GroupKind, query: Query, pick: Picker<T>): Promise<T[] | undefined> {
    if (!this.#isWorthAsking(kind)) return undefined;
    return this.attempt(kind, async () => {
      const resource = await this.api.resolve(kind);
      const paged = { pageSize: PAGE_SIZE, ...query };
      return resource ? this.api.collect(resource, paged, pick) : [];
    });
  }

  async get<Shape = unknown>(object: ObjectRef): Promise<(KubeObject & Shape) | 'absent' | undefined> {
    if (!this.#isWorthAsking(object)) return undefined;
    return this.attempt(object, async () => {
      const item = await this.api.get(await this.api.require(object), object);
      return (item as (KubeObject & Shape) | undefined) ?? 'absent';
    });
  }

  /** What `pick` keeps of those of these objects that still exist. A namesake is not the same object. */
  async again<T, L extends ListedObject>(
    all: readonly L[],
    metadataOnly: boolean,
    pick: (item: KubeObject, earlier: L) => T | undefined,
  ): Promise<T[]> {
    const readKind = async (same: readonly [L, ...L[]]): Promise<(T | undefined)[]> => {
      const [{ resource }] = same;
      const wanted = new Map(same.map((listed) => [listed.object.uid, listed]));
      const pickWanted = (item: KubeObject | undefined): T | undefined => {
        const earlier = wanted.get(item?.metadata.uid);
        return item && earlier && pick(item, earlier);
      };
      const query = { namespace: namespaceOfAll(same.map(({ object }) => object)), metadataOnly };
      const listed = await listIfCheaper(this.api, resource, { ...query, gets: same.length }, pickWanted);
      if (listed) return listed.picked;
      const gets = same.map(({ object }) => this.api.get(resource, object, metadataOnly).then(pickWanted));
      // An identity may be allowed to list a kind, and not to get it.
      return Promise.all(gets).catch(() => this.api.collect(resource, query, pickWanted));
    };
    const kinds = [...groupBy(all, ({ object }) => formatKind(object)).values()];
    const read = await Promise.all(kinds.map((same) => this.attempt(same[0].object, () => readKind(same))));
    return read.flatMap((picked) => picked ?? []).filter((value) => value !== undefined);
  }

  /** Reads these objects now, and so later than whatever named them. One that stays unknown makes the scan incomplete. */
  async sight(objects: readonly Sought[]): Promise<(object: ObjectRef) => Sighting> {
    const read = await new Evidence(this.api).sight(objects);
    for (const sighting of objects.map(read)) {
      if (sighting.state !== 'unknown') continue;
      this.#note(nameOf(sighting.owner), { message: sighting.why, ...(sighting.transient && { retryable: true }) });
    }
    return read;
  }

  hasFailed(kind: GroupKind): boolean {
    return this.#errors.has(nameOf(kind));
  }

  /** A kind that hung once would cost another time-out. */
  #isWorthAsking(kind: GroupKind): boolean {
    return !this.skips(kind) && !this.#errors.get(nameOf(kind))?.retryable;
  }

  /** Only a kind's first failure is reported. */
  #note(unread: string, error: Omit<ScanError, 'cluster' | 'unread'>): void {
    this.api.options.signal?.throwIfAborted();
    if (!this.#errors.has(unread)) this.#errors.set(unread, { cluster: this.api.plane.name, ...error, unread });
  }
}

function nameOf(unread: GroupKind | string): string {
  return typeof unread === 'string' ? unread : formatKind(unread);
}
