import { metTransientFault } from '../report/report.js';
import type { HintedScope } from '../events/messages.js';
import { reconcileEvent } from './event.js';
import { type Invocation, queueOf } from './invocation.js';

/** Each hint as an event of its own. */
function eventsIn(scopes: readonly HintedScope[]): HintedScope[] {
  return scopes.flatMap(({ cluster, hints }) => hints.map((hint) => ({ cluster, hints: [hint] })));
}

/**
 * Sends events on: to the queue, or without one straight to the engine, which leaves to the sweep what has to wait.
 * Returns how many there were, and throws if any should be sent again.
 */
export async function forward(invocation: Invocation, scopes: readonly HintedScope[]): Promise<number> {
  const [queue, events] = [queueOf(invocation), eventsIn(scopes)];
  if (queue) await Promise.all(events.map((event) => queue.add({ version: 1, type: 'event', scopes: [event] })));
  else {
    // All at once, so that those which lead to the same records can share a run.
    const results = await Promise.all(events.map((event) => reconcileEvent(invocation, 'event', [event])));
    if (results.some(({ report }) => report.unfinished)) throw new Error('an event ran out of time');
    if (results.some(({ report }) => metTransientFault(report))) throw new Error('an event met a transient fault');
  }
  return events.length;
}
