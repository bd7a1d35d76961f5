import type { KubeObject } from '../../cluster/objects.js';
import { isObject, stringifyJson } from '../../format/json.js';
import {
  EACH,
  outermostList,
  type PathPattern,
  type FieldPlace,
  valueAtPlace,
  withValueAt,
} from '../../format/path-pattern.js';
import { valueAt } from '../../format/path.js';
import { patternsOf, type Shape } from './derived.js';

/** What an item of a `[*]` list was like, and where it stood. */
interface Landmark {
  readonly index: number;
  readonly listLength: number;
  readonly likeness: string;
  readonly name: unknown;
}

/** Finds a ledger again in a later state of its holder, where the items of the lists on the way may have changed places. */
export class Trail {
  readonly #steps: (string | Landmark)[];

  /** `shapes` are all the ledgers that a release may have changed in those items. */
  constructor(
    holder: KubeObject,
    place: FieldPlace,
    private readonly shapes: readonly Shape[],
  ) {
    this.#steps = place.map((step, depth) => {
      if (typeof step === 'string') return step;
      const list = valueAtPlace(holder, place.slice(0, depth)) as unknown[];
      const item = list[step];
      return {
        index: step,
        listLength: list.length,
        likeness: this.#likeness(item, place.slice(0, depth)),
        name: nameOf(item),
      };
    });
  }

  /** Undefined if an item on the way is gone, or can't be told from another. */
  placeIn(holder: KubeObject): FieldPlace | undefined {
    const place: (string | number)[] = [];
    for (const step of this.#steps) {
      const next = typeof step === 'string' ? step : this.#indexIn(valueAtPlace(holder, place), place, step);
      if (next === undefined) return undefined;
      place.push(next);
    }
    return place;
  }

  #indexIn(list: unknown, at: FieldPlace, { index, listLength, likeness, name }: Landmark): number | undefined {
    if (!Array.isArray(list)) return undefined;
    const where = (test: (item: unknown) => boolean): number[] =>
      list.flatMap((item, index) => (test(item) ? index : []));
    if (list.length === listLength && this.#likeness(list[index], at) === likeness) return index;
    const alike = where((item) => this.#likeness(item, at) === likeness);
    const found = alike.length || name === undefined ? alike : where((item) => nameOf(item) === name);
    return found.length === 1 ? found[0] : undefined;
  }

  /** The item without the fields that a release changes. */
  #likeness(item: unknown, list: FieldPlace): string {
    if (!isObject(item)) return '';
    const inItem = (pattern: PathPattern): boolean =>
      pattern[list.length] === EACH && list.every((step, depth) => typeof step === 'number' || step === pattern[depth]);
    const fields = this.shapes
      .flatMap(patternsOf)
      .filter(inItem)
      .map((pattern) => outermostList(pattern.slice(list.length + 1)));
    const rest = fields.reduce<unknown>(
      (rest, field) => (valueAt(rest, field) === undefined ? rest : withValueAt(rest, field, undefined)),
      item,
    );
    return stringifyJson(rest ?? null);
  }
}

/** By Kubernetes' convention, this tells the items of a list apart. */
function nameOf(item: unknown): unknown {
  return valueAt(item, ['name']) ?? valueAt(item, ['metadata', 'name']);
}
