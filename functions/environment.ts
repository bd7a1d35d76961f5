import { existsSync } from 'node:fs';
import { within } from '../shared/clock.js';
import { loadConfig, parseConfig } from '../shared/config/load.js';
import { createRuntime, type Runtime } from '../shared/reconcile/runtime.js';
import { ConfigError } from '../shared/errors.js';
import { structuredLog } from '../shared/log.js';
import type { Invocation } from '../shared/queue/invocation.js';
import { notifierFor } from '../shared/queue/notifier.js';
import type { Sink } from '../shared/report/sink.js';
import { localSweep, sweepByAdmin } from '../shared/report/sinks/notifications/sweep-line.js';

const DEFAULT_TIMEOUT_SECONDS = 300;
const WORKING_SHARE = 0.8;
/** A target that is slow holds up a reply for no longer. What it missed is sent after the next scan or sweep. */
const NOTIFY_WITHIN_MS = 45_000;

let made: Pick<Invocation, 'runtime' | 'sinks'> | undefined;

/**
 * Made at the first request, so that a bad config is reported to a caller instead of only crashing the start. All requests
 * share one notifier, so that together they keep to a chat's pace.
 */
export function instance(): Pick<Invocation, 'runtime' | 'sinks'> {
  const runtime = made?.runtime ?? runtimeFrom(process.env);
  return (made ??= { runtime, sinks: sinksFrom(runtime, process.env) });
}

function sinksFrom(runtime: Runtime, { RECLAIM_ADMIN_FUNCTION: admin }: NodeJS.ProcessEnv): Sink[] {
  if (runtime.config.notify.length === 0) return [];
  const notifier = notifierFor(runtime, { log: structuredLog, sweepLine: admin ? sweepByAdmin(admin) : localSweep() });
  // Cloud Run takes an instance's CPU away after the reply, so the reply waits for the messages.
  return [
    {
      scanned: (report, scan) => within(NOTIFY_WITHIN_MS, notifier.scanned(report, scan)),
      finished: (report, run) => within(NOTIFY_WITHIN_MS, notifier.finished(report, run)),
    },
  ];
}

function runtimeFrom({ RECLAIM_CONFIG: setting = '', K_SERVICE: service }: NodeJS.ProcessEnv): Runtime {
  if (!setting.trim()) throw new ConfigError("RECLAIM_CONFIG is not set: give a file's path, or the document itself");
  const isDocument = /^\s*\{|\n|:\s/.test(setting.trim()) && !existsSync(setting);
  const config = isDocument ? parseConfig(setting, 'RECLAIM_CONFIG') : loadConfig(setting.trim());
  if (service && config.journal?.file) {
    throw new ConfigError(
      'journal.file is refused on Cloud Run, whose files vanish with the instance: use journal.topic',
    );
  }
  return createRuntime(config);
}

/** How long a call may begin new work. The rest of its time is for finishing writes, verifying them and answering. */
export function workingTimeMs(): number {
  const { RECLAIM_TIMEOUT_SECONDS: own, CLOUD_RUN_TIMEOUT_SECONDS: platform } = process.env;
  const seconds = [own, platform].map(Number).find((value) => value > 0) ?? DEFAULT_TIMEOUT_SECONDS;
  return seconds * 1000 * WORKING_SHARE;
}
