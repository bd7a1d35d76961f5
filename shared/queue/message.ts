import { failedReport, type Report, withError } from '../report/report.js';
import { ConfigError } from '../errors.js';
import { decodeBytes } from '../events/decode.js';
import type { Delivery } from '../events/envelope.js';
import { route } from '../events/route.js';
import { consume } from './consume.js';
import { handOver, type Invocation, type Reply } from './invocation.js';

/** Takes one Pub/Sub push, in any of the formats that events come in. 200 acknowledges it, and 503 asks for it again. */
export async function handleMessage(invocation: Invocation, delivery: Delivery): Promise<Reply> {
  const { events, own, problems } = decodeBytes(delivery.data);
  try {
    if (own) return await consume(invocation, own, delivery);
    const { scopes, problems: unrouted } = route(invocation.runtime, events, delivery.attributes.cluster);
    const reconcile = (): Promise<Reply> => consume(invocation, { version: 1, type: 'event', scopes }, delivery);
    const [problem] = [...problems, ...unrouted];
    if (problem === undefined) return await reconcile();
    // The readable part of a batch still counts. If it is to come again, it is dead-lettered then.
    const partial = scopes.length ? await reconcile() : undefined;
    return partial?.status === 503 ? partial : await deadLetter(invocation, delivery, problem, partial?.report);
  } catch (error) {
    // It names a cluster or a rule that the config doesn't have, or no longer has.
    if (error instanceof ConfigError) return deadLetter(invocation, delivery, error.message);
    throw error;
  }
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
  const report = partial ? withError(partial, message) : failedReport(message);
  const { pubsub } = invocation.runtime.config;
  if (!pubsub) return { status: 200, report };
  // Pub/Sub refuses a message that has neither data nor attributes.
  const isEmpty = data.length === 0 && Object.keys(attributes).length === 0;
  const letter = { data, attributes: isEmpty ? { empty: 'true' } : attributes };
  return handOver(invocation, { report }, invocation.runtime.bus.publish(pubsub.deadLetter, letter));
}
