import { formatRef } from '../cluster/names.js';
import { runMerged } from '../reconcile/merged.js';
import type { Report } from '../report/report.js';
import { run } from '../reconcile/run.js';
import type { Hint, Scope } from '../reconcile/scope.js';
import type { RunOptions } from '../reconcile/task.js';
import type { Log } from '../log.js';
import { isTrouble } from '../report/outcome.js';
import type { Invocation } from './invocation.js';

export type Trigger = 'event' | 'recheck' | 'shard' | 'sweep' | 'admin' | 'unblock';

/** Runs the engine within the invocation's deadline and mode, and logs the report. */
export async function runLogged(
  { runtime, log, signal, enforce, actor }: Invocation,
  trigger: Trigger,
  scopes: readonly Scope[],
  { sweepId, apply = true, ...options }: RunOptions & { sweepId?: string } = {},
): Promise<Report> {
  const report = {
    ...(await run(runtime, scopes, { trigger, actor, ...options, apply: apply && enforce, signal })),
    ...(sweepId && { sweepId }),
  };
  logReport(log, trigger, report, scopes.length === 1 ? scopes[0] : undefined);
  return report;
}

/** The same for several events in one control plane. It logs the run once, and returns a report for each event. */
export async function runMergedLogged(
  { runtime, log, signal, enforce, actor }: Invocation,
  trigger: Trigger,
  scope: Scope,
  events: readonly (readonly Hint[])[],
  options: RunOptions,
): Promise<readonly Report[]> {
  const { whole, each } = await runMerged(runtime, scope, events, {
    trigger,
    actor,
    ...options,
    apply: enforce,
    signal,
  });
  logReport(log, trigger, whole, scope, events.length);
  return each;
}

/** One line for each finding that isn't live, for each error and warning, and for the run. */
function logReport(log: Log, trigger: Trigger, report: Report, scope: Scope = {}, events?: number): void {
  const { runId, sweepId, ok, dryRun, counts, errors } = report;
  const ids = { runId, sweepId };
  for (const { cluster, rule, outcome, holder, entry, reason } of report.findings) {
    if (outcome === 'live') continue;
    const message = `${outcome} ${formatRef(holder)}${entry ? ` ${entry}` : ''}: ${reason}`;
    log(isTrouble(outcome) ? 'WARNING' : 'INFO', message, {
      event: 'finding',
      ...ids,
      cluster,
      rule,
      outcome,
      holder,
      entry,
      reason,
    });
  }
  logRemarks(log, report);
  const summary = Object.entries(counts)
    .map(([outcome, count]) => `${count} ${outcome}`)
    .join(', ');
  const complete = errors.length === 0 && !report.unfinished;
  log(ok ? 'INFO' : 'WARNING', `${trigger}${dryRun ? ' (dry run)' : ''}: ${summary}`, {
    event: 'run',
    trigger,
    ...ids,
    cluster: scope.cluster,
    rule: scope.rules?.length === 1 ? scope.rules[0] : undefined,
    ok,
    dryRun,
    complete,
    counts,
    events,
  });
}

export function logRemarks(log: Log, { runId, sweepId, errors, warnings = [] }: Report): void {
  for (const { message, cluster, rule } of errors)
    log('ERROR', message, { event: 'error', runId, sweepId, cluster, rule });
  for (const { message, cluster, rule } of warnings)
    log('WARNING', message, { event: 'warning', runId, sweepId, cluster, rule });
}
