import { type HintedScope, type Recheck, scopesOf } from '../events/messages.js';
import { mergeScopes } from '../events/route.js';
import { formatDuration } from '../format/duration.js';
import { LIMITS } from '../limits.js';
import { plural } from '../wording.js';
import { handOver, type Invocation, queueOf, type Reply } from './invocation.js';
import { type Batch, inBatch } from './merge.js';
import { comesAgain } from './requeue.js';
import { runFor } from './run.js';

/** After this long, a record that is still waiting is left to the sweep. */
const RECHECK_FOR_MS = 15 * 60_000;

/**
 * Events that are merged share one run, one reply and, if that is to be requeued, one recheck. Refusing them instead would
 * slow the whole subscription.
 */
export function handleEvent(invocation: Invocation, scopes: readonly HintedScope[]): Promise<Reply> {
  return inBatch({ invocation, trigger: 'event', scopes }, async (batch) => {
    const reply = await reconcileBatch(batch);
    if (!comesAgain('event', reply)) return reply;
    const queues = batch.queues.flatMap((queue) => queueOf({ ...invocation, queue }) ?? []);
    const since = new Date(Math.max(...batch.heardAt)).toISOString();
    // A run with no verdict may not have got as far as telling the memory of the deletions.
    const isNews = reply.requeue !== 'waiting' || undefined;
    const rechecks = inMessages(batch.scopes).flatMap((scopes) =>
      queues.map((queue) => queue.add({ version: 1, type: 'recheck', scopes, since, isNews })),
    );
    return handOver(invocation, reply, Promise.all(rechecks));
  });
}

/** To look again later, it answers 503, and the queue redelivers after its backoff. It adds no message, so it can't loop. */
export async function handleRecheck(
  invocation: Invocation,
  recheck: Recheck,
  publishTime: string | undefined,
): Promise<Reply> {
  const { runtime, log } = invocation;
  const { scopes, since } = recheck;
  const reply = await inBatch({ invocation, trigger: 'recheck', scopes: scopesOf(recheck) }, reconcileBatch);
  if (!comesAgain('recheck', reply)) return reply;
  const isExpired = [since, publishTime].some((time = '') => runtime.clock.now() - Date.parse(time) >= RECHECK_FOR_MS);
  if (!isExpired) return { ...reply, status: 503 };

  for (const { cluster, hints } of mergeScopes(scopes)) {
    const [{ kind, resource = '', namespace, name } = {}, ...others] = hints;
    const subject = `${kind ?? resource} ${[namespace, name].filter(Boolean).join('/')}`;
    const more = others.length ? `, with ${plural(others.length, 'other')},` : '';
    const why = `not all that was rechecked with it is settled after ${formatDuration(RECHECK_FOR_MS)}`;
    log('NOTICE', `the change to ${subject}${more} is left to a sweep: ${why}`, { event: 'watch', cluster });
  }
  return reply;
}

async function reconcileBatch({ invocation, trigger, scopes, heardAt }: Batch): Promise<Reply> {
  const narrowed = scopes.map((scope) => ({ ...invocation.within, ...scope }));
  const { report, requeue } = await runFor(invocation, trigger, narrowed, { heardAt });
  return { status: 200, report, requeue };
}

/** One for each control plane, or more if it has more hints than a message may. */
function inMessages(scopes: readonly HintedScope[]): HintedScope[][] {
  const most = LIMITS.eventsPerBatch;
  return scopes.flatMap(({ cluster, hints }) =>
    Array.from({ length: Math.ceil(hints.length / most) }, (_, n) => [
      { cluster, hints: hints.slice(n * most, (n + 1) * most) },
    ]),
  );
}
