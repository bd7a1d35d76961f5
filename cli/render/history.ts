import { formatRef } from '../../shared/cluster/names.js';
import { OUTCOMES } from '../../shared/report/outcome.js';
import {
  type HistoryGroup,
  type HistoryCounts,
  type HistoryReport,
  oldestFirst,
  type PastWrite,
} from '../../shared/tools/history.js';
import { plural } from '../../shared/wording.js';
import { styleOf } from './summary.js';
import { type Cell, table, tableLines } from './table.js';
import { paint, type Style } from './terminal.js';

const BAR_WIDTH = 30;

export function* renderHistory(report: HistoryReport, by = ''): Generator<string> {
  const writes = 'groups' in report ? [] : [...report.releases, ...(report.otherWrites ?? [])].sort(oldestFirst);
  const groups = 'groups' in report ? report.groups : [];
  if (writes.length) yield* tableLines(() => rowsOf(writes));
  if (groups.length) yield* renderGroups(groups, by);
  if (writes.length + groups.length) yield '';
  yield* renderCounts(report.counts);
}

function* rowsOf(writes: readonly PastWrite[]): Generator<Cell[]> {
  const showCluster = writes.some(({ cluster }) => cluster !== writes[0]?.cluster);
  const headings = [
    'TIME',
    'OUTCOME',
    showCluster ? 'CLUSTER' : '',
    'RULE',
    'NAMESPACE',
    'HOLDER',
    'TRIGGER',
    'RUN',
    'REASON',
  ];
  yield headings.map((heading) => [heading, 'dim']);
  for (const write of writes)
    yield [
      new Date(write.time).toISOString().replace(/\.\d+/, ''),
      [write.outcome, styleFor(write.outcome)],
      showCluster ? write.cluster : '',
      write.rule,
      write.holder.namespace ?? '-',
      `${write.holder.kind}/${write.holder.name}`,
      write.trigger ?? '-',
      [write.runId, 'dim'],
      describe(write),
    ];
}

/** One write may take many entries, whereas a receipt has room for one reason. */
function describe({ records, reason, owners, outcome }: PastWrite): string {
  if (records === 1) return reason;
  if (outcome !== 'released' || owners.length === 0) return `${records} entries: ${reason}`;
  const more = owners.length > 3 ? ` and ${owners.length - 3} more` : '';
  return `${records} entries, of ${owners.slice(0, 3).map(formatRef).join(', ')}${more}`;
}

/** `HTTPProxy.networking.datumapis.com  41  ████████████░░  2 unconfirmed` */
function renderGroups(groups: readonly HistoryGroup[], by: string): string[] {
  const most = groups.reduce((most, { count, unconfirmed = 0 }) => Math.max(most, count + unconfirmed), 0);
  const bar = (count: number, block: string): string => block.repeat(Math.ceil((BAR_WIDTH * count) / most));
  const rows = groups.map(({ key, count, unconfirmed = 0 }): Cell[] => [
    key,
    String(count),
    [bar(count, '█') + bar(unconfirmed, '░'), 'green'],
    [unconfirmed ? `and ${unconfirmed} unconfirmed` : '', 'yellow'],
  ]);
  return table([[by.toUpperCase(), 'RELEASED'].map((heading) => [heading, 'dim']), ...rows]);
}

function renderCounts(counts: HistoryCounts): string[] {
  const others = ([...OUTCOMES, 'unconfirmed'] as const).filter((outcome) => outcome !== 'released' && counts[outcome]);
  const parts = others.map((outcome) => paint(`${counts[outcome] ?? 0} ${outcome}`, styleFor(outcome)));
  const released = `${plural(counts.released, 'record was', 'records were')} released`;
  const lines = [`${released}${parts.length ? `; besides, ${parts.join(', ')}` : ''}.`];
  if (counts.notWritten) {
    const attempts = plural(counts.notWritten, 'attempt');
    lines.push(paint(`Left out: ${attempts} that changed nothing, being refused or too late.`, 'dim'));
  }
  return lines;
}

function styleFor(outcome: PastWrite['outcome']): Style {
  return outcome === 'unconfirmed' ? 'yellow' : styleOf(outcome);
}
