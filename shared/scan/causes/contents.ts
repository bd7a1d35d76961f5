import { formatKind, parseKind } from '../../cluster/names.js';
import { groupBy } from '../../group-by.js';
import { deadApiServices } from '../checks/dead-apiservice.js';
import { stuckFinalizers } from '../checks/stuck-finalizer.js';
import { stuckPods } from '../checks/stuck-pod.js';
import { unlistableKinds } from '../checks/unlistable-kind.js';
import type { Condition } from '../conditions.js';
import { crdNameOf, scannedKinds } from '../kinds.js';
import type { ListedObject } from '../listed.js';
import { type Obstacle, reachedFrom } from '../obstacle.js';
import type { Scene } from '../scene.js';
import { aFew, nameObjects } from '../wording.js';
import { refusersIn } from './complaints.js';
import { refusals } from './refusals.js';
import { untouched } from './untouched.js';

export const WIPING =
  "Wiping a Namespace's finalizers only hides the problem: what is left in it stays in etcd, and comes back with the name.";

/** By terminating namespace, the objects in it that are not terminating themselves. */
export function undeletedByNamespace({ inventory }: Scene): ReadonlyMap<string | undefined, readonly ListedObject[]> {
  const isLeft = ({ object, deletion }: ListedObject): boolean =>
    !deletion && inventory.namespaces.get(object.namespace ?? '')?.deletion !== undefined;
  return groupBy(inventory.where(isLeft), ({ object }) => object.namespace);
}

/** By namespace, what keeps the terminating objects in it. */
async function terminatingByNamespace(scene: Scene): Promise<ReadonlyMap<string | undefined, readonly Obstacle[]>> {
  const [finalizers, pods] = await Promise.all([scene.of(stuckFinalizers), scene.of(stuckPods)]);
  const held = new Set(finalizers.map(({ object }) => object.uid));
  return groupBy(
    [...finalizers, ...pods.filter(({ object }) => !held.has(object.uid))],
    ({ object }) => object.namespace,
  );
}

/** Why the namespace controller hasn't finished with a namespace. There is always an answer, if only that it hasn't. */
export async function keepingContents(
  scene: Scene,
  namespace: ListedObject,
  conditions: readonly Condition[],
): Promise<Obstacle[]> {
  const { inventory } = scene;
  const { object } = namespace;
  const undeleted = scene.of(undeletedByNamespace).get(object.name) ?? [];
  const [apiServices, terminating, refusing, unlistable, left] = await Promise.all([
    scene.of(deadApiServices),
    scene.of(terminatingByNamespace),
    scene.of(refusals),
    unlistableIn(scene, object.name),
    untouched(scene, undeleted, 'DELETE', 'The namespace controller has not deleted an object'),
  ]);
  const shielded = left.filter(({ waitsFor }) => waitsFor.length > 0);
  // The controller writes to these two subresources of the Namespace, so a webhook for `*/*` holds even an empty one.
  const unfinalized = new Set(
    ['status', 'finalize'].flatMap((subresource) => refusing('UPDATE', namespace, subresource)),
  );
  const causes = [...apiServices, ...(terminating.get(object.name) ?? []), ...unlistable, ...shielded, ...unfinalized];

  // From here on, only the controller's own conditions tell of what this scan can't see.
  const complaint = (type: string): string | undefined =>
    conditions.find((condition) => condition.type === type && condition.status === 'True')?.message;
  const add = (cause: string, reason: string, fix: string): void =>
    void causes.push({
      object,
      cause,
      reason,
      fix,
      risk: WIPING,
      command: scene.kubectl('describe', object),
      waitsFor: [],
    });

  if (apiServices.length === 0 && complaint('NamespaceDeletionDiscoveryFailure') !== undefined) {
    const down = inventory.served.failures.map(({ apiVersion }) => apiVersion);
    add(
      'The namespace controller cannot discover every API',
      down.length ? `${aFew(down)} did not answer this scan either.` : 'Every API answered this scan.',
      down.length ? 'Mend or delete the APIService behind it.' : 'Wait for the next try of the namespace controller.',
    );
  }
  const failure = complaint('NamespaceDeletionContentFailure');
  if (failure !== undefined) {
    const dead = Array.from(reachedFrom(shielded), (obstacle) => obstacle.problem && obstacle.detail);
    const refusers = refusersIn(scene, object, failure, undeleted, dead);
    causes.push(...refusers);
    if (refusers.length + shielded.length + unlistable.length === 0)
      add(
        'The namespace controller fails to delete some contents',
        'Its condition NamespaceDeletionContentFailure says why.',
        'Mend what refuses the deletion.',
      );
  }
  const remaining = complaint('NamespaceContentRemaining')?.split(' ') ?? [];
  const unseen = scannedKinds(inventory.served).filter(
    (kind) => !inventory.objectsOf(kind) && remaining.includes(crdNameOf(kind)),
  );
  if (unseen.length > 0)
    add(
      'Objects remain that this scan could not read',
      `The namespace controller reports objects of ${aFew(unseen.map(formatKind))}.`,
      'Scan again, as an identity that may list them.',
    );
  if (causes.length === 0)
    add(
      'The namespace controller has not finished',
      left.length
        ? `Nothing has deleted ${nameObjects(left.map((each) => each.object))}.`
        : 'Nothing that could be read is left in it.',
      'Give it a few minutes, as it backs off after a failure. Then check that kube-controller-manager is running.',
    );
  return causes;
}

/** Conversion is needed only where objects are stored in another version, so a list in that namespace is the test. */
async function unlistableIn(scene: Scene, namespace: string): Promise<Obstacle[]> {
  const { api, terms } = scene.reader;
  const tests = (await scene.of(unlistableKinds)).map(async (obstacle) => {
    if (obstacle.problem?.type !== 'unlistable-kind' || !obstacle.problem.namespaced) return [];
    if (terms.namespace === namespace) return obstacle;
    const kind = parseKind(obstacle.problem.hides);
    const list = async (): Promise<unknown> =>
      api.collect(await api.require(kind), { namespace, metadataOnly: true }, () => undefined);
    return (await scene.reader.attempt(kind, list)) ? [] : obstacle;
  });
  return (await Promise.all(tests)).flat();
}
