import type { Config } from '../config/schema.js';
import { ConfigError } from '../errors.js';
import { parseFlagDuration } from '../format/duration.js';
import { type Runtime, withRuntime } from '../reconcile/runtime.js';
import { acrossFleet } from '../reconcile/scope/fleet-loop.js';
import { checkNamespace } from '../reconcile/scope/work.js';
import type { ScanError, ScanReport } from '../report/problem.js';
import { type Examination, examine, type ExamineOptions } from './examine.js';
import type { ScanProgress } from './reader.js';

export interface ScanOptions {
  /** A control plane's name, or a glob. Default: all. */
  readonly cluster?: string | undefined;
  /** Only this Namespace, the objects in it, and what holds them. */
  readonly namespace?: string | undefined;
  /** How long something must have lasted to be a problem, in milliseconds or as `10m`. Default: the config's, or 10m. */
  readonly stuckFor?: number | string | undefined;
  /** Kinds to leave unread beside the config's, named as for kubectl. The scan is complete without them. */
  readonly skip?: readonly string[] | undefined;
  /** A kind that the identity may not read is then listed as not covered, and is no error. */
  readonly scheduled?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly onProgress?: ((progress: Readonly<ScanProgress>) => void) | undefined;
}

/**
 * Finds what is stuck in the config's clusters, as `reclaim scan` does. It never writes.
 * It throws a ConfigError for a wrong call; every other failure is in the report.
 */
export async function scan(config: Config, options: ScanOptions = {}): Promise<ScanReport> {
  return (await withRuntime(config, (runtime) => scanFleet(runtime, options))).report;
}

/** The report on all the selected control planes, and each one's own part. */
export async function scanFleet(
  runtime: Runtime,
  options: ScanOptions,
): Promise<{ report: ScanReport; parts: Examination[] }> {
  const { cluster, signal, onProgress } = options;
  const terms = termsOf(runtime.config, options);

  const progress = new Set<Readonly<ScanProgress>>();
  const addUp = (own: Readonly<ScanProgress>): void => {
    const sumOf = (key: keyof ScanProgress): number => [...progress.add(own)].reduce((sum, each) => sum + each[key], 0);
    onProgress?.({
      objects: sumOf('objects'),
      kinds: sumOf('kinds'),
      expectedKinds: sumOf('expectedKinds'),
      watched: sumOf('watched'),
    });
  };
  const { parts, errors } = await acrossFleet(
    runtime,
    [{ cluster }],
    { signal, atOnce: Infinity },
    (plane, _scope, isAlone) => examine(runtime, plane, { ...terms, isAlone, onProgress: onProgress && addUp }),
  );
  return {
    report: joinScans(
      parts.map(({ report }) => report),
      errors,
    ),
    parts,
  };
}

/** The options, checked, with the config's settings where they are silent. */
export function termsOf({ scan: settings }: Config, options: ScanOptions): ExamineOptions {
  const { namespace, stuckFor: given = settings.stuckFor, skip = [] } = options;
  const stuckFor = typeof given === 'string' ? parseFlagDuration(given) : given;
  if (stuckFor === undefined || !Number.isFinite(stuckFor) || stuckFor < 0)
    throw new ConfigError(`expected a duration such as 90s, 10m or 7d, not "${given}"`);
  checkNamespace(namespace);
  return { ...options, namespace, stuckFor, skip: [...new Set([...settings.skip, ...skip])] };
}

/** The reports of several control planes as one. */
export function joinScans(reports: readonly ScanReport[], failures: readonly ScanError[] = []): ScanReport {
  const planes = reports.flatMap(({ scanned }) => scanned.planes);
  const errors = [...failures, ...reports.flatMap((report) => report.errors)];
  const sumOf = (key: 'objects' | 'kinds'): number => planes.reduce((sum, plane) => sum + plane[key], 0);
  return {
    version: 1,
    ok: errors.length === 0,
    scanned: { clusters: planes.map(({ name }) => name), objects: sumOf('objects'), kinds: sumOf('kinds'), planes },
    problems: reports.flatMap(({ problems }) => problems),
    younger: reports.flatMap(({ younger }) => younger),
    ignored: reports.flatMap(({ ignored }) => ignored),
    errors,
  };
}
