import type { ControlPlane } from '../cluster/plane.js';
import { acrossFleet, selectPlanes } from '../reconcile/scope/fleet-loop.js';
import type { ScanReport } from '../report/problem.js';
import { makeReport, type Report } from '../report/report.js';
import { toSinks } from '../report/sink.js';
import { logRemarks, logSink } from '../report/sinks/log.js';
import { examine } from '../scan/examine.js';
import { joinScans, type ScanOptions, termsOf } from '../scan/scan.js';
import type { Invocation, Reply } from './invocation.js';
import { pubsubQueue } from './queue.js';
import { missedProjects, scanComesAgain } from './requeue.js';
import { publishShards } from './sweep.js';

/** As one shard for each control plane where there is Pub/Sub, and inline where there is none. */
export async function scanOnSchedule(invocation: Invocation, cluster?: string): Promise<Reply<Report | ScanReport>> {
  const queue = pubsubQueue(invocation.runtime);
  if (!queue) return scanInline(invocation, cluster);
  const { planes, errors } = await selectPlanes(invocation.runtime, { cluster }, invocation.signal);
  const shards = planes.map(({ name }) => ({ version: 1, type: 'scan', cluster: name }) as const);
  return publishShards(invocation, queue, shards, { dryRun: true, errors });
}

/** One shard. */
export async function handleScan(invocation: Invocation, cluster: string): Promise<Reply> {
  const { report } = await scanInline(invocation, cluster);
  return { status: scanComesAgain(report) ? 503 : 200, report: makeReport({ dryRun: true, errors: report.errors }) };
}

async function scanInline(invocation: Invocation, cluster: string | undefined): Promise<Reply<ScanReport>> {
  const { runtime, log, signal } = invocation;
  const { parts, errors } = await acrossFleet(runtime, [{ cluster }], { signal, atOnce: Infinity }, (plane) =>
    scanLogged(invocation, plane),
  );
  logRemarks(log, { errors });
  return { status: missedProjects(errors, signal) ? 503 : 200, report: joinScans(parts, errors) };
}

/** Scans one control plane on a schedule, logs what it finds, and hands that to the sinks. */
export async function scanLogged(
  { runtime, log, signal, deadline, sinks = [] }: Invocation,
  plane: ControlPlane,
  options: Pick<ScanOptions, 'namespace' | 'signal'> = {},
): Promise<ScanReport> {
  const startedAt = runtime.clock.now();
  const terms = termsOf(runtime.config, { signal, ...options, scheduled: true });
  const { report, kinds } = await examine(runtime, plane, terms);
  // A function that ran out of time has failed. A process that was told to stop has not.
  if (signal.aborted && deadline === undefined) return report;
  const seconds = (runtime.clock.now() - startedAt) / 1000;
  const summary = { plane, seconds, namespace: options.namespace, kinds };
  const failures = await toSinks([logSink(log), ...sinks], (sink) => sink.scanned?.(report, summary));
  logRemarks(log, { warnings: failures.map((message) => ({ cluster: plane.name, message })) });
  return report;
}
