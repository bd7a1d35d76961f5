import { Api } from '../cluster/api.js';
import { clusterIdOf } from '../cluster/identity.js';
import type { ControlPlane } from '../cluster/plane.js';
import { messageOf } from '../errors.js';
import type { KnownAttempt } from '../journal/attempts.js';
import type { Runtime } from '../reconcile/runtime.js';

export async function planeNamed(
  { fleet, config }: Runtime,
  cluster: string,
  signal: AbortSignal,
): Promise<ControlPlane> {
  if (!fleet.rootOf(cluster)) {
    const known = config.clusters.map(({ name }) => name).join(', ');
    throw new Error(
      `the journal names this cluster, but only ${known} is at hand: use the --config or --context of the release`,
    );
  }
  const { planes, failures } = await fleet.select(cluster, signal);
  const plane = planes.find(({ name }) => name === cluster);
  if (failures[0]) throw failures[0].error;
  if (!plane) throw new Error('no such project is Ready and among projectNames');
  return plane;
}

/** Safety rule 19: leaves out what came from another cluster of the same name. Records of earlier releases have no id. */
export async function madeIn(plane: ControlPlane, attempts: readonly KnownAttempt[]): Promise<readonly KnownAttempt[]> {
  if (attempts.every(({ clusterId }) => clusterId === undefined)) return attempts;
  const id = await clusterIdOf(new Api(plane, { writable: false })).catch((error: unknown) => {
    const advice = 'if it is, add --any-cluster';
    throw new Error(`cannot tell whether this is the journal's cluster: ${messageOf(error)}; ${advice}`, {
      cause: error,
    });
  });
  return attempts.filter(({ clusterId = id }) => clusterId === id);
}
