import type { KubeObject } from '../../cluster/objects.js';
import { compile, MAP } from '../../cel/cel.js';
import {
  beside,
  formatPlace,
  parsePathPattern,
  type PathPattern,
  patternOf,
  type FieldPlace,
  valueAtPlace,
} from '../../format/path-pattern.js';
import type { RemovedEntry } from '../../journal/record.js';
import type { Shape } from './derived.js';
import type { EntryRecord } from './records.js';
import { ENTRY_VARIABLES } from './schema.js';

/** An entry for the journal, with all that `restore` must know of its ledger, as the rule may have changed by then. */
export function journaled(
  { ledger, place, key, entry }: EntryRecord,
  before: KubeObject,
  after: KubeObject,
): RemovedEntry {
  const { count, total, whenEmpty } = ledger;
  const went = (field: FieldPlace): boolean =>
    valueAtPlace(before, field) !== undefined && valueAtPlace(after, field) === undefined;
  const remove = (whenEmpty?.remove ?? []).filter((pattern) => went(beside(pattern, place))).map(formatPlace);
  const finalizers = (before.metadata.finalizers ?? []).filter((name) => !after.metadata.finalizers?.includes(name));
  return {
    path: formatPlace(place),
    key,
    entry: entry?.value,
    ...(count && { count: formatPlace(count) }),
    ...(total && { total: { path: formatPlace(total.path), amounts: total.amounts.source } }),
    ...(whenEmpty && remove.length + finalizers.length > 0 && { whenEmpty: { remove, finalizers } }),
  };
}

/** The inverse, for the entry's ledger at `place`. */
export function shapeOf({ count, total, whenEmpty }: RemovedEntry, place: FieldPlace): Shape {
  const parse = (text: string): PathPattern => parsePathPattern(text) ?? [text];
  return {
    path: patternOf(place),
    count: count === undefined ? undefined : parse(count),
    total: total && { path: parse(total.path), amounts: compile(total.amounts, ENTRY_VARIABLES, MAP) },
    whenEmpty: whenEmpty && { remove: whenEmpty.remove.map(parse), finalizers: [...whenEmpty.finalizers] },
  };
}
