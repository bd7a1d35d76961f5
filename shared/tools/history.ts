import { formatKind } from '../cluster/names.js';
import { ownerReferencesOf, refOf } from '../cluster/objects.js';
import { isSelected, type JournalFilter } from '../journal/filter.js';
import { carriedOut, type Receipt } from '../journal/receipt.js';
import type { JournalRecord } from '../journal/record.js';
import type { Outcome } from '../report/outcome.js';

/** One write of the past: its receipt, or what the journal alone knows of the attempt. */
export interface PastWrite extends Omit<Receipt, 'version' | 'outcome' | 'trigger' | 'actor'> {
  readonly outcome: Outcome | 'unconfirmed';
  readonly trigger?: string;
  readonly actor?: string;
}

/** Records by outcome. `notWritten` counts attempts: those that were refused, or that someone else came before. */
export type HistoryCounts = { released: number } & Partial<Record<PastWrite['outcome'] | 'notWritten', number>>;

export interface HistoryGroup {
  readonly key: string;
  /** Records that were really released or corrected. */
  readonly count: number;
  readonly unconfirmed?: number;
}

export type HistoryReport = { readonly version: 1; readonly counts: HistoryCounts } & (
  | {
      readonly releases: readonly PastWrite[];
      /** Writes that freed nothing: restores, and totals that were reverted. */
      readonly otherWrites?: readonly PastWrite[];
    }
  | { readonly groups: readonly HistoryGroup[] }
);

const NONE = '(none)';
const UNKNOWN = '(unknown)';

/** For each way to group, the keys of a write's records. A claim with owners of two kinds counts under both. */
const KEYS_OF = {
  'owner-kind': ({ action, owners, records, outcome }) => {
    const kinds = action === 'removeEntries' ? owners.map(formatKind) : [...new Set(owners.map(formatKind))];
    return [...kinds, ...times(records - kinds.length, outcome === 'unconfirmed' ? UNKNOWN : NONE)];
  },
  namespace: ({ records, holder }) => times(records, holder.namespace ?? NONE),
  rule: ({ records, rule }) => times(records, rule),
  cluster: ({ records, cluster }) => times(records, cluster),
  trigger: ({ records, trigger }) => times(records, trigger ?? UNKNOWN),
  day: ({ records, time }) => times(records, new Date(time).toISOString().slice(0, 10)),
} satisfies Record<string, (write: PastWrite) => string[]>;

export type Grouping = keyof typeof KEYS_OF;
export const GROUPINGS = Object.keys(KEYS_OF) as Grouping[];

/** With a grouping, only the keys of a write are kept, so that months of a busy journal fit in memory. */
type CountedWrite = Pick<PastWrite, 'outcome' | 'records' | 'written'> & {
  readonly keys?: string[];
  readonly whole?: PastWrite;
};

/** Joins journal records and receipts, which may come in any order and more than once. */
export class ReleaseHistory {
  readonly #writes = new Map<string, CountedWrite>();
  /** Most writes count alike, and then share one object. */
  readonly #tallies = new Map<string, CountedWrite>();

  constructor(
    private readonly filter: JournalFilter,
    private readonly by?: Grouping,
  ) {}

  add(line: JournalRecord | Receipt): void {
    if (!isSelected(line, this.filter)) return;
    // A restore's receipt has the id of the attempt that it undid, and an attempt can be undone more than once.
    const key = line.action === 'restore' ? `${line.id} ${line.runId} ${line.outcome}` : line.id;
    if ('before' in line && this.#writes.has(key)) return;
    const write = 'before' in line ? fromAttempt(line) : fromReceipt(line);
    const { outcome, records, written } = write;
    const keys = this.by && KEYS_OF[this.by](write);
    // Written out, as V8 makes a spread object larger, and one is kept for each write.
    this.#writes.set(
      key,
      keys ? this.#shared({ outcome, records, written, keys }) : { outcome, records, written, whole: write },
    );
  }

  #shared(tally: CountedWrite): CountedWrite {
    const text = JSON.stringify(tally);
    const known = this.#tallies.get(text) ?? tally;
    this.#tallies.set(text, known);
    return known;
  }

  report(): HistoryReport {
    const counts: HistoryCounts = { released: 0 };
    const [releases, others]: [CountedWrite[], CountedWrite[]] = [[], []];
    for (const write of this.#writes.values()) {
      const [name, amount] = write.written === 'no' ? (['notWritten', 1] as const) : [write.outcome, write.records];
      counts[name] = (counts[name] ?? 0) + amount;
      if (name === 'released' || name === 'corrected' || name === 'unconfirmed') releases.push(write);
      else if (name !== 'notWritten') others.push(write);
    }
    if (this.by) return { version: 1, counts, groups: groupsOf(releases, this.by) };
    const listed = (writes: CountedWrite[]): PastWrite[] =>
      writes.flatMap(({ whole }) => whole ?? []).sort(oldestFirst);
    return {
      version: 1,
      counts,
      releases: listed(releases),
      ...(others.length > 0 && { otherWrites: listed(others) }),
    };
  }
}

export function oldestFirst(a: PastWrite, b: PastWrite): number {
  return Date.parse(a.time) - Date.parse(b.time);
}

function fromReceipt(receipt: Receipt): PastWrite {
  const { version, ...write } = receipt;
  const isInDoubt = receipt.written === 'unknown' && receipt.outcome !== 'restored';
  return { ...write, outcome: isInDoubt ? 'unconfirmed' : carriedOut(receipt) };
}

function fromAttempt(record: JournalRecord): PastWrite {
  const { id, runId, time, cluster, clusterId, rule, action, before, removed } = record;
  return {
    ...{ id, runId, time, cluster, ...(clusterId && { clusterId }), rule, action },
    written: 'unknown',
    outcome: 'unconfirmed',
    reason: 'it was attempted, and no receipt says what came of it',
    holder: refOf(before),
    owners: action === 'delete' ? ownerReferencesOf(before) : [],
    records: removed?.length ?? 1,
  };
}

/** The largest first, but days in their order. */
function groupsOf(releases: readonly CountedWrite[], by: Grouping): HistoryGroup[] {
  const sums = new Map<string, { count: number; unconfirmed: number }>();
  for (const { outcome, keys = [] } of releases) {
    for (const key of keys) {
      const sum = sums.get(key) ?? { count: 0, unconfirmed: 0 };
      sum[outcome === 'unconfirmed' ? 'unconfirmed' : 'count']++;
      sums.set(key, sum);
    }
  }
  return [...sums]
    .sort(
      ([aKey, a], [bKey, b]) =>
        (by !== 'day' && (b.count - a.count || b.unconfirmed - a.unconfirmed)) || (aKey < bKey ? -1 : 1),
    )
    .map(([key, { count, unconfirmed }]) => ({ key, count, ...(unconfirmed > 0 && { unconfirmed }) }));
}

function times(count: number, key: string): string[] {
  return Array.from({ length: Math.max(0, count) }, () => key);
}
