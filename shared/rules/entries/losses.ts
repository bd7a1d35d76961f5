import type { ObjectRef } from '../../cluster/names.js';
import type { KubeObject } from '../../cluster/objects.js';
import { isObject, stringifyJson } from '../../format/json.js';
import {
  beside,
  formatPlace,
  parsePlace,
  type PathPattern,
  patternOf,
  type FieldPlace,
  valueAtPlace,
} from '../../format/path-pattern.js';
import { groupBy } from '../../group-by.js';
import type { JournalRecord, RemovedEntry } from '../../journal/record.js';
import { nameOwner, refOfOwner } from '../owners.js';
import { type Release, releaseOf, type UndoContext } from '../undo.js';
import type { Shape } from './derived.js';
import { shapeOf } from './journaled.js';
import { entriesAt, type LedgerEntry } from './ledger.js';
import { OriginalOrder } from './order.js';
import type { EntriesConfig, LedgerConfig } from './schema.js';
import { type Trail, Trails } from './trail.js';

interface Identified {
  readonly key: number | string;
  readonly entry: unknown;
  readonly owners: readonly ObjectRef[];
  readonly identity: string;
}

export interface EntryLoss extends RemovedEntry, Identified {
  readonly release: Release;
}

/** What one write took from one ledger. */
interface Removal {
  readonly record: JournalRecord;
  readonly removed: readonly RemovedEntry[];
  /** In the holder as it was before that write. */
  readonly place: FieldPlace;
  readonly shape: Shape;
}

/** What went with a ledger's last entry. */
export interface Belongings {
  readonly fields: readonly (readonly [PathPattern, unknown])[];
  readonly finalizers: readonly string[];
}

/** One ledger, and each entry that it ever lost, once. */
export class LostEntries {
  readonly losses: EntryLoss[] = [];
  belongings: Belongings | undefined;
  readonly #identities = new Set<string>();
  /** Owners that lost one entry and kept another, as under a plan. The one that stayed must not pass for the lost one. */
  readonly #split = new Set<string>();
  readonly #order = new OriginalOrder();

  constructor(
    readonly shape: Shape,
    readonly trail: Trail,
    private readonly config: LedgerConfig | undefined,
    private readonly now: number,
  ) {}

  /** To be called for every record before the first `add`. */
  survey({ record, removed, place }: Removal): void {
    const keys = new Set(removed.map(({ key }) => key));
    for (const [identity, twins] of groupBy(this.#entriesOf(record.before, place), ({ identity }) => identity))
      if (new Set(twins.map(({ key }) => keys.has(key))).size > 1) this.#split.add(identity);
  }

  /** Newest first. One write may have taken several entries of one owner; older ones are repeats or history. */
  add({ record, removed, place, shape: { whenEmpty } }: Removal): void {
    this.belongings ??= whenEmpty && {
      fields: whenEmpty.remove.map((pattern) => [pattern, valueAtPlace(record.before, beside(pattern, place))]),
      finalizers: whenEmpty.finalizers ?? [],
    };
    const release = releaseOf(record);
    const news = removed
      .map((one) => ({ ...one, ...this.#identify(record.before, [one.key, one.entry]), release }))
      .filter(({ identity }) => !this.#identities.has(identity));
    for (const loss of news) {
      this.losses.push(loss);
      this.#identities.add(loss.identity);
    }
    if (news.length) this.#order.add(this.#entriesOf(record.before, place).map(({ identity }) => identity));
  }

  absentFrom(holder: KubeObject): EntryLoss[] {
    const present = new Set(this.#entriesOf(holder).map(({ identity }) => identity));
    return this.losses.filter(({ identity }) => !present.has(identity));
  }

  /** The holder's entries, with the absent ones back in their places. */
  refilled(holder: KubeObject): LedgerEntry[] {
    return this.#order
      .of<Identified>(this.#entriesOf(holder), this.absentFrom(holder))
      .map(({ key, entry }) => [key, entry]);
  }

  #entriesOf(holder: KubeObject, place = this.trail.placeIn(holder)): Identified[] {
    if (!place) return [];
    const entries = entriesAt(holder, place);
    if (!entries) throw new Error(`${formatPlace(place)} is no longer a list or a map`);
    return entries.map((entry) => this.#identify(holder, entry));
  }

  /** A controller may have written an entry anew, with other fields. So a list's entries are compared by their owners. */
  #identify(holder: KubeObject, [key, entry]: LedgerEntry): Identified {
    const named = nameOwner(this.config?.owner, holder, { entry, key, now: this.now });
    const owners = named.owners.map(refOfOwner);
    const identity =
      typeof key === 'string' ? key : stringifyJson(owners[0] ? { ...owners[0], uid: undefined } : entry);
    return { key, entry, owners, identity: this.#split.has(identity) ? identity + stringifyJson(entry) : identity };
  }
}

/** What the holder's ledgers have lost. Records of an earlier holder of that name don't count. */
export function lostEntries(
  { api, newest, history }: UndoContext,
  configs: readonly EntriesConfig[],
  holder: KubeObject,
): LostEntries[] {
  const shapes = new Map<string, Shape>();
  const records = function* (): Generator<Removal> {
    for (const record of history())
      if (record.before.metadata.uid === newest.before.metadata.uid)
        yield* removalsIn({ ...record, before: overlaid(holder, record.before) as KubeObject }, shapes);
  };
  const trails = new Trails([...new Set(Array.from(records(), ({ shape }) => shape))]);

  const ledgers = new Map<string, LostEntries>();
  for (const pass of ['survey', 'add'] as const) {
    for (const removal of records()) {
      const { record, place, shape } = removal;
      const trail = trails.to(place, record.before);
      const now = trail.placeIn(holder);
      const key = now ? formatPlace(now) : `once at ${formatPlace(place)}`;
      const config = configs
        .flatMap(({ ledgers }) => ledgers)
        .find(({ path }) => formatPlace(path) === formatPlace(shape.path));
      const ledger = ledgers.get(key) ?? new LostEntries(shape, trail, config, api.now());
      ledgers.set(key, ledger);
      ledger[pass](removal);
    }
  }
  return [...ledgers.values()];
}

/** Ledgers that are alike share one of `shapes`, so that they are compiled once and recounted together. */
function removalsIn(record: JournalRecord, shapes: Map<string, Shape>): Removal[] {
  return Array.from(
    groupBy(record.removed ?? [], ({ path }) => path),
    ([path, removed]) => {
      const place = parsePlace(path, record.before) ?? [];
      const [{ count, total, whenEmpty }] = removed;
      const key = JSON.stringify([formatPlace(patternOf(place)), count, total, whenEmpty]);
      const shape = shapes.get(key) ?? shapeOf(removed[0], place);
      shapes.set(key, shape);
      return { record, removed, place, shape };
    },
  );
}

/** A record has only what an undo needs. The holder as it is now stands in for the rest, which an `owner` may read. */
function overlaid(now: unknown, before: unknown): unknown {
  if (!isObject(now) || !isObject(before)) return before;
  const fields = Object.entries(before).map(([key, value]): [string, unknown] => [key, overlaid(now[key], value)]);
  return { ...now, ...Object.fromEntries(fields) };
}
