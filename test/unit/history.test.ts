import { describe, expect, it } from 'vitest';
import { jsonLines } from '../../cli/render/long-output.js';
import type { JournalFilter } from '../../shared/journal/filter.js';
import type { Receipt } from '../../shared/journal/receipt.js';
import type { JournalRecord } from '../../shared/journal/record.js';
import { type Grouping, ReleaseHistory } from '../../shared/tools/history.js';

const owner = (kind: string) => ({ group: '', kind, name: 'a' });

function write(id: string, fields: Partial<Receipt> = {}): [JournalRecord, Receipt] {
  const receipt: Receipt = {
    ...{ version: 1, id, runId: 'run-1', time: '2026-07-10T23:59:00Z', cluster: 'lab', rule: 'leases' },
    ...{ action: 'delete', written: 'yes', outcome: 'released', reason: 'gone', records: 1 },
    holder: { group: 'example.com', kind: 'SeatLease', namespace: 'shop', name: id },
    ...{ owners: [owner('Pod')], trigger: 'event', actor: 'kube-reclaim' },
    ...fields,
  };
  const { runId, time, cluster, rule, action, holder } = receipt;
  const metadata = { namespace: holder.namespace, name: id, uid: id, resourceVersion: '1' };
  const before = { apiVersion: 'example.com/v1', kind: 'SeatLease', metadata };
  return [{ version: 1, id, runId, time, cluster, rule, action, before } as JournalRecord, receipt];
}

const LINES = [
  ...write('claim'),
  ...write('ledger', {
    ...{ action: 'removeEntries', records: 3, owners: ['Secret', 'Secret', 'Pod'].map(owner), rule: 'members' },
    ...{ time: '2026-07-11T02:01:00+02:00', cluster: 'prod', runId: 'run-2', trigger: 'shard' },
    holder: { group: 'example.com', kind: 'Team', name: 'ledger' },
  }),
  ...write('refused', { written: 'no', outcome: 'failed' }),
  ...write('put-back', { outcome: 'restored' }),
  ...write('held-by-a-finalizer', { outcome: 'waiting' }),
  ...write('lost-reply', { written: 'unknown' }),
  write('lost-receipt')[0],
];

function historyOf(lines: typeof LINES, filter: JournalFilter = {}, by?: Grouping): any {
  const history = new ReleaseHistory(filter, by);
  for (const line of lines) history.add(line);
  return history.report();
}

const listed = ({ releases }: any): string[] => releases.map(({ id, outcome }: Receipt) => `${id} ${outcome}`).sort();

describe('history', () => {
  it.each([
    ['in order', LINES],
    ['with the receipts first', LINES.toReversed()],
    ['delivered twice', [...LINES, ...LINES.toReversed()]],
  ])('lists only what was released or may have been, from lines %s', (_name, lines) => {
    const report = historyOf(lines);
    expect(report.counts).toEqual({ released: 5, unconfirmed: 2, notWritten: 1, restored: 1 });
    expect(listed(report)).toEqual([
      'claim released',
      'held-by-a-finalizer released',
      'ledger released',
      'lost-receipt unconfirmed',
      'lost-reply unconfirmed',
    ]);
    expect(report.releases.at(-1).id).toBe('ledger');
    expect(JSON.stringify(report)).not.toContain('resourceVersion');
  });

  it.each<[Grouping, string]>([
    ['owner-kind', 'Pod 3, Secret 2, (unknown) 0'],
    ['namespace', '(none) 3, shop 2'],
    ['rule', 'members 3, leases 2'],
    ['cluster', 'prod 3, lab 2'],
    ['trigger', 'shard 3, event 2, (unknown) 0'],
    ['day', '2026-07-10 2, 2026-07-11 3'],
  ])('counts confirmed records by %s', (by, expected) => {
    const { groups } = historyOf(LINES, {}, by);
    expect(groups.map(({ key, count }: any) => `${key} ${count}`).join(', ')).toBe(expected);
  });

  it.each<JournalFilter>([
    { runId: 'run-2' },
    { since: Date.parse('2026-07-11') },
    { cluster: 'p*' },
    { rules: ['members'] },
  ])('selects by %j', (filter) => {
    expect(listed(historyOf(LINES, filter))).toEqual(['ledger released']);
  });

  it('keeps a release that was undone later, beside its restore', () => {
    const [, undone] = write('claim', { action: 'restore', outcome: 'restored', runId: 'run-3' });
    expect(historyOf([...write('claim'), undone]).counts).toEqual({ released: 1, restored: 1 });
  });
});

describe('long output', () => {
  it('is the same JSON as if it were made at once', () => {
    const report = { ...historyOf(LINES), none: [], warnings: [{ message: 'a\nb' }] };
    expect([...jsonLines(report)].join('\n')).toBe(JSON.stringify(report, undefined, 2));
  });
});
