import { unlistableKinds } from '../checks/unlistable-kind.js';
import { crdNameOf } from '../kinds.js';
import { isBeingDeleted, type ListedObject, type Terminating } from '../listed.js';
import type { Obstacle } from '../obstacle.js';
import { dependentsByOwner, type Scene } from '../scene.js';
import { untouched } from './untouched.js';
import { usersOf } from './users.js';

/** What keeps a terminating object, by its UID. */
export type ObstaclesOf = (uid: string | undefined) => readonly Obstacle[];

/** What the controller behind this finalizer waits for, where Kubernetes' own design says so. */
export async function awaitedBy(
  scene: Scene,
  listed: Terminating,
  finalizer: string,
  holding: ObstaclesOf,
): Promise<Obstacle[]> {
  const { object } = listed;
  const toBeDeleted = async (all: readonly ListedObject[], cause: string): Promise<Obstacle[]> => [
    ...all.filter(isBeingDeleted).flatMap((each) => holding(each.object.uid)),
    ...(await untouched(
      scene,
      all.filter((each) => !isBeingDeleted(each)),
      'DELETE',
      cause,
    )),
  ];
  // The garbage collector stalls on a kind that it can't list.
  const orStalled = async (found: Obstacle[]): Promise<Obstacle[]> =>
    found.some(({ problem, waitsFor }) => problem ?? waitsFor.length > 0)
      ? found
      : [...found, ...(await scene.of(unlistableKinds))];
  const dependents = (): readonly ListedObject[] => scene.of(dependentsByOwner).get(object.uid) ?? [];

  switch (finalizer) {
    case 'foregroundDeletion': {
      const blocking = dependents().filter(({ references }) =>
        references.some(({ uid, blockOwnerDeletion }) => uid === object.uid && blockOwnerDeletion),
      );
      return orStalled(await toBeDeleted(blocking, 'The garbage collector has not deleted a dependent'));
    }
    case 'orphan':
      return orStalled(
        await untouched(scene, dependents(), 'UPDATE', 'The garbage collector has not released a dependent'),
      );
    case 'customresourcecleanup.apiextensions.k8s.io': {
      const kind = scene.inventory.served.resources.find((resource) => crdNameOf(resource) === object.name);
      const unlistable = (await scene.of(unlistableKinds)).filter((each) => each.object.name === object.name);
      const instances = (kind && scene.inventory.objectsOf(kind)) ?? [];
      return [...unlistable, ...(await toBeDeleted(instances, 'The API server has not deleted an object of the kind'))];
    }
    default:
      return (await usersOf(scene, object, finalizer)).flatMap((user) => {
        const held = holding(user.object.uid);
        return held.length > 0 ? held : { ...user, waitsFor: [] };
      });
  }
}
