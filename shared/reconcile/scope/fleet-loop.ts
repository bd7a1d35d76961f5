import pLimit from 'p-limit';
import type { ControlPlane } from '../../cluster/plane.js';
import { isGlob } from '../../format/glob.js';
import { type Remark, remarkOn } from '../../report/report.js';
import type { Runtime } from '../runtime.js';
import type { Scope } from './scope.js';

/** Enough that a few control planes which hang leave room for the rest. */
const PLANES_AT_ONCE = 64;

/** What kept control planes from being found. */
export interface Missed {
  readonly errors: Remark[];
  readonly skipped: Remark[];
}

/**
 * Visits each control plane of each scope: for sweeps, events, scans and quotas alike. `parts` is what the visits gave.
 * Scans bound their own number, in a way that no hanging control plane can fill.
 */
export async function acrossFleet<S extends Scope, T>(
  runtime: Runtime,
  scopes: readonly S[],
  { signal, atOnce = PLANES_AT_ONCE }: { readonly signal?: AbortSignal | undefined; readonly atOnce?: number },
  visit: (plane: ControlPlane, scope: S, isAlone: boolean) => Promise<T>,
): Promise<Missed & { parts: T[] }> {
  const found = await Promise.all(
    scopes.map(async (scope) => ({ scope, ...(await selectPlanes(runtime, scope, signal)) })),
  );
  const visits = found.flatMap(({ scope, planes }) => planes.map((plane) => ({ plane, scope })));
  return {
    parts: await pLimit(atOnce).map(visits, ({ plane, scope }) => visit(plane, scope, visits.length === 1)),
    errors: found.flatMap(({ errors }) => errors),
    skipped: found.flatMap(({ skipped }) => skipped),
  };
}

export async function selectPlanes(
  { fleet }: Runtime,
  { cluster, server, hints }: Scope,
  signal?: AbortSignal,
): Promise<Missed & { planes: ControlPlane[] }> {
  const { planes, failures } = await fleet.select(cluster, signal, server);
  const errors = failures.map(({ cluster, error }) => remarkOn({ cluster }, error, 'read the projects'));
  if (cluster === undefined || planes.length + failures.length > 0 || (server && isGlob(cluster)))
    return { planes, errors, skipped: [] };
  const message = isGlob(cluster) ? 'no control plane matches' : 'no such project is Ready and among projectNames';
  // Events outlive their projects, whereas a name that was asked for is more likely mistyped.
  return { planes, errors: hints ? [] : [{ cluster, message }], skipped: hints ? [{ cluster, message }] : [] };
}

/** For an answer that holds only if no selected control plane was missed. */
export function checkNoneMissed([missed]: readonly Remark[]): void {
  if (missed) throw new Error(`${missed.cluster}: ${missed.message}`);
}
