import { rulesConcerned } from '../reconcile/hints.js';
import type { Report } from '../report/report.js';
import type { Runtime } from '../reconcile/runtime.js';
import type { Scope } from '../reconcile/scope.js';
import type { RunOptions } from '../reconcile/task.js';
import type { HintedScope } from '../events/messages.js';
import { selectRules } from '../rules/registry.js';
import type { Invocation } from './invocation.js';
import { Lanes } from './lanes.js';
import { runLogged, runMergedLogged, type Trigger } from './logged.js';
import type { Rule } from '../rules/rule.js';

const MOST_EVENTS_IN_A_RUN = 1000;

interface QueuedEvent {
  readonly invocation: Invocation;
  readonly trigger: Trigger;
  readonly scope: Scope & HintedScope;
}

/** For each runtime, those of the control planes that have a run in progress. */
const queues = new WeakMap<Runtime, Map<string, Lanes<Rule, QueuedEvent, Report>>>();

/**
 * Reconciles an event at once, unless one of its rules is at work on other events in its control plane. Then it joins
 * the next run, and never the one in progress, whose reads may have begun before the event happened.
 */
export async function runInTurn(event: QueuedEvent): Promise<Report> {
  const { invocation, trigger, scope } = event;
  const { runtime, enforce, actor } = invocation;
  const { hints, ...rest } = scope;
  const rules = rulesConcerned(selectRules(runtime.rules, scope.rules), hints);

  const planes = queues.get(runtime) ?? new Map<string, Lanes<Rule, QueuedEvent, Report>>();
  const lanes = planes.get(scope.cluster) ?? new Lanes(runTogether, MOST_EVENTS_IN_A_RUN);
  queues.set(runtime, planes.set(scope.cluster, lanes));
  try {
    return await lanes.enter(event, rules, JSON.stringify([trigger, enforce, actor, rest]));
  } finally {
    if (lanes.isIdle && planes.get(scope.cluster) === lanes) planes.delete(scope.cluster);
  }
}

async function runTogether(
  [first, ...others]: readonly [QueuedEvent, ...QueuedEvent[]],
  onRuleDone: RunOptions['onRuleDone'],
): Promise<readonly Report[]> {
  const { invocation, trigger, scope } = first;
  if (others.length === 0) return [await runLogged(invocation, trigger, [scope], { onRuleDone })];

  // The run must end in time for the event that has waited longest. What it leaves undone, each event hands to a recheck.
  const events = [first, ...others];
  const signal = AbortSignal.any([...new Set(events.map(({ invocation }) => invocation.signal))]);
  const hints = events.map(({ scope }) => scope.hints);
  return runMergedLogged({ ...invocation, signal }, trigger, scope, hints, { onRuleDone });
}
