import { Evidence } from '../../cluster/evidence.js';
import { isOneListForAllPages } from '../../cluster/get-or-list.js';
import { type KubeObject, sizeOf } from '../../cluster/objects.js';
import type { HeldRecord } from '../../rules/decision.js';
import { assess, settle, type Task } from '../task.js';

/** Up to this many bytes of holders as JSON are kept unjudged. On the heap that is two to four times as much. */
const MOST_BYTES = 24 * 1024 * 1024;
/** For a record's decision and its finding. */
const BYTES_PER_RECORD = 500;

/**
 * The records that have been read and not yet decided. Whenever many have piled up, those that are in use are settled to
 * make room. That early look may spare a record, and never condemns one.
 */
export class Pile {
  #suspects: HeldRecord[] = [];
  #suspectBytes = 0;
  #unjudged: HeldRecord[] = [];
  #unjudgedBytes = 0;
  #added = 0;
  #forAllPages: Evidence | undefined;

  constructor(private readonly task: Task) {}

  /** Whether no early look can make room any more. */
  get isFull(): boolean {
    return this.#suspectBytes > MOST_BYTES;
  }

  get records(): HeldRecord[] {
    return this.#suspects.concat(this.#unjudged);
  }

  async add(
    records: readonly HeldRecord[],
    page: { readonly holders: readonly KubeObject[]; readonly bytes?: number | undefined; readonly next: unknown },
  ): Promise<void> {
    const { task } = this;
    this.#unjudged = this.#unjudged.concat(records);
    if (!this.#forAllPages) {
      if (!page.next) return;
      this.#unjudgedBytes += bytesOf(records, page.holders.length, page.bytes);
      this.#added += records.length;
      if (isOneListForAllPages(this.#added)) this.#forAllPages = new Evidence(task.api, true);
      else if (this.#unjudgedBytes <= MOST_BYTES) return;
    }
    const due = settle(task, await assess(task, this.#unjudged, this.#forAllPages)).map(({ record }) => record);
    [this.#suspects, this.#suspectBytes] = [this.#suspects.concat(due), this.#suspectBytes + bytesOf(due)];
    [this.#unjudged, this.#unjudgedBytes] = [[], 0];
  }
}

/** Measuring costs as much as parsing. So where the records keep every holder of a page, its length is taken. */
function bytesOf(records: readonly HeldRecord[], pageItems?: number, pageBytes?: number): number {
  const holders = [...new Set(records.map(({ holder }) => holder))];
  const known = holders.length === pageItems ? pageBytes : undefined;
  return records.length * BYTES_PER_RECORD + (known ?? holders.reduce((sum, holder) => sum + sizeOf(holder), 0));
}
