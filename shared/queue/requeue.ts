import type { Requeue } from '../reconcile/result.js';
import { hasVerdict } from '../report/coverage.js';
import type { ScanReport } from '../report/problem.js';
import type { Remark } from '../report/report.js';

/** The one switch for all requeueing: for which causes each sort of work is done again. */
const AGAIN_FOR = {
  // A total that is resting has a recheck already.
  event: ['fault', 'stopped', 'no-verdict', 'waiting'],
  recheck: ['fault', 'stopped', 'no-verdict', 'waiting', 'resting'],
  // With no queue only the sender can try again, and what has to wait is left to the sweep.
  unqueued: ['fault', 'stopped'],
  // Anything else is for the next sweep.
  sweep: ['fault'],
} satisfies Record<string, Requeue[]>;

export function comesAgain(work: keyof typeof AGAIN_FOR, { requeue }: { requeue?: Requeue | undefined }): boolean {
  return AGAIN_FOR[work].some((cause) => cause === requeue);
}

/** A kind that can't be read is what a scan is there to find, so only a scan with no verdict comes again. */
export function scanComesAgain(report: ScanReport): boolean {
  return !hasVerdict(report) && report.errors.some(({ retryable }) => retryable);
}

/**
 * Whether a transient fault, or the deadline, hid a server's projects. A rule's error costs one control plane its turn,
 * but this one would cost the whole fleet.
 */
export function missedProjects(errors: readonly Remark[], deadline: AbortSignal): boolean {
  return errors.some(({ cluster, rule, retryable }) => cluster && !rule && (retryable ?? deadline.aborted));
}
