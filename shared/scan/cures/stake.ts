import { formatRef, type ObjectRef } from '../../cluster/names.js';
import { knownFinalizer } from '../../rules/dangers/finalizers.js';
import { takesDataAlong } from '../../rules/dangers/kinds.js';
import { VOLUME_CLAIM } from '../kinds.js';
import type { ListedObject } from '../listed.js';
import { dependentsByOwner, type Scene } from '../scene.js';

/** Why no cure may make an object go. */
export interface Loss {
  /** Absent if what would go along can't be seen. */
  readonly object?: ObjectRef;
  /** A sentence, in which "it" is the object that the cure would make go. */
  readonly risk: string;
  /** How to make a cure safe. */
  readonly fix: string;
}

const DISOWN = 'To keep what is at stake, remove its ownerReference, and scan again.';

/** What deleting the object would destroy: itself, or something that it owns at any depth. */
export function lossByDeleting(scene: Scene, listed: ListedObject): Loss | undefined {
  const harm = harmOfDeleting(listed);
  return harm
    ? { object: listed.object, risk: `Deleting it ${harm}.`, fix: DISOWN }
    : lossAmongDependents(scene, listed);
}

/** What the garbage collector would destroy once the object is gone. `abandoned` is a finalizer that nobody acts on. */
export function lossAmongDependents(scene: Scene, listed: ListedObject, abandoned?: string): Loss | undefined {
  const { inventory } = scene;
  const going = new Set([listed]);
  for (const owner of going) {
    for (const dependent of scene.of(dependentsByOwner).get(owner.object.uid) ?? []) {
      const { object } = dependent;
      const harm = harmOfDeleting(dependent, abandoned);
      if (harm)
        return { object, risk: `When it goes, ${formatRef(object)} is deleted with it, which ${harm}.`, fix: DISOWN };
      going.add(dependent);
    }
  }
  const isBlind = !inventory.objectsOf(VOLUME_CLAIM) && inventory.isServed(VOLUME_CLAIM);
  return isBlind
    ? {
        risk: 'PersistentVolumeClaims could not be read, and one of them may go with it.',
        fix: 'Scan again, as an identity that may list them.',
      }
    : undefined;
}

function harmOfDeleting({ object, finalizers, deletion }: ListedObject, abandoned?: string): string | undefined {
  if (takesDataAlong(object)) return 'can destroy data that no journal brings back';
  for (const name of finalizers) {
    const known = knownFinalizer(name, object);
    if (known?.stake === 'data') return `sets off ${name}, the finalizer that guards ${known.guards}`;
    // The finalizers of an object that is terminating have been set off already.
    if (deletion) continue;
    if (known?.stake === 'leak') return `sets off ${name}, the finalizer that guards ${known.guards}`;
    if (!known && name !== abandoned)
      return `sets off ${name}, an unknown finalizer that may destroy something outside the cluster`;
  }
  return undefined;
}
