import { localActor } from './actor.js';
import type { Config } from './config/schema.js';
import { runToEnd } from './reconcile/run.js';
import type { Report } from './report/report.js';
import { withBuckets } from './quota/buckets.js';
import { withRuntime } from './reconcile/runtime.js';
import type { Scope } from './reconcile/scope/scope.js';
import type { RunOptions } from './reconcile/request.js';

export { defineConfig, loadConfig, parseConfig } from './config/load.js';
export type { BucketUsage, Counts, Finding, Remark, Report } from './report/report.js';
export { ConfigError } from './errors.js';
export type { JournalRecord } from './journal/record.js';
export type { Outcome } from './report/outcome.js';
export type { Cause, Problem, ScanError, ScanReport } from './report/problem.js';
export { quota, type QuotaOptions } from './quota/quota.js';
export type { Quota, QuotaAdvice, QuotaHolder, QuotaReport, QuotaResource } from './quota/report.js';
export { scan, type ScanOptions } from './scan/scan.js';
export type { Config };

export type SweepOptions = Pick<Scope, 'cluster' | 'rules' | 'namespace' | 'name' | 'only'> &
  Pick<RunOptions, 'apply' | 'force' | 'all' | 'signal' | 'onProgress'>;

/**
 * Runs one sweep, as `reclaim sweep` does. It is a dry run unless `apply` is set, which needs a journal in the config.
 * It throws a ConfigError for a wrong call; every other failure is in the report.
 */
export async function sweep(config: Config, options: SweepOptions = {}): Promise<Report> {
  const { cluster, rules, namespace, name, only, apply, force, all, signal, onProgress } = options;
  const scopes = [{ cluster, rules, namespace, name, only }];
  const terms = { apply, force, all, signal, onProgress, actor: localActor() };
  const end = await withRuntime(config, (runtime) =>
    withBuckets(runtime, terms, (terms) => runToEnd(runtime, scopes, terms)),
  );
  return end.report;
}
