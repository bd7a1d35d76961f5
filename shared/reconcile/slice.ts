import type { Cursor } from '../rules/holders.js';

/** How many records a rule has checked in one control plane, and how many of them seem dead. */
export interface BrakeCount {
  readonly checked: number;
  readonly due: number;
}

/**
 * Where a rule goes on whose holders were more than one call had time or memory for. The count is that of the slices
 * before it. The brake judges the whole, so from the first slice that has something due, the rest is only counted; then
 * the work begins again at that slice.
 */
export interface Slice extends BrakeCount {
  readonly from?: Cursor | undefined;
  /** Set while the slices are only counted. */
  readonly returnTo?: Cursor | undefined;
  /** Set once they have been. */
  readonly whole?: BrakeCount | undefined;
}

export const FIRST_SLICE: Slice = { checked: 0, due: 0 };

/** Stands for the next page where several searches are read, which no cursor can resume. One list takes their place. */
export const START_OVER: Cursor = {};

/** Counts one request's records for the brake, and works out from the count where to continue. */
export class Tally implements BrakeCount {
  checked = 0;
  due = 0;
  /** Where the reading ended, if that was before the last page. */
  stoppedAt: Cursor | undefined;
  #returnTo: Cursor | undefined;

  constructor(private readonly slice: Slice) {
    this.#returnTo = slice.returnTo;
  }

  /** Whether this request has read from the first page to the last. */
  get isUnsliced(): boolean {
    return !this.slice.from && !this.stoppedAt;
  }

  /** Whether these records will be read again, and only then confirmed, released and reported. */
  get isOnlyCounted(): boolean {
    return this.#returnTo !== undefined || this.stoppedAt === START_OVER;
  }

  /** The brake can't judge while later slices are unread. This one is then only counted, and the work returns to it. */
  putOffIfIncomplete(): void {
    if (!this.slice.whole && this.stoppedAt) this.#returnTo ??= this.slice.from ?? {};
  }

  /** The count of all slices together. More may have become due since they were counted. */
  whole(): BrakeCount {
    const [{ whole }, soFar] = [this.slice, this.#soFar()];
    return whole && !this.isUnsliced ? { checked: whole.checked, due: Math.max(whole.due, soFar.due) } : soFar;
  }

  next(): Slice | undefined {
    const [from, returnTo] = [this.stoppedAt, this.#returnTo];
    if (from === START_OVER) return { ...FIRST_SLICE, from: {}, returnTo: {} };
    if (from) return { ...this.#soFar(), from, returnTo, whole: this.slice.whole };
    return returnTo && { ...FIRST_SLICE, from: returnTo, whole: this.#soFar() };
  }

  #soFar(): BrakeCount {
    return { checked: this.slice.checked + this.checked, due: this.slice.due + this.due };
  }
}
