import type { HintedScope } from '../events/messages.js';
import { handleEvent } from './event.js';
import { type Invocation, queueOf } from './invocation.js';
import { comesAgain } from './requeue.js';

/**
 * Sends each hint on as an event: to the queue, or without one straight to the engine. All go at once, so that those
 * which lead to the same records can share a run. Returns how many there were, and throws if any should be sent again.
 */
export async function forward(invocation: Invocation, scopes: readonly HintedScope[]): Promise<number> {
  const queue = queueOf(invocation);
  const send = async (event: HintedScope): Promise<void> => {
    if (queue) return queue.add({ version: 1, type: 'event', scopes: [event] });
    const reply = await handleEvent(invocation, [event]);
    if (comesAgain('unqueued', reply))
      throw new Error(reply.requeue === 'fault' ? 'an event met a transient fault' : 'an event ran out of time');
  };
  const sending = scopes.flatMap(({ cluster, hints }) => hints.map((hint) => send({ cluster, hints: [hint] })));
  // The caller must not answer while a run is still writing.
  await Promise.allSettled(sending);
  return (await Promise.all(sending)).length;
}
