import { withBuckets } from '../quota/buckets.js';
import type { RunOptions } from '../reconcile/request.js';
import { type RunEnd, runToEnd } from '../reconcile/run.js';
import type { Scope } from '../reconcile/scope/scope.js';
import { withWarnings } from '../report/report.js';
import { toSinks } from '../report/sink.js';
import { logRemarks, logSink } from '../report/sinks/log.js';
import type { Invocation } from './invocation.js';

type Trigger = 'event' | 'recheck' | 'shard' | 'sweep' | 'admin' | 'unblock';

interface InvocationOptions extends RunOptions {
  readonly sweepId?: string;
  /** Shows what the run did to the quota that people see. */
  readonly buckets?: boolean;
  readonly heardAt?: readonly number[];
}

/** Runs the engine within the invocation's deadline and mode, and hands the report to the invocation's sinks. */
export async function runFor(
  { runtime, log, sinks = [], signal, enforce, actor }: Invocation,
  trigger: Trigger,
  scopes: readonly Scope[],
  { sweepId, buckets, heardAt, apply = true, ...given }: InvocationOptions = {},
): Promise<RunEnd> {
  const options = { trigger, actor, ...given, apply: apply && enforce, signal };
  const go = (options: RunOptions): Promise<RunEnd> => runToEnd(runtime, scopes, options);
  const end = await (buckets ? withBuckets(runtime, options, go) : go(options));
  const [report, summary] = [
    { ...end.report, ...(sweepId && { sweepId }) },
    { ...end.summary, heardAt },
  ];
  const warnings = await toSinks([logSink(log), ...sinks], (sink) => sink.finished?.(report, summary));
  logRemarks(log, {
    runId: report.runId,
    ...(sweepId && { sweepId }),
    warnings: warnings.map((message) => ({ message })),
  });
  return { ...end, report: withWarnings(report, warnings) };
}
