import { createHash } from 'node:crypto';
import type { StateStore, Stored } from './store.js';

// A table's bytes: a version, a checksum, and then for each entry, in the order of the keys, a 48-bit hash and a 32-bit time.
const VERSION = 1;
const [HEAD_BYTES, KEY_BYTES, TIME_BYTES] = [9, 6, 4];
const ENTRY_BYTES = KEY_BYTES + TIME_BYTES;

/** As many as fit in a ConfigMap, with room for a rule's mappings beside its 100,000 records. */
export const MOST_ENTRIES = 104_000;

/** By key, a time in seconds on the API server's clock, or 0 for none. */
export type Entries = Map<number, number>;

/** Gives nothing of the value away. Among 100,000 keys, another value has one of them by a chance of 1 in 3 billion. */
export function memoryKey(value: readonly unknown[]): number {
  return createHash('sha256').update(JSON.stringify(value)).digest().readUIntBE(0, KEY_BYTES);
}

/** Hashes and times in one ConfigMap, for the length of one run. It is read once, when it is first needed. */
export class MemoryTable {
  #known: Promise<{ stored: Stored; entries: Entries }> | undefined;

  /** A table that may not be written takes edits all the same, as a dry run shows what they would lead to. */
  constructor(
    private readonly store: StateStore,
    private readonly name: string,
    private readonly writable: boolean,
  ) {}

  async read(): Promise<ReadonlyMap<number, number>> {
    return (await this.#load()).entries;
  }

  /** Writes only if `edit` changes something, unless told `always`. After a conflict, it edits the other writer's entries. */
  async update(edit: (entries: Entries) => void, { always = false } = {}): Promise<ReadonlyMap<number, number>> {
    const known = await this.#load();
    let { entries } = known;
    const change = (stored: Stored): Buffer | undefined => {
      const before = stored === known.stored ? known.entries : decode(stored);
      edit((entries = new Map(before)));
      const isSame = entries.size === before.size && [...entries].every(([key, time]) => before.get(key) === time);
      return !this.writable || (isSame && !always) ? undefined : encode(entries);
    };
    const stored = await this.store.update(this.name, change, known.stored);
    this.#known = Promise.resolve({ stored, entries });
    return entries;
  }

  #load(): Promise<{ stored: Stored; entries: Entries }> {
    return (this.#known ??= this.store.read(this.name).then((stored) => ({ stored, entries: decode(stored) })));
  }
}

export function encode(entries: ReadonlyMap<number, number>): Buffer {
  const keys = Float64Array.from([...entries.keys()].slice(-MOST_ENTRIES)).sort();
  const body = Buffer.alloc(keys.length * ENTRY_BYTES);
  keys.forEach((key, index) => {
    body.writeUIntBE(key, index * ENTRY_BYTES, KEY_BYTES);
    body.writeUInt32BE(entries.get(key) ?? 0, index * ENTRY_BYTES + KEY_BYTES);
  });
  return Buffer.concat([headOf(body), body]);
}

/** What is damaged reads as empty. A copy loses its times, as an owner may have come and gone since it was made. */
export function decode({ bytes, isCopy }: Pick<Stored, 'bytes' | 'isCopy'>): Entries {
  const [entries, body] = [new Map<number, number>(), bytes.subarray(HEAD_BYTES)];
  if (!headOf(body).equals(bytes.subarray(0, HEAD_BYTES))) return entries;
  for (let at = 0; at + ENTRY_BYTES <= body.length; at += ENTRY_BYTES)
    entries.set(body.readUIntBE(at, KEY_BYTES), isCopy ? 0 : body.readUInt32BE(at + KEY_BYTES));
  return entries;
}

function headOf(body: Buffer): Buffer {
  return Buffer.concat([Buffer.of(VERSION), createHash('sha256').update(body).digest()], HEAD_BYTES);
}
