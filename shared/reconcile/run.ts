import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { checkApply } from '../config/load.js';
import { ConfigError, messageOf } from '../errors.js';
import { runInPlane } from './phases.js';
import type { Report } from '../report/report.js';
import { Reporter } from './reporter.js';
import { failed, warned, type Result } from './result.js';
import type { Runtime } from './runtime.js';
import type { Scope } from './scope.js';
import type { Run, RunOptions } from './task.js';
import { planWork, type Work } from './work.js';

/** Enough that a few control planes which hang leave room for the rest. */
const PLANES_AT_ONCE = 64;

/**
 * Reconciles the scopes, which must not share a control plane. It throws only a ConfigError, before it has begun:
 * whatever fails later stays local to its record, rule or cluster, and is in the report.
 */
export async function run(runtime: Runtime, scopes: readonly Scope[], options: RunOptions = {}): Promise<Report> {
  const thisRun = beginRun(runtime, options);
  const reporter = new Reporter(thisRun, scopes);
  const work = await runScopes(thisRun, scopes, (result) => reporter.add(result));
  return reporter.report(isDryRun(thisRun, work));
}

export function beginRun(runtime: Runtime, options: RunOptions): Run {
  if (options.apply && !runtime.journal) throw new ConfigError('nothing can be released without a journal');
  if (options.apply) checkApply(runtime.config);
  const { signal = new AbortController().signal } = options;
  setMaxListeners(0, signal);
  return { id: randomUUID(), runtime, options, signal };
}

/** Hands each result to `take`, and returns the work that the scopes came to. */
export async function runScopes(run: Run, scopes: readonly Scope[], take: (result: Result) => void): Promise<Work[]> {
  const { runtime, options, signal } = run;
  for (const warning of options.warnings ?? []) take(warned({}, warning));

  const planned = await Promise.all(scopes.map((scope) => planWork(runtime, scope, signal)));
  for (const remark of planned.flatMap(({ errors }) => errors)) take({ is: 'error', remark });
  for (const remark of planned.flatMap(({ skipped }) => skipped)) take({ is: 'skipped', remark });
  const work = planned.flatMap(({ work }) => work);
  // Pub/Sub's library loads while the first reads are in flight.
  if (options.apply && work.length && runtime.config.journal?.topic) setImmediate(() => runtime.bus.preload());
  await pLimit(PLANES_AT_ONCE).map(work, (one) => runInPlane(run, one, take));

  if (signal.aborted) {
    take({ is: 'unfinished' });
    take(failed({}, `stopped before the end: ${messageOf(signal.reason)}`));
  }
  return work;
}

export function isDryRun({ options }: Run, work: readonly Work[]): boolean {
  const mayWrite = work.some(
    ({ plane, rules }) => !plane.dryRun && rules.some(({ config }) => config.mode !== 'dry-run'),
  );
  return !options.apply || (work.length > 0 && !mayWrite);
}
