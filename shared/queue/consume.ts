import type { Delivery } from '../events/envelope.js';
import type { HintedScope, OwnMessage } from '../events/messages.js';
import { mergeScopes } from '../events/route.js';
import { formatDuration } from '../format/duration.js';
import { reconcileEvent } from './event.js';
import { handOver, type Invocation, queueOf, type Reply } from './invocation.js';
import { handleShard } from './shard.js';

/** After this long, a record that is still waiting is left to the sweep. */
const RECHECK_FOR_MS = 15 * 60_000;

/** Reconciles one message of either queue. 200 acknowledges it, and 503 asks for it again. */
export function consume(
  invocation: Invocation,
  message: OwnMessage,
  { subscription, publishTime }: Partial<Delivery> = {},
): Promise<Reply> {
  switch (message.type) {
    case 'event':
      return handleEvent(invocation, mergeScopes(message.scopes));
    case 'recheck':
      return handleRecheck(invocation, message, publishTime);
    case 'shard':
      return handleShard(invocation, message, subscription);
    case 'scan':
      // Loaded on demand, so that an event's cold start doesn't pay for it.
      return import('./scan.js').then(({ handleScan }) => handleScan(invocation, message.cluster));
  }
}

/** Refusing an event would slow the whole subscription, so what must be tried again is handed to `recheck`. */
async function handleEvent(invocation: Invocation, scopes: readonly HintedScope[]): Promise<Reply> {
  const { report, again } = await reconcileEvent(invocation, 'event', scopes);
  const queue = queueOf(invocation);
  if (!queue || again.length === 0) return { status: 200, report };
  const since = new Date(invocation.runtime.clock.now()).toISOString();
  // A run that met a fault, or a kind that isn't served, may not have got as far as telling the memory of the deletion.
  const isNews = !report.ok || report.skipped?.some(({ retryable }) => retryable) || undefined;
  return handOver(invocation, report, queue.add({ version: 1, type: 'recheck', scopes: again, since, isNews }));
}

/** To look again later, it answers 503, and the queue redelivers after its backoff. It adds no message, so it can't loop. */
async function handleRecheck(
  invocation: Invocation,
  { scopes, since, isNews }: Extract<OwnMessage, { type: 'recheck' }>,
  publishTime: string | undefined,
): Promise<Reply> {
  const { runtime, log } = invocation;
  const ageOf = (time = ''): number => runtime.clock.now() - Date.parse(time);
  const newsAgeMs = isNews ? Math.max(0, ageOf(since)) : Infinity;
  const { report, again } = await reconcileEvent(invocation, 'recheck', mergeScopes(scopes), newsAgeMs);
  const isExpired = [since, publishTime].some((time) => ageOf(time) >= RECHECK_FOR_MS);
  for (const { cluster, hints } of isExpired ? again : []) {
    const [hint] = hints;
    const subject = `${hint?.kind ?? hint?.resource ?? ''} ${[hint?.namespace, hint?.name].filter(Boolean).join('/')}`;
    const why = `it is not settled after ${formatDuration(RECHECK_FOR_MS)}`;
    log('NOTICE', `the change to ${subject} is left to a sweep: ${why}`, { event: 'watch', cluster });
  }
  return { status: again.length && !isExpired ? 503 : 200, report };
}
