import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { mayWrite } from '../cluster/plane.js';
import { checkApply } from '../config/load.js';
import { ConfigError, messageOf } from '../errors.js';
import { makeReport, type Report, withWarnings } from '../report/report.js';
import { type RunSummary, toSinks } from '../report/sink.js';
import { eventsSink } from '../report/sinks/events.js';
import { receiptsSink } from '../report/sinks/receipts.js';
import { graceFor } from './apply/grace.js';
import { reconcilePlane } from './plane.js';
import type { Run, RunOptions } from './request.js';
import { type Result, resultOf } from './result.js';
import type { Runtime } from './runtime.js';
import { isWhole, type Scope } from './scope/scope.js';
import { acrossFleet } from './scope/fleet-loop.js';
import { rulesFor, type Work } from './scope/work.js';

export interface RunEnd extends Pick<Result, 'requeue' | 'next'> {
  readonly report: Report;
  readonly summary: RunSummary;
}

/**
 * Reconciles the scopes, which must not share a control plane. It throws only a ConfigError, before it has begun:
 * whatever fails later stays local to its record, rule or cluster, and is in the report.
 */
export async function run(runtime: Runtime, scopes: readonly Scope[], options: RunOptions = {}): Promise<Report> {
  return (await runToEnd(runtime, scopes, options)).report;
}

/** The same, for a caller that has sinks of its own or goes on in another call. */
export async function runToEnd(runtime: Runtime, scopes: readonly Scope[], options: RunOptions): Promise<RunEnd> {
  const [run, startedAt] = [beginRun(runtime, options), runtime.clock.now()];
  const rulesIn = new Map(scopes.map((scope) => [scope, rulesFor(runtime, scope)]));
  const concerned = scopes.filter((scope) => rulesIn.get(scope)?.length);
  const work: Work[] = [];
  const { parts, ...missed } = await acrossFleet(runtime, concerned, run, (plane, scope) => {
    const one = { plane, scope, rules: rulesIn.get(scope) ?? [] };
    // Pub/Sub's library loads while the first reads are in flight.
    if (work.push(one) === 1 && options.apply && runtime.config.journal?.topic)
      setImmediate(() => runtime.bus.preload());
    return options.aroundPlane?.(one, () => reconcilePlane(run, one)) ?? reconcilePlane(run, one);
  });
  const result = resultOf([missed, ...parts], run.signal);
  const report = reportOf(run, scopes, work, result);
  const [scope] = scopes.length === 1 ? scopes : [];
  const summary = {
    trigger: options.trigger ?? 'library',
    cluster: scope?.server ?? scope?.cluster,
    rule: scope?.rules?.length === 1 ? scope.rules[0] : undefined,
    work: work.map(({ plane, rules }) => ({ plane, rules: rules.map(({ config }) => config.name) })),
    whole: scopes.every(isWhole) && !report.unfinished,
    seconds: (runtime.clock.now() - startedAt) / 1000,
  };
  const warnings = await toSinks(run.sinks, (sink) => sink.finished?.(report, summary));
  return { report: withWarnings(report, warnings), summary, requeue: result.requeue, next: result.next };
}

function beginRun(runtime: Runtime, options: RunOptions): Run {
  if (options.apply && !runtime.journal) throw new ConfigError('nothing can be released without a journal');
  if (options.apply) checkApply(runtime.config);
  const { signal = new AbortController().signal } = options;
  setMaxListeners(0, signal);
  const id = randomUUID();
  const sinks = options.apply ? [receiptsSink(runtime.receipts), eventsSink(id, () => graceFor('sinks', signal))] : [];
  return { id, runtime, options, signal, sinks, progress: { checked: 0 } };
}

function reportOf(
  { id, options, signal }: Run,
  scopes: readonly Scope[],
  work: readonly Work[],
  result: Result,
): Report {
  const { counts, findings, errors, skipped, next } = result;
  if (signal.aborted) errors.push({ message: `stopped before the end: ${messageOf(signal.reason)}` });
  const isWritable = work.some(({ plane, rules }) => rules.some(({ config }) => mayWrite(plane, config)));
  const warnings = [...(options.warnings ?? []).map((message) => ({ message })), ...result.warnings];
  return makeReport({
    ...{ runId: id, counts, findings, errors, skipped },
    dryRun: !options.apply || (work.length > 0 && !isWritable),
    warnings: [...new Map(warnings.map((warning) => [JSON.stringify(warning), warning])).values()],
    ...(scopes.some(({ only }) => only) && { lapsed: lapsedOf(scopes, result) }),
    unfinished: signal.aborted || next !== undefined,
  });
}

/** The approved ids that no longer apply. After an error, a record that wasn't seen may still be there. */
function lapsedOf(scopes: readonly Scope[], { findings, errors }: Result): string[] {
  const byId = new Map(findings.map((finding) => [finding.id, finding]));
  return [...new Set(scopes.flatMap(({ only = [] }) => only))].filter((id) => {
    const finding = byId.get(id);
    if (!finding) return errors.length === 0;
    return finding.code !== 'deleting' && ['live', 'kept', 'waiting'].includes(finding.outcome);
  });
}
