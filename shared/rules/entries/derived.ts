import type { KubeObject } from '../../cluster/objects.js';
import { messageOf } from '../../errors.js';
import { isObject } from '../../format/json.js';
import {
  beside,
  formatPlace,
  type PathPattern,
  type FieldPlace,
  placesOf,
  valueAtPlace,
} from '../../format/path-pattern.js';
import { parseQuantity } from '../../format/quantity.js';
import { groupBy } from '../../group-by.js';
import { addAmounts, type Amounts, amountsOf, figureLike, NOTHING, textIfRequired } from '../amounts.js';
import type { Draft } from './draft.js';
import { entriesAt } from './ledger.js';
import type { LedgerConfig } from './schema.js';

// The fields that follow from a ledger: its count, its total, and what goes with its last entry. One that lies in an item
// of a `[*]` list follows from that item's entries, and one outside the list from those of all its items.

export type Shape = Pick<LedgerConfig, 'path' | 'count' | 'total' | 'whenEmpty'>;

export const FINALIZERS: FieldPlace = ['metadata', 'finalizers'];

/** Sets the count and the total of the ledgers at `changed`. Throws if an entry's amounts can't be told. */
export function recount(
  draft: Draft,
  { path, count, total }: Shape,
  changed: readonly FieldPlace[],
  now: number,
): void {
  const { holder } = draft;
  for (const { field, ledgers } of count ? fieldsOf(holder, count, path, changed) : []) {
    const length = lengthOf(holder, ledgers);
    const isText = typeof (textIfRequired(holder, field) ?? valueAtPlace(holder, field)) === 'string';
    draft.set(field, isText ? String(length) : length);
  }
  if (!total) return;
  for (const { field, ledgers } of fieldsOf(holder, total.path, path, changed)) {
    const sums: Amounts = new Map();
    for (const place of ledgers)
      for (const [key, entry] of entriesAt(holder, place) ?? []) {
        try {
          addAmounts(sums, amountsOf(total.amounts, { self: holder, entry, key, now }));
        } catch (error) {
          throw new Error(`cannot total ${formatPlace(field)} over the entries that stay: ${messageOf(error)}`, {
            cause: error,
          });
        }
      }
    draft.set(field, totalOf(holder, field, sums));
  }
}

/** The map at `field` with these sums. A figure that none of them is for becomes 0, and one that is right stays as spelled. */
function totalOf(holder: KubeObject, field: FieldPlace, sums: Amounts): object {
  const stored = valueAtPlace(holder, field) ?? {};
  if (!isObject(stored)) throw new Error(`${formatPlace(field)} is not a map`);
  const figures = new Map(Object.entries(stored));
  const stated = [...figures].filter(([, value]) => parseQuantity(value));
  for (const key of new Set([...stated.map(([key]) => key), ...sums.keys()])) {
    const [sum, was] = [sums.get(key) ?? NOTHING, figures.get(key)];
    if (parseQuantity(was)?.nanos !== sum.nanos)
      figures.set(key, figureLike(sum, [textIfRequired(holder, field), was, stated[0]?.[1]]));
  }
  return Object.fromEntries(figures);
}

/** Removes what goes with the last entry of the ledgers at `changed`, where that has gone. */
export function clear(draft: Draft, { path, whenEmpty }: Shape, changed: readonly FieldPlace[]): void {
  if (!whenEmpty) return;
  const { holder } = draft;
  const emptied = (pattern: PathPattern): FieldPlace[] =>
    fieldsOf(holder, pattern, path, changed).flatMap(({ field, ledgers }) =>
      lengthOf(holder, ledgers) ? [] : [field],
    );
  for (const field of whenEmpty.remove.flatMap(emptied)) draft.set(field, undefined);

  const { finalizers = [] } = draft.holder.metadata;
  const left = finalizers.filter((name) => !whenEmpty.finalizers?.includes(name));
  if (left.length < finalizers.length && lengthOf(holder, placesOf(holder, path)) === 0) draft.set(FINALIZERS, left);
}

/** Whether a field that went in the ledger's own write is there again. Someone has then begun to use the holder anew. */
export function isRefilled(holder: KubeObject, shape: Shape): boolean {
  return (shape.whenEmpty?.remove ?? [])
    .filter((field) => !liesApart(shape)(field))
    .some((field) => placesOf(holder, field).some((place) => valueAtPlace(holder, place) !== undefined));
}

export function inStatus(field: PathPattern | FieldPlace): boolean {
  return field[0] === 'status';
}

/** Whether a field takes a write of its own, where the kind has a status subresource. */
export function liesApart({ path }: Shape): (field: PathPattern | FieldPlace) => boolean {
  return (field) => inStatus(field) !== inStatus(path);
}

export function patternsOf({ path, count, total, whenEmpty }: Shape): PathPattern[] {
  const all = [path, count, total?.path, ...(whenEmpty?.remove ?? []), whenEmpty?.finalizers && FINALIZERS];
  return all.filter((pattern) => pattern !== undefined) as PathPattern[];
}

/** The fields of `pattern` that follow from a changed ledger, each with all the ledgers that it follows from. */
function fieldsOf(
  holder: KubeObject,
  pattern: PathPattern,
  path: PathPattern,
  changed: readonly FieldPlace[],
): { field: FieldPlace; ledgers: FieldPlace[] }[] {
  const fieldOf = (place: FieldPlace): string => formatPlace(beside(pattern, place));
  const wanted = new Set(changed.map(fieldOf));
  return [...groupBy(placesOf(holder, path), fieldOf)]
    .filter(([field]) => wanted.has(field))
    .map(([, ledgers]) => ({ field: beside(pattern, ledgers[0]), ledgers }));
}

/** What is neither a list nor a map may hold anything, so it doesn't count as empty. */
function lengthOf(holder: KubeObject, ledgers: readonly FieldPlace[]): number {
  return ledgers.reduce((sum, place) => sum + (entriesAt(holder, place)?.length ?? 1), 0);
}
