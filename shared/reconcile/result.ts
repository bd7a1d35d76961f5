import { OUTCOMES } from '../report/outcome.js';
import type { Counts, Finding, Remark } from '../report/report.js';
import type { Resume } from './scope/resume.js';

/** What has been found so far. It names objects and holds none. */
export interface Found {
  readonly counts: Counts;
  readonly findings: Finding[];
  readonly errors: Remark[];
  readonly warnings: Remark[];
  readonly skipped: Remark[];
}

/**
 * Why the same request may end otherwise later, the most pressing cause first: a transient fault, a run that was stopped,
 * a record that could not be judged or written, one that waits, and one that only waits out an earlier run's attempt.
 */
export type Requeue = 'fault' | 'stopped' | 'no-verdict' | 'waiting' | 'resting';

/** What came of one request, or of several together. */
export interface Result extends Found {
  /** Why to ask again, if there is cause. */
  readonly requeue: Requeue | undefined;
  /** Where to continue, if there are holders left. */
  readonly next: Resume | undefined;
}

export function nothingFound(): Found {
  return { counts: { checked: 0 }, findings: [], errors: [], warnings: [], skipped: [] };
}

export function resultOf(parts: readonly Partial<Result>[], signal: AbortSignal): Result {
  const found = {
    counts: parts.reduce((total, { counts }) => addCounts(total, counts), { checked: 0 }),
    findings: parts.flatMap(({ findings = [] }) => findings),
    errors: parts.flatMap(({ errors = [] }) => errors),
    warnings: parts.flatMap(({ warnings = [] }) => warnings),
    skipped: parts.flatMap(({ skipped = [] }) => skipped),
  };
  return { ...found, requeue: requeueOf(found, signal), next: parts.findLast(({ next }) => next)?.next };
}

/** Changes `total`, and returns it. */
export function addCounts(total: Counts, part: Counts | undefined, times: 1 | -1 = 1): Counts {
  for (const key of ['checked', ...OUTCOMES] as const)
    if (part?.[key]) total[key] = (total[key] ?? 0) + times * part[key];
  return total;
}

function requeueOf({ counts, findings, errors, skipped }: Found, signal: AbortSignal): Requeue | undefined {
  const isTransient = ({ retryable }: Finding | Remark): boolean => retryable === true;
  if (findings.some(isTransient) || errors.some(isTransient)) return 'fault';
  if (signal.aborted) return 'stopped';
  if (counts.unknown || counts.failed || errors.length || skipped.some(isTransient)) return 'no-verdict';
  if (!counts.waiting) return undefined;
  return findings.some(({ outcome, resting }) => outcome === 'waiting' && !resting) ? 'waiting' : 'resting';
}
