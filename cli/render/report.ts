import { formatRef } from '../../shared/cluster/names.js';
import type { Finding, Remark, Report } from '../../shared/report/report.js';
import { groupBy } from '../../shared/group-by.js';
import { plural } from '../../shared/wording.js';
import type { Flags } from '../flags.js';
import { renderBuckets } from './buckets.js';
import { type Context, renderSummary, styleOf } from './summary.js';
import { type Cell, table } from './table.js';
import { complain, note, paint, print, printJson } from './terminal.js';
import { renderTree } from './tree.js';

const MOST_TREES = 10;

/** Prints a report as the flags ask, and returns whether it is `ok`. */
export function printReport(report: Report, flags: Flags, context: Context): boolean {
  if (flags.output === 'json') {
    printJson(report);
    return report.ok;
  }
  const { findings, buckets = [], skipped = [] } = report;
  const manyClusters = new Set([...findings, ...buckets].map(({ cluster }) => cluster)).size > 1;
  const trees = findings
    .map((finding) => renderTree(finding, formatRef(finding.holder) + (manyClusters ? ` in ${finding.cluster}` : '')))
    .filter((lines) => lines.length);
  const hidden = Math.max(0, trees.length - MOST_TREES);
  print(
    renderFindings(findings, manyClusters),
    ...trees.slice(0, MOST_TREES),
    hidden ? [paint(`and ${plural(hidden, 'more tree')}; reclaim explain shows each`, 'dim')] : [],
    renderBuckets(report, manyClusters, flags.all ?? false),
    [...renderSummary(report, flags, context), ...describe(skipped).map((line) => paint(`Skipped ${line}.`, 'dim'))],
  );
  printRemarks(report);
  return report.ok;
}

export function renderFindings(findings: readonly Finding[], showCluster: boolean): string[] {
  if (findings.length === 0) return [];
  // A rule with patterns can find several finalizers on one holder.
  const finalizersDiffer = new Set(findings.flatMap(({ finalizer }) => finalizer ?? [])).size > 1;
  const entryOf = ({ entry, finalizer }: Finding): string | undefined =>
    entry ?? (finalizersDiffer ? finalizer : undefined);
  const hasEntries = findings.some(entryOf);
  const headings = [
    'OUTCOME',
    showCluster ? 'CLUSTER' : '',
    'RULE',
    'NAMESPACE',
    'HOLDER',
    hasEntries ? 'ENTRY' : '',
    'REASON',
  ];
  const rows = findings
    .map((finding) => ({ ...finding, entry: entryOf(finding) }))
    .map(({ outcome, cluster, rule, holder, entry, reason }): Cell[] => [
      [outcome, styleOf(outcome)],
      showCluster ? cluster : '',
      rule,
      holder.namespace ?? '-',
      `${holder.kind}/${holder.name}`,
      entry ?? (hasEntries ? '-' : ''),
      reason,
    ]);
  return table([headings.map((heading) => [heading, 'dim']), ...rows]);
}

export function printRemarks({ errors, warnings = [] }: Pick<Report, 'errors' | 'warnings'>): void {
  for (const line of describe(warnings)) complain('warning', line);
  for (const line of describe(errors)) complain('error', line);
  if (errors.some(({ cluster }) => cluster)) note('reclaim doctor, with the same flags, may say how to mend this.');
}

/** One line for each distinct message: a cluster that is down fails every rule alike. */
function describe(remarks: readonly Remark[]): string[] {
  // Rules run side by side, so their remarks arrive in any order.
  const key = ({ cluster = '', rule = '' }: Remark): string => `${cluster} ${rule}`;
  const ordered = remarks.toSorted((a, b) => key(a).localeCompare(key(b), 'en'));
  return Array.from(
    groupBy(ordered, ({ message }) => message),
    ([message, same]) => {
      const [clusters = [], rules = []] = (['cluster', 'rule'] as const).map((field) => [
        ...new Set(same.flatMap((remark) => remark[field] ?? [])),
      ]);
      const where = clusters.length > 3 ? `${clusters.length} control planes` : clusters.join(', ');
      const place = rules.length === 1 ? [rules[0], where].filter(Boolean).join(' in ') : where;
      return place ? `${place}: ${message}` : message;
    },
  );
}
