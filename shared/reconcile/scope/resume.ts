import type { Cursor } from '../../rules/holders.js';

/** How many records a rule has checked in one control plane, and how many of them seem dead. */
export interface BrakeCount {
  readonly checked: number;
  readonly due: number;
}

/** Where a rule goes on whose holders were more than one call had time or memory for, with the count of those before. */
export interface Resume extends BrakeCount {
  readonly from?: Cursor | undefined;
  /** Set while the slices are only counted. */
  readonly returnTo?: Cursor | undefined;
  /** Set once they have been. */
  readonly whole?: BrakeCount | undefined;
}

export const START: Resume = { checked: 0, due: 0 };
