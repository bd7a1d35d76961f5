import { kubectlOn } from '../cluster/commands.js';
import type { ObjectRef } from '../cluster/names.js';
import { groupBy } from '../group-by.js';
import { memo } from '../memo.js';
import type { Runtime } from '../reconcile/runtime.js';
import type { Inventory } from './inventory.js';
import type { ListedObject } from './listed.js';
import type { Obstacle } from './obstacle.js';
import type { ScanReader } from './reader.js';

/** Finds the obstacles of one type. It says since when each has lasted, and leaves it to the scan to pass over the young. */
export type ScanCheck = (scene: Scene) => Promise<readonly Obstacle[]> | readonly Obstacle[];

/** One control plane, as one scan sees it. */
export class Scene {
  readonly #results = memo();

  constructor(
    readonly runtime: Runtime,
    readonly reader: ScanReader,
    readonly inventory: Inventory,
  ) {}

  /** What a check, or any other function of the scene, comes to. Each runs once for the same arguments, however many ask. */
  of<T, Rest extends unknown[]>(find: (scene: Scene, ...rest: Rest) => T, ...rest: Rest): T {
    return this.#results(find, memo)(JSON.stringify(rest), () => ({ value: find(this, ...rest) })).value;
  }

  /** Whether something that began then has lasted long enough to be a problem. */
  hasLasted(since: number): boolean {
    return this.inventory.now - since >= this.reader.terms.stuckFor;
  }

  kubectl(verb: string, object: ObjectRef, ...rest: string[]): string {
    return kubectlOn(this.reader.api.plane, verb, object, ...rest);
  }
}

/** The objects that name each UID as an owner. */
export function dependentsByOwner({ inventory }: Scene): ReadonlyMap<string | undefined, readonly ListedObject[]> {
  return byOwner(inventory.dependents);
}

export function byOwner(dependents: readonly ListedObject[]): Map<string | undefined, ListedObject[]> {
  const pairs = dependents.flatMap((listed) => listed.references.map(({ uid }) => ({ uid, listed })));
  return new Map(
    Array.from(
      groupBy(pairs, ({ uid }) => uid),
      ([uid, same]) => [uid, same.map(({ listed }) => listed)],
    ),
  );
}
