import { formatKind, type ObjectRef, qualifiedName } from '../cluster/names.js';
import { refOf } from '../cluster/objects.js';
import { isSelected, type JournalFilter } from './filter.js';
import type { Receipt } from './receipt.js';
import type { JournalRecord } from './record.js';
import { Spool } from './spool.js';

interface AttemptFacts extends Pick<JournalRecord, 'id' | 'cluster' | 'clusterId' | 'rule' | 'action'> {
  readonly time: number;
}

/** A journal record whose body isn't in memory. */
export interface StoredAttempt extends AttemptFacts {
  /** The same for all attempts on one name. */
  readonly holder: string;
  readonly load: () => JournalRecord;
}

/** A write that a receipt tells of, and whose record the journal lacks. */
export interface LostAttempt extends AttemptFacts {
  readonly holder: ObjectRef;
  readonly runId: string;
}

export type KnownAttempt = StoredAttempt | LostAttempt;

export function isStored(attempt: KnownAttempt): attempt is StoredAttempt {
  return 'load' in attempt;
}

/** Gathers the selected attempts of a journal, each once, and what the receipts say of them, in any order. */
export class Attempts {
  readonly #stored = new Map<string, StoredAttempt>();
  /** By the attempt's id. An attempt is `lost` until its record turns up. */
  readonly #lost = new Map<string, LostAttempt>();
  readonly #recorded = new Set<string>();
  /** Those of which nothing remains, as a receipt shows. */
  readonly #ruledOut = new Set<string>();
  readonly #spool = new Spool();

  constructor(private readonly filter: JournalFilter) {}

  add(line: JournalRecord | Receipt): void {
    const { id, runId, cluster, clusterId, rule, action } = line;
    if (action === 'restore' || !isSelected(line, this.filter)) return;
    const facts = { id, cluster, clusterId, rule, action, time: Date.parse(line.time) };
    if ('before' in line) {
      const holder = `${formatKind(refOf(line.before))} ${qualifiedName(line.before.metadata)}`;
      const key = `${id} ${holder}`;
      if (!this.#stored.has(key)) this.#stored.set(key, { ...facts, holder, load: this.#spool.put(line) });
      this.#recorded.add(id);
      this.#lost.delete(id);
    } else if (line.written === 'no' || line.outcome === 'restored') {
      // In the second case, the run saw the owner come back and has undone its own delete.
      this.#ruledOut.add(id);
    } else if (!this.#recorded.has(id)) this.#lost.set(id, { ...facts, runId, holder: line.holder });
  }

  get size(): number {
    return this.#stored.size + this.#lost.size;
  }

  get longest(): number {
    return this.#spool.longest;
  }

  /** `standing` has all but those that a receipt rules out, newest first. */
  sorted(): { standing: KnownAttempt[]; ruledOut: number } {
    const standing = [...this.#stored.values(), ...this.#lost.values()].filter(({ id }) => !this.#ruledOut.has(id));
    return { standing: standing.reverse().sort((a, b) => b.time - a.time), ruledOut: this.size - standing.length };
  }

  close(): void {
    this.#spool.close();
  }
}
