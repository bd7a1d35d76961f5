import { isDeepStrictEqual } from 'node:util';
import type { KubeObject, Resource } from '../../cluster/objects.js';
import { type Operation, remove, set, setAll } from '../../cluster/patch.js';
import { isBehindStatus } from '../../cluster/update.js';
import { formatPlace, outermostList, type FieldPlace, valueAtPlace, withValueAt } from '../../format/path-pattern.js';
import { entriesAt, ledgerOf } from './ledger.js';

/** The API server refuses a patch of more than 10,000 operations, and each removal moves the rest of a list. */
const MOST_OPERATIONS = 500;

/**
 * A holder that is being edited. One request reaches either the status or the rest, so `holder` shows every edit, and the
 * patch has only those on one side.
 */
export class Draft {
  #holder: KubeObject;
  readonly #edits: { readonly place: FieldPlace; readonly operations: readonly Operation[] }[] = [];

  constructor(
    private readonly original: KubeObject,
    private readonly resource: Resource,
    private readonly status: boolean,
  ) {
    this.#holder = original;
  }

  get holder(): KubeObject {
    return this.#holder;
  }

  set(place: FieldPlace, value: unknown): void {
    if (!isDeepStrictEqual(valueAtPlace(this.#holder, place), value))
      this.#edit(place, value, set(this.#holder, place, value));
  }

  remove(place: FieldPlace): void {
    if (valueAtPlace(this.#holder, place) !== undefined) this.#edit(place, undefined, [remove(place)]);
  }

  removeEntries(place: FieldPlace, keys: ReadonlySet<number | string>): void {
    const entries = entriesAt(this.#holder, place) ?? [];
    const left = entries.filter(([key]) => !keys.has(key));
    // From the end, so that no removal shifts the index of another.
    const removals = entries
      .filter(([key]) => keys.has(key))
      .reverse()
      .map(([key]) => remove([...place, key]));
    this.#edit(place, ledgerOf(left, entries), removals);
  }

  patch(): Operation[] {
    const operations = this.#edits.flatMap(({ operations }) => operations);
    if (operations.length <= MOST_OPERATIONS) return operations;
    const wholes = new Map(
      this.#edits.map(({ place }) => outermostList(place)).map((place) => [formatPlace(place), place]),
    );
    const fields = Array.from(wholes.values(), (place) => [place, valueAtPlace(this.#holder, place)] as const);
    return [
      ...setAll(
        this.original,
        fields.filter(([, value]) => value !== undefined),
      ),
      ...fields.flatMap(([place, value]) =>
        value === undefined && valueAtPlace(this.original, place) !== undefined ? remove(place) : [],
      ),
    ];
  }

  #edit(place: FieldPlace, value: unknown, operations: readonly Operation[]): void {
    if (isBehindStatus(this.resource, place) === this.status) this.#edits.push({ place, operations });
    this.#holder = withValueAt(this.#holder, place, value) as KubeObject;
  }
}
