import type { Cursor } from '../rules/holders.js';

/** How many records a rule has checked in one control plane, and how many of them seem dead. */
export interface Weight {
  readonly checked: number;
  readonly due: number;
}

/**
 * Where a rule goes on whose holders were more than one call had time or memory for. The weight is that of the slices
 * before it. The brake judges the whole, so from the first slice that has something due, the rest is only weighed; then
 * the work begins again at that slice.
 */
export interface Slice extends Weight {
  readonly from?: Cursor | undefined;
  /** Set while the slices are only weighed. */
  readonly returnTo?: Cursor | undefined;
  /** Set once they have been. */
  readonly whole?: Weight | undefined;
}

export const FIRST_SLICE: Slice = { checked: 0, due: 0 };

/** Stands for the next page where several searches are read, which no cursor can resume. One list takes their place. */
export const START_OVER: Cursor = {};

/** `next` is where the reading ended. `putOff` says that records were due before the whole weight was known. */
export function sliceAfter(slice: Slice, own: Weight, next: Cursor | undefined, putOff: boolean): Slice | undefined {
  if (next === START_OVER) return { ...FIRST_SLICE, from: {}, returnTo: {} };
  const weight = { checked: slice.checked + own.checked, due: slice.due + own.due };
  const returnTo = slice.returnTo ?? (putOff ? (slice.from ?? {}) : undefined);
  if (next) return { ...weight, from: next, returnTo, whole: slice.whole };
  return returnTo && { ...FIRST_SLICE, from: returnTo, whole: weight };
}
