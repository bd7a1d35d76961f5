import { failedReport, type Report } from '../report/report.js';
import { ConfigError } from '../errors.js';
import { decodeBytes } from '../events/decode.js';
import type { Delivery } from '../events/envelope.js';
import { encode, type HintedScope } from '../events/messages.js';
import { mergeScopes, route } from '../events/route.js';
import { RECHECK_FOR_MS, reconcileEvent } from './event.js';
import { handOver, withError } from './hand-over.js';
import type { Invocation, Reply } from './invocation.js';
import { handleShard } from './shard.js';

/** Reconciles one Pub/Sub message. 200 acknowledges it, and 503 asks for it again. */
export async function handleMessage(invocation: Invocation, delivery: Delivery): Promise<Reply> {
  const { events, own, problems } = decodeBytes(delivery.data);
  try {
    if (own?.type === 'shard') return await handleShard(invocation, own, delivery);
    if (own?.type === 'recheck') return await handleRecheck(invocation, own.scopes, [own.since, delivery.publishTime]);

    const routed = own
      ? { scopes: mergeScopes(own.scopes), problems: [] }
      : route(invocation.runtime, events, delivery.attributes.cluster);
    const [problem] = [...problems, ...routed.problems];
    if (problem === undefined) return await handleEvent(invocation, routed.scopes);
    // The readable part of a batch still counts. If it is to come again, it is dead-lettered then.
    const partial = routed.scopes.length ? await handleEvent(invocation, routed.scopes) : undefined;
    return partial?.status === 503 ? partial : await deadLetter(invocation, delivery, problem, partial?.report);
  } catch (error) {
    // It names a cluster or a rule that the config doesn't have, or no longer has.
    if (error instanceof ConfigError) return deadLetter(invocation, delivery, error.message);
    throw error;
  }
}

/** Refusing an event would slow the whole subscription, so what must be tried again is handed to `recheck`. */
async function handleEvent(invocation: Invocation, scopes: readonly HintedScope[]): Promise<Reply> {
  const { config, clock } = invocation.runtime;
  const { report, again } = await reconcileEvent(invocation, 'event', scopes);
  if (!config.pubsub || again.length === 0) return { status: 200, report };
  const since = new Date(clock.now()).toISOString();
  return handOver(
    invocation,
    report,
    config.pubsub.recheck,
    encode({ version: 1, type: 'recheck', scopes: again, since }),
  );
}

/** To look again later, it answers 503, and Pub/Sub redelivers after its backoff. It publishes nothing, so it can't loop. */
async function handleRecheck(
  invocation: Invocation,
  scopes: readonly HintedScope[],
  times: readonly (string | undefined)[],
): Promise<Reply> {
  const { report, again } = await reconcileEvent(invocation, 'recheck', mergeScopes(scopes));
  const expired = times.some((time) => invocation.runtime.clock.now() - Date.parse(time ?? '') >= RECHECK_FOR_MS);
  return { status: again.length && !expired ? 503 : 200, report };
}

/** Keeps an unreadable message as it came, for a person to look at. */
async function deadLetter(
  invocation: Invocation,
  { data, attributes, messageId }: Delivery,
  reason: string,
  partial?: Report,
): Promise<Reply> {
  const message = `unreadable message: ${reason}`;
  invocation.log('WARNING', message, { event: 'dead-letter', reason, messageId });
  const report = withError(partial ?? { ...failedReport(message), errors: [] }, message);
  const { pubsub } = invocation.runtime.config;
  if (!pubsub) return { status: 200, report };
  // Pub/Sub refuses a message that has neither data nor attributes.
  const isEmpty = data.length === 0 && Object.keys(attributes).length === 0;
  return handOver(invocation, report, pubsub.deadLetter, {
    data,
    attributes: isEmpty ? { empty: 'true' } : attributes,
  });
}
