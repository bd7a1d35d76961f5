import { type Brake, brakeReason } from '../reconcile/brake.js';
import { countOf, metTransientFault, type Report, type SliceEnd } from '../report/report.js';
import type { Slice } from '../reconcile/scope.js';
import type { Delivery } from '../events/envelope.js';
import { encode, type Resume, type Shard } from '../events/messages.js';
import { handOver } from './hand-over.js';
import type { Invocation, Reply } from './invocation.js';
import { runLogged } from './logged.js';

const FORCE_IGNORED = "a shard's force was ignored, as the config has no pubsub.shardsSubscription to vouch for it";

/** Of a call's time. The rest is for releasing what has been read. */
const SHARE_FOR_READING = 0.6;

const START: Resume = { checked: 0, due: 0, held: false };

/** Sweeps one rule in one control plane. What doesn't fit in the call's time, it publishes as a further shard. */
export async function handleShard(invocation: Invocation, shard: Shard, { subscription }: Delivery): Promise<Reply> {
  const { config } = invocation.runtime;
  const { pubsub } = config;
  const { sweepId, cluster, rule, namespace, name, apply } = shard;
  // Whoever may publish events could otherwise lift the brake by writing a shard: with `force`, or with made-up weights.
  const vouching = pubsub?.shardsSubscription;
  const isUnvouched = shard.force === true && !vouching;
  const force = shard.force === true && !isUnvouched && vouching === subscription;
  const warnings = isUnvouched ? [FORCE_IGNORED] : [];
  const { resume: told = START } = shard;
  const resume =
    !vouching || vouching === subscription ? told : { ...START, from: told.from, checked: told.due, due: told.due };

  const scope = { cluster, rules: [rule], namespace, name, slice: pubsub && sliceOf(invocation, resume) };
  const { slice: end, ...report } = await runLogged(invocation, 'shard', [scope], { sweepId, apply, force, warnings });

  const brake = config.rules.find(({ name }) => name === rule)?.brake;
  const next = invocation.signal.aborted
    ? afterStop(resume, report, end)
    : brake && afterSlice(resume, report, end, brake);
  if (pubsub && next) return handOver(invocation, report, pubsub.shards, encode({ ...shard, force, resume: next }));
  return { status: metTransientFault(report) ? 503 : 200, report };
}

function sliceOf(
  { runtime: { clock }, deadline = Infinity }: Invocation,
  { from, checked, due, whole }: Resume,
): Slice {
  const readUntil = clock.now() + (deadline - clock.now()) * SHARE_FOR_READING;
  return { readUntil, from, earlier: { checked, due }, whole };
}

/** A slice that ran out of time is done again while that gets anywhere. After that, the slices behind it get their turn. */
function afterStop(resume: Resume, report: Report, end: SliceEnd | undefined): Resume | undefined {
  const done = countOf(report, 'released', 'corrected');
  if (done === 0) return end?.next && { ...resume, from: end.next, checked: end.checked, due: end.due };
  // A continue token reads on in the list's first snapshot, and so meets the released records again. A new list doesn't.
  return resume.from?.token ? resume : { ...resume, checked: resume.checked + done, due: resume.due + done };
}

/** If the brake held an early slice that the whole list outweighs, all are gone through once more, with that weight. */
function afterSlice(resume: Resume, report: Report, end: SliceEnd | undefined, brake: Brake): Resume | undefined {
  if (!end) return undefined;
  const { next, ...weight } = end;
  if (next) {
    const held = resume.held || (countOf(report, 'held') > 0 && brakeReason(brake, weight) !== undefined);
    return { ...resume, ...weight, from: next, held };
  }
  return resume.held && !resume.whole && !brakeReason(brake, weight) ? { ...START, whole: weight } : undefined;
}
