import type { KubeObject } from '../../cluster/objects.js';
import { isObject } from '../../format/json.js';
import { type FieldPlace, valueAtPlace } from '../../format/path-pattern.js';

/** A list's keys are its indexes. */
export type LedgerEntry = readonly [key: number | string, value: unknown];

/** Undefined if something other than a list or a map lies at the place. */
export function entriesAt(holder: KubeObject, place: FieldPlace): LedgerEntry[] | undefined {
  const ledger = valueAtPlace(holder, place) ?? [];
  if (Array.isArray(ledger)) return [...(ledger as unknown[]).entries()];
  return isObject(ledger) ? Object.entries(ledger) : undefined;
}

/** The inverse of `entriesAt`. With no entries left, `like` tells a list from a map. */
export function ledgerOf(entries: readonly LedgerEntry[], like = entries): unknown {
  return typeof like[0]?.[0] === 'number' ? entries.map(([, value]) => value) : Object.fromEntries(entries);
}
