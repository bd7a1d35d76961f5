import type { ObjectRef } from '../cluster/names.js';
import { knownFinalizer } from '../rules/dangers/finalizers.js';
import { takesDataAlong } from '../rules/dangers/kinds.js';
import type { ListedObject } from './listed.js';

/** By an object's UID, the data that deleting it would destroy: itself, or something that it owns at any remove. */
export function dataAtStake(dependents: readonly ListedObject[]): ReadonlyMap<string | undefined, ObjectRef> {
  const atStake = new Map(dependents.filter(standsForData).map(({ object }) => [object.uid, object]));
  const referencesOf = new Map(dependents.map(({ object, references }) => [object.uid, references]));
  // A Map visits what is added on the way, so this climbs to the topmost owners.
  for (const [uid, data] of atStake) {
    for (const owner of referencesOf.get(uid) ?? []) if (!atStake.has(owner.uid)) atStake.set(owner.uid, data);
  }
  return atStake;
}

function standsForData({ object, finalizers }: ListedObject): boolean {
  return takesDataAlong(object) || finalizers.some(({ name }) => knownFinalizer(name)?.stake === 'data');
}
