import { existsSync } from 'node:fs';
import { loadConfig, parseConfig } from '../shared/config/load.js';
import { createRuntime, type Runtime } from '../shared/reconcile/runtime.js';
import { ConfigError } from '../shared/errors.js';

const DEFAULT_TIMEOUT_SECONDS = 300;

let runtime: Runtime | undefined;

/** Made at the first request, so that a bad config is reported to a caller instead of only crashing the start. */
export function instanceRuntime(): Runtime {
  return (runtime ??= runtimeFrom(process.env));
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
  return seconds * 800;
}
