import { encode, type OwnMessage } from '../events/messages.js';
import type { Runtime } from '../reconcile/runtime.js';

/** Holds messages until `consume` has answered 200 for each. After a 503 it delivers again, with a backoff. */
export interface Queue {
  /** Resolves once the message is in the queue's care. */
  add(message: OwnMessage): Promise<void>;
}

/** The queue between processes, if the config has one. Its push subscriptions deliver, and their backoff is the timer. */
export function pubsubQueue({ config: { pubsub }, bus }: Runtime): Queue | undefined {
  if (!pubsub) return undefined;
  const topics: Record<string, string | undefined> = { event: pubsub.events, recheck: pubsub.recheck };
  return { add: (message) => bus.publish(topics[message.type] ?? pubsub.shards, encode(message)) };
}
