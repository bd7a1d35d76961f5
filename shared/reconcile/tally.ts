import type { Counts, Finding } from '../report/report.js';
import { addCounts, type Found, type Result } from './result.js';
import { type BrakeCount, type Extent, FIRST_SLICE, type Slice } from './slice.js';

/** Counts one request's records for the brake, and works out from the count where to continue. */
export class Tally {
  #extent: Extent = { checked: 0 };
  /** Set once the brake has been reached. */
  #due: number | undefined;
  #returnTo: Slice['returnTo'];

  constructor(
    private readonly found: Found,
    private readonly progress: Counts,
    private readonly slice = FIRST_SLICE,
  ) {
    this.#returnTo = slice.returnTo;
  }

  get isCutShort(): boolean {
    return this.#extent.stoppedAt !== undefined;
  }

  /** Whether these records will be read again, and only then confirmed, released and reported. */
  get isOnlyCounted(): boolean {
    return this.#returnTo !== undefined || this.#extent.stoppedAt === 'start-over';
  }

  begin(extent: Extent): void {
    this.#extent = extent;
  }

  /**
   * Counts what has reached the brake. That can't judge while later slices are unread, so unless it `isLifted`, this slice
   * is then only counted, and the work returns to it.
   */
  add(due: number, isLifted: boolean): void {
    this.#due = due + this.#countOf(isWaiting);
    if (!isLifted && !this.slice.whole && this.isCutShort) this.#returnTo ??= this.slice.from ?? {};
  }

  /** The count of all slices together. More may have become due since they were counted. */
  whole(): BrakeCount {
    const [{ from, whole }, soFar] = [this.slice, this.#soFar()];
    return whole && (from ?? this.isCutShort) ? { checked: whole.checked, due: Math.max(whole.due, soFar.due) } : soFar;
  }

  /** What to report of this slice, and where to continue. */
  end(isComplete: boolean): Partial<Result> {
    if (!this.isOnlyCounted) return { ...this.found, next: this.#next() };
    addCounts(this.progress, this.found.counts, -1);
    // After an error the count is incomplete, so nothing goes on to be released by it.
    return { errors: this.found.errors, next: isComplete ? this.#next() : undefined };
  }

  #next(): Slice | undefined {
    const [from, returnTo] = [this.#extent.stoppedAt, this.#returnTo];
    if (from === 'start-over') return { ...FIRST_SLICE, from: {}, returnTo: {} };
    if (from) return { ...this.#soFar(), from, returnTo, whole: this.slice.whole };
    return returnTo && { ...FIRST_SLICE, from: returnTo, whole: this.#soFar() };
  }

  #soFar(): BrakeCount {
    // What a passing fault hid may be due at the next reading.
    const hidden = this.isOnlyCounted ? this.#countOf(({ retryable }) => retryable) : 0;
    const due = (this.#due ?? this.#countOf(isWaiting)) + hidden;
    return { checked: this.slice.checked + this.#extent.checked, due: this.slice.due + due };
  }

  #countOf(test: (finding: Finding) => unknown): number {
    return this.found.findings.filter(test).length;
  }
}

/** What waits in the memory will be due soon, so the brake counts it now. */
function isWaiting({ code }: Finding): boolean {
  return code === 'absence-unconfirmed';
}
