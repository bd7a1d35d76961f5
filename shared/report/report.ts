import { randomUUID } from 'node:crypto';
import { isTransient } from '../cluster/fault.js';
import type { ObjectRef } from '../cluster/names.js';
import { messageOf } from '../errors.js';
import type { Code } from './codes.js';
import { isTrouble, type Outcome, OUTCOMES } from './outcome.js';
import type { Total } from './total.js';

/** One line of `reclaim explain`. */
export interface CheckResult {
  readonly question: string;
  readonly answer: string;
  readonly passed: boolean;
}

/** What became of one claim, entry, finalizer or total. It names objects and never quotes them. */
export interface Finding {
  /** The same in every run that finds this record, so a dry run's findings can serve as a plan. */
  readonly id?: string;
  readonly cluster: string;
  readonly rule: string;
  /** Which cluster that was: kube-system's UID. A plan is applied nowhere else. */
  readonly clusterId?: string;
  readonly outcome: Outcome;
  readonly code: Code;
  /** It is `planned`, but a run that nobody approved would hold it or wait. */
  readonly needsApproval?: true;
  readonly holder: ObjectRef;
  /** For an entry: its place in the holder as that was read, such as `status.podStatuses[2]`. */
  readonly entry?: string;
  readonly owners?: readonly ObjectRef[];
  readonly reason: string;
  /** The cause is a transient fault. */
  readonly retryable?: true;
  /** It only waits out an earlier run's attempt. */
  readonly resting?: true;
  /** For a finalizer: its name. */
  readonly finalizer?: string;
  /** The quota that the record takes up, where its rule says so. */
  readonly holds?: readonly QuotaHeld[];
  /** For a total. */
  readonly total?: Total;
  /** For `explain`. */
  readonly checks?: readonly CheckResult[];
}

export interface QuotaHeld {
  /** As people call it, such as `ClusterQueue gpu`. */
  readonly quota: string;
  readonly resource: string;
  readonly flavor?: string;
  readonly amount: string;
}

/** Something to say about a cluster or a rule, rather than about one record. */
export interface Remark {
  readonly cluster?: string;
  readonly rule?: string;
  readonly message: string;
  readonly retryable?: true;
}

export type Place = Pick<Remark, 'cluster' | 'rule'>;

export interface BucketUsage {
  readonly cluster: string;
  readonly rule: string;
  readonly namespace?: string | undefined;
  readonly name: string;
  readonly label: string;
  readonly limit: number;
  readonly before: number;
  /** What the released claims held; in a dry run, the planned ones. */
  readonly freed: number;
  /** As read afterwards. Absent in a dry run. */
  readonly after?: number;
}

/** Outcomes that didn't occur are absent. */
export type Counts = { checked: number } & Partial<Record<Outcome, number>>;

export interface Report {
  readonly version: 1;
  readonly runId: string;
  readonly sweepId?: string;
  readonly ok: boolean;
  readonly dryRun: boolean;
  readonly counts: Counts;
  readonly findings: readonly Finding[];
  readonly errors: readonly Remark[];
  readonly warnings?: readonly Remark[];
  /** Presets whose holder a cluster doesn't serve, and projects that aren't Ready. */
  readonly skipped?: readonly Remark[];
  readonly buckets?: readonly BucketUsage[];
  /** Of the ids that a plan or `only` named, those whose records are gone, changed or no longer due. */
  readonly lapsed?: readonly string[];
  /** The run ended with work left: it was interrupted, or ran out of time. */
  readonly unfinished?: true;
  /** How many shards were published instead of sweeping inline. */
  readonly shards?: number;
  /** How many findings a function's reply leaves out. The counts and the logs have them all. */
  readonly truncated?: number;
}

export function countOf({ counts }: Pick<Report, 'counts'>, ...outcomes: Outcome[]): number {
  return outcomes.reduce((sum, outcome) => sum + (counts[outcome] ?? 0), 0);
}

export function remarkOn(place: Place, error: unknown, doing?: string): Remark {
  const message = doing ? `cannot ${doing}: ${messageOf(error)}` : messageOf(error);
  return { ...place, message, ...(isTransient(error) && { retryable: true }) };
}

export interface ReportParts extends Partial<
  Pick<Report, 'runId' | 'findings' | 'errors' | 'warnings' | 'skipped' | 'buckets' | 'lapsed'>
> {
  readonly dryRun: boolean;
  /** Default: those of the findings. */
  readonly counts?: Counts;
  readonly unfinished?: boolean;
}

export function makeReport(parts: ReportParts): Report {
  const {
    runId = randomUUID(),
    dryRun,
    findings = [],
    errors = [],
    warnings,
    skipped,
    buckets,
    lapsed,
    unfinished,
  } = parts;
  const counts = parts.counts ?? countsOf(findings);
  const occurred = OUTCOMES.filter((outcome) => counts[outcome]);
  return {
    version: 1,
    runId,
    ok: errors.length === 0 && !occurred.some(isTrouble),
    dryRun,
    counts: { checked: counts.checked, ...Object.fromEntries(occurred.toReversed().map((o) => [o, counts[o]])) },
    findings: findings.toSorted(inReportOrder),
    errors,
    ...(warnings?.length && { warnings }),
    ...(skipped?.length && { skipped }),
    ...(buckets?.length && { buckets }),
    ...(lapsed && { lapsed }),
    ...(unfinished && { unfinished }),
  };
}

export function withWarnings(report: Report, messages: readonly string[]): Report {
  const added = messages.map((message) => ({ message }));
  return added.length ? { ...report, warnings: [...(report.warnings ?? []), ...added] } : report;
}

export function withError(report: Report, message: string): Report {
  return { ...report, ok: false, errors: [...report.errors, { message }] };
}

/** The report of a run that could not begin. */
export function failedReport(error: unknown): Report {
  return makeReport({ dryRun: true, errors: [remarkOn({}, error)] });
}

export function countsOf(findings: readonly Finding[]): Counts {
  const counts: Counts = { checked: findings.length };
  for (const { outcome } of findings) counts[outcome] = (counts[outcome] ?? 0) + 1;
  return counts;
}

/** Trouble comes first, so that it is still there when a reply cuts the list. */
export function inReportOrder(a: Finding, b: Finding): number {
  const order = (x = '', y = ''): number => (x < y ? -1 : Number(x > y));
  return (
    OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome) ||
    order(a.cluster, b.cluster) ||
    order(a.rule, b.rule) ||
    order(a.holder.namespace, b.holder.namespace) ||
    order(a.holder.name, b.holder.name)
  );
}
