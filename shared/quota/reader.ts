import type { Api } from '../cluster/api.js';
import { Evidence, type Sighting } from '../cluster/evidence.js';
import { Fault, hasCode } from '../cluster/fault.js';
import { formatKind, type GroupKind, type ObjectRef, sameKind } from '../cluster/names.js';
import type { KubeObject } from '../cluster/objects.js';
import type { Gap } from '../rules/recount/recount.js';
import { memo } from '../memo.js';
import { Ancestry } from './owners.js';

export interface QuotaTerms {
  /** Only the quotas that limit this namespace. */
  readonly namespace?: string | undefined;
  /** Only the quotas of this kind and name. */
  readonly only?: (GroupKind & { readonly name: string }) | undefined;
  /** Only the quotas with these UIDs. */
  readonly uids?: ReadonlySet<string> | undefined;
  /** Kinds that are not to be read. */
  readonly skip?: readonly GroupKind[];
  /** Whether to say who holds each resource. The figures alone cost less, and keep nothing of each object. */
  readonly holders: boolean;
}

/** What was picked from a list, and why there may be more. */
export interface Picked<T> {
  readonly items: readonly T[];
  readonly gap?: Gap;
}

/** The reads of one control plane's quotas. A kind that isn't served has no objects, and one that fails stops nothing. */
export class QuotaReader {
  /** The failed reads, for which quotas may be missing, or a holder may seem to be in use. */
  readonly unread: Gap[] = [];
  readonly #doubted = new Set<string>();
  readonly #quotas = memo();
  readonly #ancestries = memo();

  constructor(
    readonly api: Api,
    readonly terms: QuotaTerms,
  ) {}

  /** The quotas of a kind in the namespace, read once however many systems ask. */
  quotas(kind: GroupKind): Promise<readonly KubeObject[]> {
    return this.#quotas(formatKind(kind), async () =>
      this.itemsIn(await this.pick(kind, this.terms.namespace, (it) => it)),
    );
  }

  /** The owners in a namespace, or in all, which the systems share as well. */
  ancestry(namespace: string | undefined): Ancestry {
    return this.#ancestries(namespace ?? '', () => new Ancestry(this.api, namespace, (owners) => this.sight(owners)));
  }

  /** Reads these objects now. If one stays unknown, the report says so. */
  async sight(objects: readonly ObjectRef[]): Promise<(object: ObjectRef) => Sighting> {
    const read = await new Evidence(this.api).sight(objects);
    for (const seen of objects.map(read))
      if (seen.state === 'unknown') this.doubt(seen.owner, seen.why, seen.transient);
    return read;
  }

  /** Notes, once for each kind, that an owner may be gone unseen. Only a transient fault fails the report. */
  doubt(kind: GroupKind, why: string, transient = false): void {
    const key = `${formatKind(kind)} ${transient}`;
    if (this.#doubted.has(key)) return;
    this.#doubted.add(key);
    this.unread.push(transient ? { why: 'cannot tell what is stale', error: new Fault(why, { transient }) } : { why });
  }

  isWanted(kind: GroupKind, { metadata }: KubeObject): boolean {
    const { only, uids } = this.terms;
    return (!only || (sameKind(only, kind) && only.name === metadata.name)) && (uids?.has(metadata.uid) ?? true);
  }

  async pick<T>(
    kind: GroupKind,
    namespace: string | undefined,
    pick: (object: KubeObject) => T | undefined,
  ): Promise<Picked<T>> {
    if (this.terms.skip?.some((skipped) => sameKind(skipped, kind)))
      return { items: [], gap: { why: `${formatKind(kind)} is skipped` } };
    try {
      const resource = await this.api.resolve(kind);
      return { items: resource ? await this.api.collect(resource, { namespace }, pick) : [] };
    } catch (error) {
      this.api.options.signal?.throwIfAborted();
      return { items: [], gap: { why: `cannot list ${formatKind(kind)}`, kind, error } };
    }
  }

  /** From all namespaces. For an identity that may not read them all, `items` are still those of the one asked about. */
  async pickEverywhere<T>(
    kind: GroupKind,
    pick: (object: KubeObject) => T | undefined,
  ): Promise<Picked<T> & { isLocal?: true }> {
    const { namespace } = this.terms;
    const all = await this.pick(kind, undefined, pick);
    if (namespace === undefined || !hasCode(all.gap?.error, 403)) return all;
    const local = await this.pick(kind, namespace, pick);
    return local.gap ? local : { ...all, items: local.items, isLocal: true };
  }

  /** What was picked. If the list failed, the report says so. */
  itemsIn<T>({ items, gap }: Picked<T>): readonly T[] {
    if (gap?.error) this.unread.push(gap);
    return items;
  }
}
