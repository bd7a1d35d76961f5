import type { FinalDecision } from '../rules/decision.js';
import { groupBy } from '../group-by.js';
import { eventsOf } from './focus.js';
import { rulesConcerned } from './hints.js';
import { isChange } from '../report/outcome.js';
import type { Report } from '../report/report.js';
import { Reporter } from './reporter.js';
import type { Result } from './result.js';
import { beginRun, runScopes, isDryRun } from './run.js';
import type { Runtime } from './runtime.js';
import type { Scope, Hint } from './scope.js';
import type { RunOptions } from './task.js';

export interface MergedReports {
  /** Of the whole run, with each finding once. */
  readonly whole: Report;
  /** For each event, with the findings that it points at. */
  readonly each: readonly Report[];
}

/** Serves several events in one run, each given by its hints. The scope names their one control plane. */
export async function runMerged(
  runtime: Runtime,
  scope: Scope,
  events: readonly (readonly Hint[])[],
  options: RunOptions,
): Promise<MergedReports> {
  const run = beginRun(runtime, options);
  const scopes = [{ ...scope, hints: events.flatMap((hints, event) => hints.map((hint) => ({ ...hint, event }))) }];
  const whole = new Reporter(run, scopes);
  const each = events.map((hints) => ({ hints, reporter: new Reporter(run, scopes) }));

  const work = await runScopes(run, scopes, (result) => {
    whole.add(result);
    for (const [event, share] of sharesOf(result, events.length)) each[event]?.reporter.add(share);
  });
  return {
    whole: whole.report(isDryRun(run, work)),
    each: each.map(({ hints, reporter }) => {
      const own = work.map((one) => ({ ...one, rules: rulesConcerned(one.rules, hints) }));
      return reporter.report(isDryRun(run, own));
    }),
  };
}

function sharesOf(result: Result, events: number): [event: number, share: Result][] {
  if (result.is !== 'decided') return Array.from(result.events ?? Array(events).keys(), (event) => [event, result]);
  const shares = result.decisions.flatMap((decision) =>
    eventsOf(result.task.focus, decision.record).flatMap((event, index) => {
      const share = index === 0 ? decision : asSeenLater(decision);
      return share ? { event, share } : [];
    }),
  );
  return Array.from(
    groupBy(shares, ({ event }) => event),
    ([event, own]) => [event, { ...result, decisions: own.map(({ share }) => share) }],
  );
}

/** As an event would have found it after the first: a change is made once, and one recheck serves a total. */
function asSeenLater(decision: FinalDecision): FinalDecision | undefined {
  if (isChange(decision)) return undefined;
  return decision.outcome === 'waiting' && decision.basis ? { ...decision, resting: true } : decision;
}
