import type { ControlPlane } from '../cluster/plane.js';
import type { ScanReport } from '../report/problem.js';
import { toSinks } from '../report/sink.js';
import { logScan } from '../report/sinks/scan-log.js';
import { type ScanOptions, scanPlane } from '../scan/scan.js';
import type { Invocation } from './invocation.js';

/** Scans one control plane on a schedule, logs what it finds, and hands that to the sinks. */
export async function scanLogged(
  { runtime, log, signal, deadline, sinks = [] }: Invocation,
  plane: ControlPlane,
  options: Pick<ScanOptions, 'namespace' | 'onProgress' | 'signal'> = {},
): Promise<ScanReport> {
  const startedAt = runtime.clock.now();
  const report = await scanPlane(runtime, plane, { ...runtime.config.scan, signal, ...options, scheduled: true });
  // A function that ran out of time has failed. A process that was told to stop has not.
  if (signal.aborted && deadline === undefined) return report;
  const seconds = (runtime.clock.now() - startedAt) / 1000;
  const summary = { plane, seconds, namespace: options.namespace, skip: runtime.config.scan.skip };
  logScan(log, report, summary);
  for (const message of await toSinks(sinks, (sink) => sink.scanned?.(report, summary)))
    log('WARNING', message, { event: 'warning', cluster: plane.name });
  return report;
}
