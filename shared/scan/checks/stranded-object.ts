import { commandFor } from '../../cluster/commands.js';
import { NAMESPACE, type ObjectRef } from '../../cluster/names.js';
import { takesDataAlong } from '../../rules/dangers/kinds.js';
import type { Obstacle } from '../obstacle.js';
import type { Scene } from '../scene.js';

/** Objects whose Namespace is gone, as when someone wiped its `spec.finalizers`. No rule is suggested. */
export async function strandedObjects({ inventory, reader }: Scene): Promise<Obstacle[]> {
  if (!inventory.objectsOf(NAMESPACE)) return [];
  const namespaceOf = ({ namespace = '' }: ObjectRef): ObjectRef => ({ ...NAMESPACE, name: namespace });
  const suspects = inventory.where(
    ({ object: { namespace } }) => namespace !== undefined && !inventory.namespaces.has(namespace),
  );
  // The Namespace may be newer than its list, and the objects may have gone before it did.
  const read = await reader.sight(suspects.map(({ object }) => namespaceOf(object)));
  const homeless = suspects.filter(({ object }) => read(namespaceOf(object)).state === 'absent');
  const stranded = await reader.again(homeless, true, (_item, listed) => listed);

  return stranded.map(({ object, createdAt, deletion }) => {
    const { name } = namespaceOf(object);
    const isData = takesDataAlong(object);
    return {
      object,
      since: deletion?.at ?? createdAt,
      problem: { type: 'stranded-object' },
      refuses: true,
      atStake: isData ? object : undefined,
      cause: `Namespace ${name} was removed before its contents${isData ? ', and they hold data' : ''}`,
      reason:
        'The API server refuses to change an object whose Namespace is gone. It stays in etcd, and what it runs or holds may still be in use.',
      risk: `Whoever creates a Namespace of that name gets all of it back.${isData ? ' Deleting that Namespace again destroys the data.' : ''}`,
      fix: 'Create the Namespace again, save what is still needed, and delete it.',
      command: commandFor(reader.api.plane, ['kubectl', 'create', 'namespace', name]),
      waitsFor: [],
    };
  });
}
