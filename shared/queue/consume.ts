import type { Delivery } from '../events/envelope.js';
import { type OwnMessage, scopesOf } from '../events/messages.js';
import { handleEvent, handleRecheck } from './event.js';
import type { Invocation, Reply } from './invocation.js';
import { handleShard } from './shard.js';

/** Reconciles one message of either queue. 200 acknowledges it, and 503 asks for it again. */
export function consume(
  invocation: Invocation,
  message: OwnMessage,
  { subscription, publishTime }: Partial<Delivery> = {},
): Promise<Reply> {
  switch (message.type) {
    case 'event':
      return handleEvent(invocation, scopesOf(message, publishTime));
    case 'recheck':
      return handleRecheck(invocation, message, publishTime);
    case 'shard':
      return handleShard(invocation, message, subscription);
    case 'scan':
      // Loaded on demand, so that an event's cold start doesn't pay for it.
      return import('./scan.js').then(({ handleScan }) => handleScan(invocation, message.cluster));
  }
}
