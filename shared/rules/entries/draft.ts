import { isDeepStrictEqual } from 'node:util';
import type { KubeObject, Resource } from '../../cluster/objects.js';
import { type Operation, remove, set, setAll } from '../../cluster/patch.js';
import { isBehindStatus } from '../../cluster/update.js';
import { type FieldPlace, formatPlace, outermostList, valueAtPlace, withValueAt } from '../../format/path-pattern.js';
import { entriesAt, ledgerOf } from './ledger.js';

/** The API server refuses a patch of more than 10,000 operations, and each removal moves the rest of a list. */
const MOST_OPERATIONS = 500;

/** A holder that is being edited. The original stays as it is. */
export class Draft {
  #holder: KubeObject;
  readonly #edits: { readonly place: FieldPlace; readonly operations: readonly Operation[] }[] = [];
  /** Copies that nobody else has seen. They are edited in place, or editing each item of a list would be quadratic. */
  readonly #ownLists = new Set<unknown>();

  constructor(private readonly original: KubeObject) {
    this.#holder = original;
  }

  /** With the edits so far. Later ones don't show in it. */
  get holder(): KubeObject {
    this.#ownLists.clear();
    return this.#holder;
  }

  get edited(): FieldPlace[] {
    return this.#edits.map(({ place }) => place);
  }

  valueAt(place: FieldPlace): unknown {
    return valueAtPlace(this.#holder, place);
  }

  /** Undefined removes the field. */
  set(place: FieldPlace, value: unknown): void {
    if (!isDeepStrictEqual(this.valueAt(place), value))
      this.#edit(place, value, value === undefined ? [remove(place)] : set(this.#holder, place, value));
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

  /** One request reaches either the status or the rest, so a patch has only the edits on one side. */
  patch(resource: Resource, status: boolean): Operation[] {
    const edits = this.#edits.filter(({ place }) => isBehindStatus(resource, place) === status);
    const operations = edits.flatMap(({ operations }) => operations);
    if (operations.length <= MOST_OPERATIONS) return operations;
    const wholes = new Map(edits.map(({ place }) => outermostList(place)).map((place) => [formatPlace(place), place]));
    const fields = Array.from(wholes.values(), (place) => [place, valueAtPlace(this.holder, place)] as const);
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
    this.#edits.push({ place, operations });
    const outer = outermostList(place);
    const [index, ...inItem] = place.slice(outer.length) as [number?, ...FieldPlace];
    if (index !== undefined) {
      const stored = this.valueAt(outer) as unknown[];
      const list = this.#ownLists.has(stored) ? stored : [...stored];
      list[index] = withValueAt(list[index], inItem, value);
      this.#ownLists.add(list);
      value = list;
    }
    this.#holder = withValueAt(this.#holder, outer, value) as KubeObject;
  }
}
