import type { Cursor } from '../rules/holders.js';
import type { Transition } from '../rules/interest.js';
import type { Weight } from './brake.js';

/** That something happened to an object. It says where to look, and is never believed. */
export interface Hint {
  readonly transition: Transition;
  readonly group: string;
  /** An audit log gives the plural `resource`, a watch the `kind`. */
  readonly resource?: string | undefined;
  readonly kind?: string | undefined;
  readonly namespace?: string | undefined;
  /** Absent when a whole collection was deleted. */
  readonly name?: string | undefined;
  /** In a run that serves several events: which of them brought it. */
  readonly event?: number | undefined;
}

/** For one rule in one control plane, whose holders may be more than a run has time to read. */
export interface Slice {
  /** On the local clock. After this no page is read, which leaves time to act on the earlier ones. */
  readonly readUntil: number;
  /** Where the slice before it ended. */
  readonly from?: Cursor | undefined;
  /** What the brake has weighed in the slices before it. */
  readonly earlier: Weight;
  /** What all slices weighed together, if they have been gone through once before. */
  readonly whole?: Weight | undefined;
}

/** What to reconcile. An event, a shard, a gcloud call and the command line differ in nothing else. */
export interface Scope {
  /** A control plane's name, or a glob. Default: all. */
  readonly cluster?: string | undefined;
  /** Only the control planes of this configured cluster, for a loop that has one to itself. */
  readonly server?: string | undefined;
  /** Default: all. */
  readonly rules?: readonly string[] | undefined;
  /** Only holders in this namespace. */
  readonly namespace?: string | undefined;
  /** Only holders of this name. */
  readonly name?: string | undefined;
  /** Only the records whose findings have these ids. */
  readonly only?: readonly string[] | undefined;
  /** Only records that these may have affected. */
  readonly hints?: readonly Hint[] | undefined;
  /** With `hints`: only records that have no other owners. */
  readonly exclusive?: boolean | undefined;
  readonly slice?: Slice | undefined;
}
