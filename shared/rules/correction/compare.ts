import type { KubeObject } from '../../cluster/objects.js';
import { isObject } from '../../format/json.js';
import { type Path, valueAt } from '../../format/path.js';
import { parseQuantity } from '../../format/quantity.js';
import type { Figures, Total } from '../../report/total.js';
import type { Figure } from '../amounts.js';
import type { HeldRecord } from '../decision.js';
import type { CorrectionConfig } from './schema.js';
import type { Members, Source, Uncounted, Unknown } from './source.js';

export interface TotalRecord extends HeldRecord {
  /** These are known once the record has been assessed. */
  readonly total?: Total | undefined;
  readonly corrections?: Corrections | undefined;
}

/** The true figure of each key that differs in value. */
export type Corrections = ReadonlyMap<string, Figure>;

/** How a holder's total compares with its members' sum. */
export type Comparison =
  | { readonly total: Total; readonly corrections: Corrections; readonly uncounted: ReadonlyMap<string, Uncounted> }
  | Unknown;

export function compare(
  config: CorrectionConfig,
  source: Source,
  holder: KubeObject,
  members: Members | Unknown,
): Comparison {
  if ('unknown' in members) return members;
  const keys = keysOf(config, holder, members.keys);
  const reported: [string, string][] = [];
  const actual: [string, string][] = [];
  const corrections = new Map<string, Figure>();
  const uncounted = new Map<string, Uncounted>();

  for (const key of keys) {
    const sum = members.sum(key);
    if ('unknown' in sum) return sum;
    if ('uncounted' in sum) {
      uncounted.set(key, sum);
      continue;
    }
    const stated = valueAt(holder, [...config.total.path, key]);
    const quantity = parseQuantity(stated);
    if (quantity) reported.push([key, String(stated)]);
    if (quantity?.nanos !== sum.nanos) corrections.set(key, source.figure(sum, holder, key));
    actual.push([key, String(corrections.get(key) ?? stated)]);
  }
  const total = { reported: Object.fromEntries(reported), actual: Object.fromEntries(actual), ...members.show(keys) };
  const fault = corrections.size ? undefined : [...uncounted.values()].find(({ fault }) => fault)?.fault;
  return fault ?? { total, corrections, uncounted };
}

/** Without `total.keys`: those that the members have, and those that the total has a figure for. */
export function keysOf(
  { total: { path, keys } }: CorrectionConfig,
  holder: KubeObject,
  ofMembers: readonly string[] = [],
): string[] {
  if (keys) return keysAt(holder, keys);
  const stated = keysAt(holder, path).filter((key) => parseQuantity(valueAt(holder, [...path, key])));
  return [...new Set([...stated, ...ofMembers])].sort();
}

function keysAt(holder: KubeObject, path: Path): string[] {
  const map = valueAt(holder, path);
  return isObject(map) ? Object.keys(map) : [];
}

/** Whether the holder's total has these figures, by value. */
export function holds({ total: { path } }: CorrectionConfig, holder: KubeObject, figures: Figures): boolean {
  return Object.entries(figures).every(
    ([key, figure]) => parseQuantity(valueAt(holder, [...path, key]))?.nanos === parseQuantity(figure)?.nanos,
  );
}
