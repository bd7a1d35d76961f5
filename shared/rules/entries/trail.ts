import type { KubeObject } from '../../cluster/objects.js';
import { isObject, stringifyJson } from '../../format/json.js';
import {
  EACH,
  type FieldPlace,
  outermostList,
  type PathPattern,
  valueAtPlace,
  withValueAt,
} from '../../format/path-pattern.js';
import { valueAt } from '../../format/path.js';
import { groupBy } from '../../group-by.js';
import { patternsOf, type Shape } from './derived.js';

/** What an item of a `[*]` list was like, and where it stood. */
interface Landmark {
  readonly index: number;
  readonly listLength: number;
  readonly likeness: string;
  readonly name: unknown;
}

interface ListIndex {
  readonly items: readonly Landmark[];
  readonly byLikeness: ReadonlyMap<string, readonly Landmark[]>;
  readonly byName: ReadonlyMap<unknown, readonly Landmark[]>;
}

/** Finds a ledger again in a later state of its holder, where the items of the lists on the way may have changed places. */
export interface Trail {
  /** Undefined if an item on the way is gone, or can't be told from another. */
  placeIn(holder: KubeObject): FieldPlace | undefined;
}

/** The trails of one holder. They share one index of each list, so that following all of them takes linear time. */
export class Trails {
  readonly #indexes = new WeakMap<unknown[], ListIndex>();
  readonly #patterns: readonly PathPattern[];

  /** `shapes` are all the ledgers that a release may have changed in the items. */
  constructor(shapes: readonly Shape[]) {
    this.#patterns = shapes.flatMap(patternsOf);
  }

  to(place: FieldPlace, holder: KubeObject): Trail {
    return this.#along(
      place.map((step, depth) =>
        typeof step === 'string' ? step : this.#indexOf(holder, place.slice(0, depth))?.items[step],
      ),
    );
  }

  /** A method of its own, so that the closure keeps no holder in memory. */
  #along(steps: readonly (string | Landmark | undefined)[]): Trail {
    const placeIn = (holder: KubeObject): FieldPlace | undefined => {
      const place: (string | number)[] = [];
      for (const step of steps) {
        const next = typeof step === 'object' ? findAgain(step, this.#indexOf(holder, place)) : step;
        if (next === undefined) return undefined;
        place.push(next);
      }
      return place;
    };
    return { placeIn };
  }

  #indexOf(holder: KubeObject, at: FieldPlace): ListIndex | undefined {
    const list = valueAtPlace(holder, at);
    if (!Array.isArray(list)) return undefined;
    const index = this.#indexes.get(list) ?? indexList(list, this.#changedIn(at));
    this.#indexes.set(list, index);
    return index;
  }

  /** The fields of this list's items that a release changes. */
  #changedIn(list: FieldPlace): string[][] {
    const inItem = (pattern: PathPattern): boolean =>
      pattern[list.length] === EACH && list.every((step, depth) => typeof step === 'number' || step === pattern[depth]);
    return this.#patterns.filter(inItem).map((pattern) => outermostList(pattern.slice(list.length + 1)));
  }
}

function indexList(list: readonly unknown[], changed: readonly string[][]): ListIndex {
  const items = list.map((item, index) => ({
    index,
    listLength: list.length,
    likeness: likenessOf(item, changed),
    // By Kubernetes' convention, this tells the items of a list apart.
    name: valueAt(item, ['name']) ?? valueAt(item, ['metadata', 'name']),
  }));
  return { items, byLikeness: groupBy(items, ({ likeness }) => likeness), byName: groupBy(items, ({ name }) => name) };
}

/** The item without the fields that a release changes. */
function likenessOf(item: unknown, changed: readonly string[][]): string {
  if (!isObject(item)) return '';
  const rest = changed.reduce<unknown>(
    (rest, field) => (valueAt(rest, field) === undefined ? rest : withValueAt(rest, field, undefined)),
    item,
  );
  return stringifyJson(rest ?? null);
}

function findAgain({ index, listLength, likeness, name }: Landmark, list: ListIndex | undefined): number | undefined {
  if (list?.items.length === listLength && list.items[index]?.likeness === likeness) return index;
  const found = list?.byLikeness.get(likeness) ?? (name === undefined ? undefined : list?.byName.get(name));
  return found?.length === 1 ? found[0]?.index : undefined;
}
