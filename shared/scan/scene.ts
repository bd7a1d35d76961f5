import type { Runtime } from '../reconcile/runtime.js';
import type { Inventory } from './inventory.js';
import type { Obstacle } from './obstacle.js';
import type { ScanReader } from './reader.js';

/** Finds the obstacles of one type. It says since when each has lasted, and leaves it to the scan to pass over the young. */
export type ScanCheck = (scene: Scene) => Promise<readonly Obstacle[]>;

/** One control plane, as one scan sees it. */
export class Scene {
  readonly #results = new Map<unknown, unknown>();

  constructor(
    readonly runtime: Runtime,
    readonly reader: ScanReader,
    readonly inventory: Inventory,
  ) {}

  /** What a check, or any other function of the scene, comes to. Each runs once, however many others ask. */
  of<T>(find: (scene: Scene) => T): T {
    if (!this.#results.has(find)) this.#results.set(find, find(this));
    return this.#results.get(find) as T;
  }

  /** Whether something that began then has lasted long enough to be a problem. */
  hasLasted(since: number): boolean {
    return this.inventory.now - since >= this.reader.terms.stuckFor;
  }
}
