import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { Api } from '../cluster/api.js';
import { isDnsLabel } from '../cluster/names.js';
import { defineConfig } from '../config/load.js';
import { presetNames } from '../config/presets.js';
import type { Config } from '../config/schema.js';
import { createRuntime, type Runtime } from '../reconcile/runtime.js';
import { ConfigError, messageOf } from '../errors.js';
import { parseFlagDuration } from '../format/duration.js';
import { findKind } from '../tools/find-kind.js';
import { findAll, type Finder } from './find.js';
import type { ScanError, ScanReport } from '../report/problem.js';
import { Progress, type ScanProgress } from './progress.js';
import { DEFAULT_STUCK_FOR, Survey } from './survey.js';

export interface ScanOptions {
  /** A control plane's name, or a glob. Default: all. */
  readonly cluster?: string | undefined;
  /** Only this Namespace, the objects in it, and what holds them. */
  readonly namespace?: string | undefined;
  /** How long something must have lasted to be a problem, in milliseconds or as `10m`, which is the default. */
  readonly stuckFor?: number | string | undefined;
  /** Kinds to leave unread, named as for kubectl. The scan is complete without them. */
  readonly skip?: readonly string[] | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly onProgress?: ((progress: Readonly<ScanProgress>) => void) | undefined;
}

/** Each holds an inventory, so this bounds the memory. */
const PLANES_AT_ONCE = 4;

/**
 * Finds what is stuck in the config's clusters, as `reclaim scan` does. It ignores the config's rules, and never writes.
 * It throws a ConfigError for a wrong call; every other failure is in the report.
 */
export function scan(config: Config, options: ScanOptions = {}): Promise<ScanReport> {
  return scanWith(findAll, config, options);
}

/** Runs `find` in each selected control plane, and gathers the report. */
export async function scanWith(find: Finder, config: Config, options: ScanOptions): Promise<ScanReport> {
  const { cluster, namespace, skip = [], onProgress, signal = new AbortController().signal } = options;
  const stuckFor = stuckForOf(options.stuckFor);
  if (namespace !== undefined && !isDnsLabel(namespace))
    throw new ConfigError(`"${namespace}" is not a valid namespace`);
  setMaxListeners(0, signal);
  const progress = new Progress(onProgress);

  const runtime = presetRuntime(config);
  try {
    const { planes, failures } = await runtime.fleet.select(cluster, signal);
    const errors: ScanError[] = failures.map(({ cluster, error }) => ({
      cluster,
      message: `cannot read the projects: ${messageOf(error)}`,
    }));
    if (cluster !== undefined && planes.length + failures.length === 0)
      errors.push({ cluster, message: 'no control plane matches' });

    const results = await pLimit(PLANES_AT_ONCE).map(planes, async (plane) => {
      try {
        const api = new Api(plane, { writable: false, signal });
        const skipped = await Promise.all(skip.map((typed) => findKind(api, typed)));
        // In a fleet, a kind may be served here and not there.
        const typo = planes.length === 1 ? skip.find((_typed, at) => !skipped[at]) : undefined;
        if (typo !== undefined) throw new ConfigError(`cannot skip "${typo}": ${plane.name} serves no such kind`);
        const survey = new Survey(api, { namespace, stuckFor, progress, skip: skipped.filter((kind) => !!kind) });
        return { problems: await find(survey, runtime), errors: survey.errors };
      } catch (error) {
        if (error instanceof ConfigError) throw error;
        const message = `${signal.aborted ? 'stopped before the end: ' : ''}${messageOf(error)}`;
        return { problems: [], errors: [{ cluster: plane.name, message }] };
      }
    });
    errors.push(...results.flatMap((result) => result.errors));
    const scanned = { clusters: planes.map(({ name }) => name), ...progress.scanned };
    return {
      version: 1,
      ok: errors.length === 0,
      scanned,
      problems: results.flatMap(({ problems }) => problems),
      errors,
    };
  } finally {
    await runtime.close();
  }
}

/** Whether any control plane was judged. An error that names nothing unread has ended the scan of its own. */
export function hasVerdict({ scanned, errors }: ScanReport): boolean {
  const ended = new Set(errors.filter(({ unread }) => unread === undefined).map(({ cluster }) => cluster));
  return scanned.kinds > 0 && scanned.clusters.some((name) => !ended.has(name));
}

export function stuckForOf(given: ScanOptions['stuckFor'] = DEFAULT_STUCK_FOR): number {
  const ms = typeof given === 'string' ? parseFlagDuration(given) : given;
  if (ms === undefined || !Number.isFinite(ms) || ms < 0)
    throw new ConfigError(`expected a duration such as 90s, 10m or 7d, not "${given}"`);
  return ms;
}

/** The config's clusters with every preset as it ships, and no journal, without which nothing can be released. */
function presetRuntime({ clusters, concurrency, requestTimeout }: Config): Runtime {
  const presets = defineConfig({ rules: presetNames().map((preset) => ({ preset })) });
  return createRuntime({ ...presets, clusters, concurrency, requestTimeout });
}
