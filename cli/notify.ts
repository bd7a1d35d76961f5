import { resolve } from 'node:path';
import type { Config } from '../shared/config/schema.js';
import { ConfigError } from '../shared/errors.js';
import type { Log } from '../shared/log.js';
import { notifierFor } from '../shared/queue/notifier.js';
import type { Runtime } from '../shared/reconcile/runtime.js';
import { localSweep, sweepInDeployment, type SweepLine } from '../shared/report/sinks/notifications/sweep-line.js';
import type { Examination } from '../shared/scan/examine.js';
import type { Flags } from './flags.js';
import { complain, note } from './render/terminal.js';

/** For `scan --notify`, before the scan. */
export function requireTargets({ notify }: Config): void {
  if (notify.length === 0) throw new ConfigError('--notify needs a --config that has targets under notify');
}

/** Tells the config's targets what is news in a scan. Says whether each accepted its message. */
export async function notifyOfScan(runtime: Runtime, parts: readonly Examination[], flags: Flags): Promise<boolean> {
  let ok = true;
  const log: Log = (severity, message, { cluster }) => {
    ok &&= severity !== 'ERROR';
    if (severity === 'INFO') note(message);
    else complain(severity === 'ERROR' ? 'error' : 'warning', `${String(cluster)}: ${message}`);
  };
  const notifier = notifierFor(runtime, { log, sweepLine: sweepLineFor(flags, runtime) });
  const { namespace } = flags;
  await Promise.all(parts.map(({ report, plane, kinds }) => notifier.scanned(report, { plane, namespace, kinds })));
  return ok;
}

/** How a reader of this process's messages sweeps with its config and its journal. */
export function sweepLineFor(flags: Flags, { config, fleet }: Runtime, deployment?: string): SweepLine {
  const own = [
    ...(flags.preset ?? []).flatMap((preset) => ['--preset', preset]),
    ...(flags.journal === undefined ? [] : ['--journal', resolve(flags.journal)]),
  ];
  const home = fleet.rootOf(config.clusters[0]?.name ?? '');
  if (!deployment || !home) return localSweep(own);
  return sweepInDeployment(deployment, home, [...(flags.config ? ['--config', resolve(flags.config)] : []), ...own]);
}
