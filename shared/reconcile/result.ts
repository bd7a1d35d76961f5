import type { ObjectRef } from '../cluster/names.js';
import { type Outcome, OUTCOMES } from '../report/outcome.js';
import type { Counts, Finding, Remark } from '../report/report.js';
import type { Slice } from './slice.js';

/** What came of one request, or of several together. It names objects and holds none. */
export interface Result {
  readonly counts: Counts;
  readonly findings: Finding[];
  readonly errors: Remark[];
  readonly warnings: Remark[];
  readonly skipped: Remark[];
  /** The owners of records that had to go for a departing object, and are still there. */
  readonly stillNamed: { readonly owner: ObjectRef; readonly outcome: Outcome }[];
  /** The rules that may hold more such records than they could read. */
  readonly unfinishedRules: string[];
  /** Where to continue, if there are holders left. */
  next?: Slice | undefined;
}

export function emptyResult(): Result {
  return {
    counts: { checked: 0 },
    findings: [],
    errors: [],
    warnings: [],
    skipped: [],
    stillNamed: [],
    unfinishedRules: [],
  };
}

/** Takes back from a total the records that will be counted again. */
export function uncount(total: Counts, part: Counts): void {
  for (const key of ['checked', ...OUTCOMES] as const) if (part[key]) total[key] = (total[key] ?? 0) - part[key];
}

export function together(results: readonly Result[]): Result {
  const counts: Counts = { checked: 0 };
  for (const result of results)
    for (const key of ['checked', ...OUTCOMES] as const) counts[key] = (counts[key] ?? 0) + (result.counts[key] ?? 0);
  return {
    counts,
    findings: results.flatMap(({ findings }) => findings),
    errors: results.flatMap(({ errors }) => errors),
    warnings: results.flatMap(({ warnings }) => warnings),
    skipped: results.flatMap(({ skipped }) => skipped),
    stillNamed: results.flatMap(({ stillNamed }) => stillNamed),
    unfinishedRules: results.flatMap(({ unfinishedRules }) => unfinishedRules),
    next: results.findLast(({ next }) => next)?.next,
  };
}
