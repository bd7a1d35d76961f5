import type { KubeObject } from '../cluster/objects.js';
import { isObject } from '../format/json.js';
import {
  outermostList,
  parsePathPattern,
  parsePlace,
  type PathPattern,
  type FieldPlace,
  valueAtPlace,
  withValueAt,
} from '../format/path-pattern.js';
import { groupBy } from '../group-by.js';
import type { JournalRecord, RemovedEntry } from './record.js';

export interface JournaledChange extends Pick<JournalRecord, 'action' | 'removed'> {
  /** Fields that the write replaces or removes, beyond those that `removed` names. */
  readonly overwrites?: readonly FieldPlace[] | undefined;
}

const IDENTIFYING = ['name', 'namespace', 'uid', 'resourceVersion', 'deletionTimestamp', 'finalizers'];

/**
 * A journal record's `before`: as much of the holder as an undo needs. Bodies hold secrets, such as a Pod's environment
 * or a Secret's other keys, so only a holder that is deleted is stored whole.
 */
export function beforeOf(holder: KubeObject, { action, removed = [], overwrites = [] }: JournaledChange): KubeObject {
  if (action === 'delete') return holder;
  let excerpt: unknown = { apiVersion: holder.apiVersion, kind: holder.kind };
  const keep = (field: FieldPlace | PathPattern, part = (value: unknown): unknown => value): void => {
    // The items of a list are told apart by their content and their neighbours, so a list is kept whole.
    const place = outermostList(field);
    const value = valueAtPlace(holder, place);
    if (value !== undefined) excerpt = withValueAt(excerpt, place, place.length < field.length ? value : part(value));
  };

  for (const [path, entries] of groupBy(removed, ({ path }) => path))
    keep(parsePlace(path, holder) ?? [path], (ledger) => (isObject(ledger) ? mapOf(entries) : ledger));
  for (const path of new Set(removed.flatMap(({ whenEmpty }) => whenEmpty?.remove ?? [])))
    keep(parsePathPattern(path) ?? [path]);
  for (const field of [...overwrites, ...IDENTIFYING.map((key) => ['metadata', key])]) keep(field);
  return excerpt as KubeObject;
}

function mapOf(entries: readonly RemovedEntry[]): object {
  return Object.fromEntries(entries.map(({ key, entry }) => [key, entry]));
}
