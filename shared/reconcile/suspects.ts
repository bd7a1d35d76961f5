import type { KubeObject } from '../cluster/objects.js';
import { stringifyJson } from '../format/json.js';
import { groupBy } from '../group-by.js';
import type { HeldRecord } from '../rules/decision.js';
import type { HolderQuery } from '../rules/holders.js';

/** What a task holds in bodies, counted as JSON. On the heap that is two to four times as much. */
export const MOST_HELD_BYTES = 24 * 1024 * 1024;

/** For a record's decision and its finding. */
const BYTES_PER_RECORD = 500;

const sizes = new WeakMap<KubeObject, number>();

export function sizeOf(holder: KubeObject): number {
  const size = sizes.get(holder) ?? stringifyJson(holder).length;
  sizes.set(holder, size);
  return size;
}

/** Records whose holders are known only by name, and together fit in memory. */
export interface Deferred {
  readonly queries: readonly HolderQuery[];
  covers(record: HeldRecord): boolean;
}

/** The records that seem due. The journal needs each holder's whole body, so those that don't fit are read again later. */
export class Suspects {
  readonly held: HeldRecord[] = [];
  readonly #batches: { queries: HolderQuery[]; keys: Set<string> }[] = [];
  /** Of those that are held, or once they are too many, of the last batch. */
  #bytes = 0;

  /** Returns those that it has put off. */
  add(records: readonly HeldRecord[]): HeldRecord[] {
    return [...groupBy(records, ({ holder }) => holder)].flatMap(([holder, own]) => {
      if (this.#bytes >= MOST_HELD_BYTES) {
        this.#batches.push({ queries: [], keys: new Set() });
        this.#bytes = 0;
      }
      this.#bytes += sizeOf(holder) + own.length * BYTES_PER_RECORD;
      const batch = this.#batches.at(-1);
      batch?.queries.push({ kind: holder.kind, namespace: holder.metadata.namespace, name: holder.metadata.name });
      for (const record of own) {
        if (batch) batch.keys.add(keyOf(record));
        else this.held.push(record);
      }
      return batch ? own : [];
    });
  }

  deferred(): Deferred[] {
    return this.#batches.map(({ queries, keys }) => ({ queries, covers: (record) => keys.has(keyOf(record)) }));
  }
}

function keyOf({ holder, id }: HeldRecord): string {
  return `${holder.metadata.uid} ${id}`;
}
