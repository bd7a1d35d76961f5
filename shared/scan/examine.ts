import { addAbortListener, setMaxListeners } from 'node:events';
import { Api } from '../cluster/api.js';
import { formatKind, homeOf, NAMESPACE, type ObjectRef } from '../cluster/names.js';
import { apiVersionOf } from '../cluster/objects.js';
import type { ControlPlane } from '../cluster/plane.js';
import { ConfigError, messageOf } from '../errors.js';
import type { Runtime } from '../reconcile/runtime.js';
import type { ScanError, ScanReport } from '../report/problem.js';
import { remarkOn } from '../report/report.js';
import type { KindsRead } from '../report/sink.js';
import { findKind } from '../tools/find-kind.js';
import { SCAN_CHECKS } from './checks/index.js';
import { type Obstacle, reachedFrom } from './obstacle.js';
import { type Curable, type Verdicts, verdictsOn } from './problems.js';
import { ScanReader, type ScanTerms } from './reader.js';
import { Scene } from './scene.js';
import { inScanSlot } from './slots.js';
import { takeInventory } from './take-inventory.js';

export interface ExamineOptions extends Omit<ScanTerms, 'skip'> {
  /** Kinds to leave unread, named as for kubectl. */
  readonly skip: readonly string[];
  /** In a fleet, a kind to skip may be served here and not there. In a single control plane that is a typo. */
  readonly isAlone?: boolean | undefined;
  readonly scheduled?: boolean | undefined;
  /** Only this object's problems, and those that it waits for. */
  readonly target?: ObjectRef | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** The scan of one control plane, with the cures that its report only tells of. */
export interface Examination {
  readonly plane: ControlPlane;
  readonly report: ScanReport;
  readonly curable: readonly Curable[];
  readonly kinds: KindsRead;
}

const NO_VERDICTS: Verdicts = { problems: [], younger: [], ignored: [], curable: [] };

/** Inventory, checks, verdicts. Whatever fails is in the report. */
export async function examine(runtime: Runtime, plane: ControlPlane, options: ExamineOptions): Promise<Examination> {
  // Node 20 never frees what AbortSignal.any ties to a signal, so the lists get one that ends with this scan.
  const own = new AbortController();
  const { signal } = own;
  setMaxListeners(0, signal);
  const listening = options.signal && addAbortListener(options.signal, () => own.abort(options.signal?.reason));
  const connect = (): Api => new Api(plane, { writable: false, signal });
  const finish = ({ curable, ...verdicts }: Verdicts, all: readonly ScanError[], scene?: Scene): Examination => {
    const uncovered = options.scheduled ? all.filter(({ forbidden }) => forbidden) : [];
    const errors = all.filter((error) => !uncovered.includes(error));
    const { objects = 0, kinds = 0 } = scene?.reader.progress ?? {};
    const scannedPlane = {
      name: plane.name,
      objects,
      kinds,
      ...(scene && { time: new Date(scene.inventory.now).toISOString() }),
      ...(uncovered.length > 0 && { notCovered: uncovered.flatMap(({ unread }) => unread ?? []) }),
    };
    const scanned = { clusters: [plane.name], objects, kinds, planes: [scannedPlane] };
    return {
      plane,
      curable,
      kinds: kindsReadIn(scene),
      report: { version: 1, ok: errors.length === 0, scanned, ...verdicts, errors },
    };
  };

  const read = async (api: Api, heard: () => void): Promise<Examination> => {
    const onProgress: ExamineOptions['onProgress'] = (progress) => {
      heard();
      options.onProgress?.(progress);
    };
    const reader = new ScanReader(api, {
      ...options,
      onProgress,
      onListing: heard,
      skip: await kindsToSkip(api, options),
    });
    const scene = new Scene(runtime, reader, await takeInventory(reader));
    requireNamespace(scene);
    const found = await Promise.all(SCAN_CHECKS.map(async (check) => scene.of(check)));
    return finish(verdictsOn(scene, inScope(found.flat(), options)), reader.errors, scene);
  };

  try {
    return await inScanSlot(connect, read);
  } catch (error) {
    if (error instanceof ConfigError && options.isAlone) throw error;
    const message = `${signal.aborted ? 'stopped before the end: ' : ''}${messageOf(error)}`;
    return finish(NO_VERDICTS, [{ ...remarkOn({ cluster: plane.name }, error), message }]);
  } finally {
    listening?.[Symbol.dispose]();
  }
}

function kindsReadIn(scene: Scene | undefined): KindsRead {
  const served = scene?.inventory.served.resources ?? [];
  const listed = served.filter((resource) => scene?.inventory.objectsOf(resource));
  return {
    listed: [...new Set(listed.flatMap((resource) => [formatKind(resource), apiVersionOf(resource)]))].sort(),
    unlisted: served.filter((resource) => !scene?.inventory.objectsOf(resource)).map(formatKind),
  };
}

async function kindsToSkip(api: Api, { skip, isAlone }: ExamineOptions): Promise<ScanTerms['skip']> {
  const kinds = await Promise.all(skip.map((typed) => findKind(api, typed)));
  const typo = isAlone ? skip.find((_typed, at) => !kinds[at]) : undefined;
  if (typo !== undefined) throw new ConfigError(`cannot skip "${typo}": ${api.plane.name} serves no such kind`);
  return kinds.filter((kind) => kind !== undefined);
}

/** A mistyped name must not pass for a healthy namespace. One that is gone may still have objects stranded in it. */
function requireNamespace({ inventory, reader: { terms } }: Scene): void {
  if (terms.namespace === undefined || inventory.objectsOf(NAMESPACE)?.length !== 0) return;
  if (inventory.where(({ object }) => object.namespace !== undefined).length === 0)
    throw new Error(`there is no namespace ${terms.namespace}`);
}

/** The obstacles that were asked about, and all that those wait for. */
function inScope(obstacles: readonly Obstacle[], { namespace, target }: ExamineOptions): Obstacle[] {
  const isAskedAbout = (obstacle: Obstacle): boolean => {
    const { object } = obstacle;
    if (target) return object.uid === target.uid;
    const home = homeOf(object);
    return namespace === undefined || home === namespace || (!!obstacle.problem && !!obstacle.reachesNamespace);
  };
  return [...reachedFrom(obstacles.filter(isAskedAbout))];
}
