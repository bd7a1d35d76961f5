import type { Requeue } from '../reconcile/result.js';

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
