import type { BucketUsage, Report } from '../../shared/report/report.js';
import { plural } from '../../shared/wording.js';
import { bar } from './bar.js';
import { type Cell, table } from './table.js';
import { paint } from './terminal.js';

/** Buckets that didn't change are shown up to this many, the fullest first. */
const MOST_UNCHANGED = 5;

/** `██████████ 10/10 → ███░░░░░░░ 3/10` */
export function renderBuckets(
  { buckets = [], findings }: Pick<Report, 'buckets' | 'findings'>,
  showCluster: boolean,
  all: boolean,
): string[] {
  const fullness = ({ before, limit }: BucketUsage): number => (limit ? before / limit : before);
  const unchanged = buckets.filter(({ freed }) => freed === 0).sort((a, b) => fullness(b) - fullness(a));
  const shown = [...buckets.filter(({ freed }) => freed > 0), ...unchanged.slice(0, all ? undefined : MOST_UNCHANGED)];
  if (shown.length === 0) return [];

  const wrote = new Set(
    findings.filter(({ outcome }) => outcome === 'released').map(({ cluster, rule }) => `${cluster} ${rule}`),
  );
  const rows = shown.map(({ cluster, rule, label, limit, before, freed, after }): Cell[] => {
    const start = [showCluster ? cluster : '', label, ...gauge(before, limit)];
    if (freed === 0) return start;
    // A second gauge would pass a guess off as a reading.
    if (after === undefined && wrote.has(`${cluster} ${rule}`))
      return [...start, '', '', '', [`released ${freed}, and not read again`, 'dim']];
    return [
      ...start,
      '→',
      ...gauge(after ?? Math.max(0, before - freed), limit),
      [after === undefined ? `would free ${freed}` : '', 'dim'],
    ];
  });
  const hidden = buckets.length - shown.length;
  return [
    paint('Quota', 'bold'),
    ...table(rows, '  '),
    ...(hidden ? [paint(`  and ${plural(hidden, 'unchanged bucket')}; --all shows them`, 'dim')] : []),
  ];
}

function gauge(used: number, limit: number): Cell[] {
  return [bar(used >= limit ? Math.sign(used) : used / limit), `${used}/${limit}`];
}
