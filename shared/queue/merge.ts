import type { HintedScope } from '../events/messages.js';
import { mergeScopes } from '../events/route.js';
import type { Runtime } from '../reconcile/runtime.js';
import { rulesConcerned } from '../reconcile/scope/hints.js';
import { selectRules } from '../rules/registry.js';
import { Batcher } from './batcher.js';
import type { Invocation, Reply } from './invocation.js';

const MOST_EVENTS_IN_A_RUN = 1000;
/** A run that takes longer, as with a write that hangs, doesn't keep later events waiting. */
const PATIENCE_MS = 500;
/** The same for rules whose runs must take turns. */
const SERIAL_PATIENCE_MS = 90_000;

/** One event or recheck, or several as one. Those have the invocation, and so the deadline, of the one that came first. */
export interface Batch {
  readonly invocation: Invocation;
  readonly trigger: 'event' | 'recheck';
  readonly scopes: readonly HintedScope[];
  readonly heardAt: readonly number[];
  /** Watches that overlap each have a queue of their own, which ends with them. */
  readonly queues: readonly Invocation['queue'][];
}

interface Queued extends Batch {
  readonly work: (batch: Batch) => Promise<Reply>;
}

const batchers = new WeakMap<Runtime, Batcher<Queued, Reply>>();

/** Merges an event with the like ones that came while the last run was at work. The first one's `work` is done for all. */
export async function inBatch(event: Omit<Batch, 'heardAt' | 'queues'>, work: Queued['work']): Promise<Reply> {
  const { invocation, trigger, scopes } = event;
  const { runtime, enforce, actor, within } = invocation;
  const batcher = batchers.get(runtime) ?? new Batcher(workOnAll, MOST_EVENTS_IN_A_RUN);
  batchers.set(runtime, batcher);

  const clusters = scopes.map(({ cluster }) => cluster);
  // A wrong name must fail this event alone.
  for (const cluster of clusters) runtime.fleet.serversFor(cluster);
  const rules = rulesConcerned(
    selectRules(runtime.rules, within?.rules),
    scopes.flatMap(({ hints }) => hints),
  );
  const isSerial = rules.some(({ serial }) => serial);
  const names = isSerial || rules.map(({ config }) => config.name);
  const lane = JSON.stringify([clusters, names, trigger, enforce, actor, within]);
  const queued = { ...event, heardAt: [runtime.clock.now()], queues: [invocation.queue], work };
  return batcher.add(lane, queued, isSerial ? SERIAL_PATIENCE_MS : PATIENCE_MS);
}

function workOnAll(events: readonly [Queued, ...Queued[]]): Promise<Reply> {
  const [{ work, ...first }] = events;
  return work({
    ...first,
    scopes: mergeScopes(events.flatMap(({ scopes }) => scopes)),
    heardAt: events.flatMap(({ heardAt }) => heardAt),
    queues: [...new Set(events.flatMap(({ queues }) => queues))],
  });
}
