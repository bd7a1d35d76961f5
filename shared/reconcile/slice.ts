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

/** How far one request has read. */
export interface Extent {
  readonly checked: number;
  /** Where the reading ended, if that was before the last page. No cursor can resume searches, so one list starts over. */
  readonly stoppedAt?: Cursor | 'start-over' | undefined;
}
