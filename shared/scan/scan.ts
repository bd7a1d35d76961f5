import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { Api } from '../cluster/api.js';
import { formatKind, isDnsLabel, NAMESPACE } from '../cluster/names.js';
import type { ControlPlane } from '../cluster/plane.js';
import { defineConfig } from '../config/load.js';
import { presetNames } from '../config/presets.js';
import type { Config } from '../config/schema.js';
import { createRuntime, type Runtime } from '../reconcile/runtime.js';
import { ConfigError, messageOf } from '../errors.js';
import { parseFlagDuration } from '../format/duration.js';
import { findKind } from '../tools/find-kind.js';
import type { Problem, ScanError, ScanReport } from '../report/problem.js';
import { SCAN_CHECKS } from './checks/index.js';
import { takeInventory } from './inventory.js';
import { problemsOf } from './obstacle.js';
import { Progress, type ScanProgress } from './progress.js';
import { Scene } from './scene.js';
import { DEFAULT_STUCK_FOR, ScanReader } from './reader.js';

export interface ScanOptions {
  /** A control plane's name, or a glob. Default: all. */
  readonly cluster?: string | undefined;
  /** Only this Namespace, the objects in it, and what holds them. */
  readonly namespace?: string | undefined;
  /** How long something must have lasted to be a problem, in milliseconds or as `10m`, which is the default. */
  readonly stuckFor?: number | string | undefined;
  /** Kinds to leave unread, named as for kubectl. The scan is complete without them. */
  readonly skip?: readonly string[] | undefined;
  /** A kind that the identity may not read is then listed as not covered, and is no error. */
  readonly scheduled?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly onProgress?: ((progress: Readonly<ScanProgress>) => void) | undefined;
}

/** Each holds an inventory, so this bounds the memory. */
const PLANES_AT_ONCE = 4;

/**
 * Finds what is stuck in the config's clusters, as `reclaim scan` does. It never writes.
 * It throws a ConfigError for a wrong call; every other failure is in the report.
 */
export async function scan(config: Config, options: ScanOptions = {}): Promise<ScanReport> {
  const runtime = createRuntime(config);
  try {
    return await scanFleet(runtime, options);
  } finally {
    await runtime.close();
  }
}

export async function scanFleet(runtime: Runtime, options: ScanOptions): Promise<ScanReport> {
  const { cluster, namespace, signal } = options;
  stuckForOf(options.stuckFor);
  if (namespace !== undefined && !isDnsLabel(namespace))
    throw new ConfigError(`"${namespace}" is not a valid namespace`);
  const { planes, failures } = await runtime.fleet.select(cluster, signal);
  const errors: ScanError[] = failures.map(({ cluster, error }) => ({
    cluster,
    message: `cannot read the projects: ${messageOf(error)}`,
  }));
  if (cluster !== undefined && planes.length + failures.length === 0)
    errors.push({ cluster, message: 'no control plane matches' });
  return joinScans(await pLimit(PLANES_AT_ONCE).map(planes, (plane) => scanPlane(runtime, plane, options)), errors);
}

/** Scans one control plane. Whatever fails is in the report. */
export async function scanPlane(runtime: Runtime, plane: ControlPlane, options: ScanOptions): Promise<ScanReport> {
  const { namespace, skip = [], onProgress, signal = new AbortController().signal } = options;
  const { name } = plane;
  setMaxListeners(0, signal);
  const progress = new Progress(onProgress);
  const report = (problems: Problem[], all: ScanError[], now?: number): ScanReport => {
    const isUncovered = ({ forbidden }: ScanError): boolean => !!options.scheduled && !!forbidden;
    const errors = all.filter((error) => !isUncovered(error));
    const notCovered = all.filter(isUncovered).flatMap(({ unread }) => unread ?? []);
    const planes = [{ name, ...progress.scanned, ...(now && { time: new Date(now).toISOString() }), notCovered }];
    const scanned = { clusters: [name], ...progress.scanned, planes };
    return { version: 1, ok: errors.length === 0, scanned, problems, younger: [], ignored: [], errors };
  };
  try {
    const api = new Api(plane, { writable: false, signal });
    const skipped = await Promise.all(skip.map((typed) => findKind(api, typed)));
    const stuckFor = stuckForOf(options.stuckFor);
    const reader = new ScanReader(api, { namespace, stuckFor, progress, skip: skipped.filter((kind) => !!kind) });
    const inventory = await takeInventory(reader);
    const isEmpty = inventory.namespaces.size + inventory.terminating.length + inventory.dependents.length === 0;
    if (namespace !== undefined && inventory.sizes.has(formatKind(NAMESPACE)) && isEmpty)
      throw new Error(`there is no namespace ${namespace}`);
    const { rules } = defineConfig({ rules: presetNames().map((preset) => ({ preset })) });
    const presets = createRuntime({ ...runtime.config, rules }, runtime.clock, runtime.fleet);
    const scene = new Scene(presets, reader, inventory);
    const obstacles = await Promise.all(SCAN_CHECKS.map((check) => scene.of(check)));
    const isInScope = (problem: Problem): boolean =>
      namespace === undefined ||
      !('service' in problem) ||
      problem.service.namespace === namespace ||
      problem.blocks.length > 0;
    return report(problemsOf(name, obstacles.flat()).filter(isInScope), reader.errors, inventory.now);
  } catch (error) {
    return report(
      [],
      [{ cluster: name, message: `${signal.aborted ? 'stopped before the end: ' : ''}${messageOf(error)}` }],
    );
  }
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

/** Whether any control plane was judged. */
export function hasVerdict({ scanned }: ScanReport): boolean {
  return scanned.planes.some(({ time, kinds }) => time !== undefined && kinds > 0);
}

export function stuckForOf(given: ScanOptions['stuckFor'] = DEFAULT_STUCK_FOR): number {
  const ms = typeof given === 'string' ? parseFlagDuration(given) : given;
  if (ms === undefined || !Number.isFinite(ms) || ms < 0)
    throw new ConfigError(`expected a duration such as 90s, 10m or 7d, not "${given}"`);
  return ms;
}
