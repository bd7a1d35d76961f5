import type { ObjectRef } from '../../cluster/names.js';
import { type FinalDecision, recordKey } from '../../rules/decision.js';
import { matcher, type Selector } from '../scope/selector.js';

/** One rule's records that had to go before a `releaseFirst` finalizer, and have not. */
export class RecordsLeft {
  readonly #keys = new Set<string>();
  readonly #byOwnerName = new Map<string, { readonly owner: ObjectRef; readonly isPlanned: boolean }[]>();

  add({ outcome, record }: FinalDecision): void {
    this.#keys.add(recordKey(record));
    for (const owner of record.owners) {
      const namesakes = this.#byOwnerName.get(owner.name) ?? [];
      this.#byOwnerName.set(owner.name, namesakes);
      namesakes.push({ owner, isPlanned: outcome === 'planned' });
    }
  }

  /** Whether any is for this object. If its finalizer's removal is only planned, a planned release will do. */
  keep(object: ObjectRef, isWritten: boolean): boolean {
    const isIt = matcher([object]);
    const candidates = this.#byOwnerName.get(object.name) ?? [];
    return candidates.some(({ owner, isPlanned }) => isIt(owner) && (isWritten || !isPlanned));
  }

  /** They are in the report already, so a later turn passes over them. */
  takenFrom(selector: Selector): Selector {
    // A copy, as the turn adds its own, and in slices reads those twice.
    const keys = new Set(this.#keys);
    if (keys.size === 0) return selector;
    return { ...selector, covers: (record) => !keys.has(recordKey(record)) && selector.covers(record), isPart: true };
  }
}
