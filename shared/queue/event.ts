import type { HintedScope } from '../events/messages.js';
import { rulesConcerned } from '../reconcile/scope/hints.js';
import type { Runtime } from '../reconcile/runtime.js';
import type { Hint } from '../reconcile/scope/scope.js';
import type { Report } from '../report/report.js';
import { selectRules } from '../rules/registry.js';
import { groupBy } from '../group-by.js';
import { Batcher } from './batcher.js';
import type { Invocation } from './invocation.js';
import { runFor } from './run.js';
import { unsettled } from './unsettled.js';

const MOST_EVENTS_IN_A_RUN = 1000;
/** A run that takes longer, as with a write that hangs, doesn't keep later events waiting. */
const PATIENCE_MS = 500;
/** The same for rules whose runs must take turns. */
const SERIAL_PATIENCE_MS = 90_000;

interface QueuedEvent {
  readonly invocation: Invocation;
  readonly trigger: 'event' | 'recheck';
  readonly scopes: readonly HintedScope[];
  readonly heardAt: number;
  readonly newsAgeMs: number;
}

interface SharedRun {
  readonly report: Report;
  readonly again: ReadonlySet<Hint>;
}

const batchers = new WeakMap<Runtime, Batcher<QueuedEvent, SharedRun>>();

/**
 * Reconciles what an event points at, in one run with the like events that came while the last was at work. Returns that
 * run's report, and what of this event needs a recheck.
 */
export async function reconcileEvent(
  invocation: Invocation,
  trigger: QueuedEvent['trigger'],
  scopes: readonly HintedScope[],
  newsAgeMs = 0,
): Promise<{ report: Report; again: HintedScope[] }> {
  const { runtime, enforce, actor, within } = invocation;
  const batcher = batchers.get(runtime) ?? new Batcher(runTogether, MOST_EVENTS_IN_A_RUN);
  batchers.set(runtime, batcher);

  const clusters = scopes.map(({ cluster }) => cluster);
  // A wrong name must fail this event alone.
  for (const cluster of clusters) runtime.fleet.serversFor(cluster);
  const rules = rulesConcerned(
    selectRules(runtime.rules, within?.rules),
    scopes.flatMap(({ hints }) => hints),
  );
  const isSerial = rules.some(({ serial }) => serial);
  const lane = JSON.stringify([
    clusters,
    isSerial || rules.map(({ config }) => config.name),
    trigger,
    newsAgeMs === Infinity,
    enforce,
    actor,
    within,
  ]);
  const event = { invocation, trigger, scopes, newsAgeMs, heardAt: runtime.clock.now() };
  const { report, again } = await batcher.add(lane, event, isSerial ? SERIAL_PATIENCE_MS : PATIENCE_MS);

  const open = scopes.map(({ cluster, hints }) => ({ cluster, hints: hints.filter((hint) => again.has(hint)) }));
  return { report, again: open.filter(({ hints }) => hints.length) };
}

/** The run has the deadline of the event that has waited longest. What it leaves undone goes to a recheck. */
async function runTogether(events: readonly [QueuedEvent, ...QueuedEvent[]]): Promise<SharedRun> {
  const [{ invocation, trigger }] = events;
  const newsAgeMs = Math.min(...events.map((event) => event.newsAgeMs));
  const isRecheck = trigger === 'recheck';
  const byCluster = groupBy(
    events.flatMap(({ scopes }) => scopes),
    ({ cluster }) => cluster,
  );
  const scopes = Array.from(byCluster, ([cluster, own]) => ({
    ...invocation.within,
    ...{ cluster, hints: own.flatMap(({ hints }) => hints), newsAgeMs },
  }));
  const { report } = await runFor(invocation, trigger, scopes, { heardAt: events.map(({ heardAt }) => heardAt) });
  const again = scopes.flatMap(({ cluster, hints }) => [...unsettled(report, cluster, hints, isRecheck)]);
  return { report, again: new Set(again) };
}
