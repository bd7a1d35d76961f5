import type { Shard } from '../events/messages.js';
import { type Resume, START } from '../reconcile/scope/resume.js';
import { countOf } from '../report/report.js';
import { handOver, type Invocation, queueOf, type Reply } from './invocation.js';
import { comesAgain } from './requeue.js';
import { runFor } from './run.js';

const UNVOUCHED =
  'this shard did not come by pubsub.shardsSubscription, so its force is ignored, and the brake holds any slice of it with more than brake.count records due';

/** Of a call's time. The rest is for releasing what has been read. */
const SHARE_FOR_READING = 0.6;

/** Sweeps one rule in one control plane. What doesn't fit in the call's time, it adds to the queue as a further shard. */
export async function handleShard(invocation: Invocation, shard: Shard, subscription?: string): Promise<Reply> {
  const { runtime, signal, deadline = Infinity } = invocation;
  const { sweepId, cluster, rule, namespace, name, apply } = shard;
  const queue = queueOf(invocation);
  // Whoever may publish events could otherwise lift the brake by writing a shard: with `force`, or with made-up counts.
  const isVouched = subscription !== undefined && subscription === runtime.config.pubsub?.shardsSubscription;
  const force = isVouched && shard.force === true;
  const resume: Resume = isVouched ? (shard.resume ?? START) : { ...START, from: shard.resume?.from, whole: START };
  const warnings = !isVouched && (shard.force === true || resume.from) ? [UNVOUCHED] : [];

  const now = runtime.clock.now();
  const timed = queue && { resume, readUntil: now + (deadline - now) * SHARE_FOR_READING };
  const scope = { cluster, rules: [rule], namespace, name, ...timed };
  const { report, requeue, next } = await runFor(invocation, 'shard', [scope], { sweepId, apply, force, warnings });

  // If time ran out and something was released, this slice is repeated. Otherwise the next one gets its turn.
  const again = signal.aborted && countOf(report, 'released', 'corrected') ? resume : next;
  if (!queue || !again) return { status: comesAgain('sweep', { requeue }) ? 503 : 200, report };
  return handOver(invocation, { report }, queue.add({ ...shard, force, resume: again }));
}
