import type { Api } from '../cluster/api.js';
import { digest } from '../digest.js';
import { valueAt } from '../format/path.js';
import type { Decision, HeldRecord } from '../rules/decision.js';
import { mappingsProvenBy } from '../rules/mappings.js';
import { isThere, refOfOwner } from '../rules/owners.js';
import type { CommonConfig } from '../rules/schema.js';
import { type Entries, memoryKey, MemoryTable, MOST_ENTRIES } from '../state/memory.js';
import { StateStore } from '../state/store.js';
import type { Heard } from './scope/heard.js';

/** The keys of a rule that say who a record's owners are. What was learnt under other ones doesn't count. */
const MAPPING_KEYS = ['owner', 'usedBy', 'ledgers', 'trusted'];
/** Those that say which holders it is about. A mapping that was right for some may be wrong for others. */
const SELECTION_KEYS = ['holder', 'when', 'namespaces'];

/** What one rule has seen in one control plane: in this run, and, if the rule remembers, in earlier ones. */
export class RuleMemory {
  /** The records that were once seen in use, and the mappings that once led to an object. */
  readonly seen: MemoryTable;
  /** Since when each record's owners have been missing. Only records that may go without approval are entered. */
  readonly missing: MemoryTable;
  /** The mappings that have led to an object in this run. */
  readonly proven = new Set<string>();

  /** When this run looked at records with a `usedBy` that were missing already. It is their time in `seen`. */
  readonly looks: Entries = new Map();

  readonly #salt: string;
  readonly #selection: string;
  readonly #isKept: boolean;
  /** The records that this run has met. A whole sweep forgets all others. */
  readonly #met = new Set<number>();
  /** Those that it saw in use. */
  readonly #inUse = new Set<number>();
  /** Those whose wait is over, as an owner is back or the record has gone. */
  readonly #notMissing = new Set<number>();
  /** Those whose owner an event says was deleted again, and which were spared before their wait could begin anew. */
  readonly #deletedAgain = new Set<number>();
  /** Those whose owners are gone, and which wait for their `grace` or `stuckFor`. Their absence counts from now too. */
  readonly #young = new Set<number>();
  /** The mappings that those records have. */
  readonly #mappings = new Set<string>();
  #atStart: ReadonlyMap<number, number>[] | undefined;

  constructor(
    private readonly api: Api,
    private readonly config: CommonConfig,
    namespace: string,
    private readonly heard: Heard,
  ) {
    const store = new StateStore(api, namespace);
    const name = `${config.name.toLowerCase().replace(/[^a-z0-9]/g, '-')}-${digest([config.name]).slice(0, 8)}`;
    // A pinned rule sees a few holders only, and would have the memory forget the others.
    this.#isKept = config.remembers && !config.pinned && api.options.writable;
    this.seen = new MemoryTable(store, `${name}-seen`, this.#isKept);
    this.missing = new MemoryTable(store, `${name}-missing`, this.#isKept);
    this.#salt = config.remembers ? digestOf(config, MAPPING_KEYS) : '';
    this.#selection = config.remembers ? digestOf(config, SELECTION_KEYS) : '';
  }

  /** A record that is edited to name other owners is another record, and so is that of a holder restored from backup. */
  keyOf({ holder, id, owners }: HeldRecord): number {
    return memoryKey([this.#salt, holder.metadata.uid, id, owners.filter(({ mapping }) => mapping).map(refOfOwner)]);
  }

  keyOfMapping(mapping: string): number {
    return memoryKey([this.#salt, this.#selection, mapping]);
  }

  /** For a sweep, before it lists: only entries that are older than the list may be forgotten for not being in it. */
  async open(): Promise<void> {
    // A failure is met again by whoever needs the entries.
    if (this.#isKept) this.#atStart = await Promise.all([this.seen.read(), this.missing.read()]).catch(() => undefined);
  }

  observe(decisions: readonly Decision[]): void {
    for (const decision of decisions) {
      const { record, owners, outcome, code } = decision;
      for (const mapping of mappingsProvenBy(owners)) this.proven.add(mapping);
      if (!this.#isKept) continue;
      for (const { mapping } of owners) if (mapping) this.#mappings.add(mapping);
      const key = this.keyOf(record);
      if (outcome === 'released' || code === 'deleting') {
        this.#met.delete(key);
        this.#notMissing.add(key);
        continue;
      }
      this.#met.add(key);
      if (owners.some(isThere)) this.#notMissing.add(key);
      // A mere ownerReference keeps the record too, but says nothing for the owners that the key is made of.
      if (owners.some((owner) => owner.mapping && isThere(owner) && owner.state !== 'namesake')) this.#inUse.add(key);

      // The memory's guard notes what events say of a record. For one that was spared by something else, it is done here.
      if (!code || code === 'absence-unconfirmed') continue;
      const { deletedAgo, userLostAgo, vouchesFor } = this.heard;
      if (owners.some((owner) => Math.min(deletedAgo(owner), userLostAgo(owner)) < Infinity))
        this.#deletedAgain.add(key);
      if (vouchesFor(decision, this.api.now()) || owners.some(({ mapping, departs }) => mapping && departs))
        this.#inUse.add(key);
      if (code === 'too-young' && owners.some(({ mapping }) => mapping)) this.#young.add(key);
    }
  }

  /** Stores what this run has seen. One that `sawAll` of the rule's records also forgets those that are gone. */
  async save(sawAll: boolean): Promise<void> {
    if (!this.#isKept) return;
    for (const mapping of [...this.#mappings, ...this.proven]) this.#met.add(this.keyOfMapping(mapping));
    const [seenBefore, missingBefore] = (sawAll && this.#atStart) || [];
    const forget = (entries: Entries, before: ReadonlyMap<number, number> | undefined): void => {
      for (const key of before?.keys() ?? []) if (!this.#met.has(key)) entries.delete(key);
    };

    const seen = this.#young.size ? await this.seen.read() : undefined;
    const begun = [...this.#young].filter(
      (key) => !this.config.mustBeSeenLive || this.#inUse.has(key) || seen?.has(key),
    );
    // Write `missing` before `seen`: if only one write succeeds, it must be the one that ends the wait of an owner that is back.
    if (this.#notMissing.size + this.#deletedAgain.size + begun.length > 0 || missingBefore) {
      await this.missing.update((entries) => {
        for (const key of this.#notMissing) entries.delete(key);
        for (const key of this.#deletedAgain) if (entries.has(key)) entries.set(key, 0);
        for (const key of begun) if (!entries.get(key)) entries.set(key, Math.ceil(this.api.now() / 1000) || 0);
        forget(entries, missingBefore);
      });
    }

    const learnt = [...this.#inUse, ...Array.from(this.proven, (mapping) => this.keyOfMapping(mapping))];
    if (learnt.length + this.looks.size === 0 && !seenBefore) return;
    await this.seen.update((entries) => {
      forget(entries, seenBefore);
      for (const key of learnt) entries.set(key, 0);
      for (const [key, time] of this.looks) entries.set(key, time);
      // A sweep in slices never sees all at once, so there it takes a full table to forget.
      for (const key of entries.keys()) if (entries.size > MOST_ENTRIES && !this.#met.has(key)) entries.delete(key);
    });
  }
}

function digestOf(config: CommonConfig, keys: readonly string[]): string {
  const asWritten = (_key: string, part: unknown): unknown =>
    typeof part === 'function' && 'source' in part ? part.source : part;
  return digest([
    JSON.stringify(
      keys.map((key) => valueAt(config, [key])),
      asWritten,
    ),
  ]);
}
