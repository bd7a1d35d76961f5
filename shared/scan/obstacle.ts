import type { ObjectRef } from '../cluster/names.js';
import type { Account, Operator, Particulars } from '../report/problem.js';
import type { ProblemSeverity } from '../report/severity.js';
import type { Cure } from './cures/cure.js';

/** A node in the graph of what waits for what. The problems of a report, their order and their causes follow from it. */
export type Obstacle = Account & {
  readonly object: ObjectRef;
  readonly waitsFor: Obstacle[];
  /** It makes the API server refuse writes to what waits for it, a cure's writes too. */
  readonly refuses?: boolean;
} & (Diagnosed | { readonly problem?: undefined });

/** What an obstacle has if it is a problem in itself, and doesn't matter only because something waits for it. */
export interface Diagnosed {
  readonly problem: Particulars;
  /** Tells the problem from others of its type on the same object. */
  readonly detail?: string | undefined;
  /** When the condition began, on the server's clock. */
  readonly since: number;
  /** It is a problem however briefly it has lasted. */
  readonly isOverdue?: boolean | undefined;
  /** Default: `warning`. Whatever blocks another object is `critical`. */
  readonly severity?: ProblemSeverity | undefined;
  /** It lies outside the scanned namespace, and harms it all the same. */
  readonly reachesNamespace?: boolean | undefined;
  readonly operator?: Operator | undefined;
  readonly atStake?: ObjectRef | undefined;
  readonly cure?: Cure | undefined;
}

/** These obstacles, and all that they wait for. */
export function reachedFrom(obstacles: Iterable<Obstacle>): Set<Obstacle> {
  // A Set visits what is added on the way, and each member once, which also ends a cycle of owners.
  const reached = new Set(obstacles);
  for (const { waitsFor } of reached) for (const next of waitsFor) reached.add(next);
  return reached;
}
