import type { ObjectRef } from '../cluster/names.js';
import type { Remark } from '../report/report.js';

/** `idle` is held for no work, as by a claim that no pod mounts. `stale` has outlived its owner. */
export type HolderState = 'in-use' | 'idle' | 'terminating' | 'stale';

/** A volume claim that no pod mounts, a pod that no node takes or that has ended, a device claim of no pod. */
export type Idleness = 'unmounted' | 'unschedulable' | 'finished' | 'unreserved';

/** An object that takes up some of a quota. */
export interface QuotaHolder {
  readonly object: ObjectRef;
  readonly amount: string;
  readonly state: HolderState;
  /** Its topmost owner that could be told, such as a pod's Deployment. */
  readonly owner?: ObjectRef & { readonly gone?: true };
  /** Why it is idle. */
  readonly reason?: Idleness;
}

/** A holder, apart from what it holds. */
export type Holding = Omit<QuotaHolder, 'amount'>;

/** One limit of a quota. The figures are Kubernetes quantities. */
export interface QuotaResource {
  readonly name: string;
  /** For Kueue, which limits a resource once for each kind of node. */
  readonly flavor?: string;
  /** Absent where the limit lies in an object that can't be read. */
  readonly hard?: string;
  /** What the quota says is used. Absent until its controller has counted. */
  readonly reported?: string;
  /** The recount. Where there is none, `unknown` says why. */
  readonly actual?: string;
  readonly unknown?: string;
  /** Largest first. */
  readonly holders: readonly QuotaHolder[];
}

export interface Quota {
  readonly cluster: string;
  readonly object: ObjectRef;
  /** What it is for, where its name doesn't say. */
  readonly label?: string;
  readonly resources: readonly QuotaResource[];
}

/** One way to get quota back. */
export interface QuotaAdvice {
  readonly cluster: string;
  readonly quota: ObjectRef;
  readonly resource: string;
  readonly amount: string;
  /** What to do, as a sentence that leads to the command. */
  readonly action: string;
  readonly command: string;
}

export interface QuotaReport {
  readonly version: 1;
  /** Nothing failed. What the identity may not read is no failure. */
  readonly ok: boolean;
  readonly errors: readonly Remark[];
  /** The kinds of quota that the identity may not read. */
  readonly warnings?: readonly Remark[];
  readonly quotas: readonly Quota[];
  /** What would free the most comes first. */
  readonly advice: readonly QuotaAdvice[];
}
