import { EVERY_KIND, formatRef, type GroupKind, groupOf, type ObjectRef } from '../../cluster/names.js';
import { knownFinalizer } from '../../rules/dangers/finalizers.js';
import { takesDataAlong } from '../../rules/dangers/kinds.js';
import type { ListedObject } from '../listed.js';
import { customGroups } from '../operators/installation.js';
import type { Scene } from '../scene.js';
import { lineageEverywhere, lineageInScope } from './lineage.js';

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
export async function lossByDeleting(scene: Scene, listed: ListedObject): Promise<Loss | undefined> {
  const harm = harmOfDeleting(listed);
  return harm
    ? { object: listed.object, risk: `Deleting it ${harm}.`, fix: DISOWN }
    : lossAmongDependents(scene, listed);
}

/** What the garbage collector would destroy once the object is gone. `abandoned` is a finalizer that nobody acts on. */
export async function lossAmongDependents(
  scene: Scene,
  listed: ListedObject,
  abandoned?: string,
): Promise<Loss | undefined> {
  const { namespace } = listed.object;
  const { dependents, unread } = namespace === undefined ? await scene.of(lineageEverywhere) : scene.of(lineageInScope);
  const going = new Set([listed]);
  for (const owner of going) {
    for (const dependent of dependents.get(owner.object.uid) ?? []) {
      const { object } = dependent;
      const harm = harmOfDeleting(dependent, abandoned);
      if (harm)
        return { object, risk: `When it goes, ${formatRef(object)} is deleted with it, which ${harm}.`, fix: DISOWN };
      going.add(dependent);
    }
  }
  const kind = scene.of(unreadKind, namespace !== undefined) ?? unread.get(namespace);
  if (kind === undefined) return undefined;
  return {
    risk: `${kind} could not be read, so data may go with it unseen.`,
    fix: `Scan again once ${kind} can be listed.`,
  };
}

/**
 * A kind whose objects could go along unseen, and do harm: one that holds data, or a custom one, whose finalizers may do
 * anything. Whoever skips a custom kind vouches for it. A namespaced object can own only namespaced ones.
 */
function unreadKind(scene: Scene, onlyNamespaced: boolean): string | undefined {
  const { inventory, reader } = scene;
  const mayHarm = (kind: GroupKind): boolean => takesDataAlong(kind) || scene.of(customGroups).has(kind.group);
  const unlisted = inventory.served.resources
    .filter((resource) => resource.namespaced || !onlyNamespaced)
    .find((resource) =>
      reader.skips(resource) ? takesDataAlong(resource) : inventory.failures.has(resource) && mayHarm(resource),
    );
  const undiscovered = inventory.served.failures.find(({ apiVersion }) =>
    mayHarm({ group: groupOf(apiVersion), kind: EVERY_KIND }),
  );
  return unlisted?.kind ?? undiscovered?.apiVersion;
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
