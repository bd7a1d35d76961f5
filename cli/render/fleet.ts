import { groupBy } from '../../shared/group-by.js';
import type { ScanReport } from '../../shared/report/problem.js';
import { countBySeverity, type ProblemSeverity, SEVERITIES } from '../../shared/report/severity.js';
import { formatCount } from '../../shared/scan/wording.js';
import { type Cell, table } from './table.js';

/** How one control plane came out of a scan. */
export interface ClusterStanding {
  readonly name: string;
  readonly scan: 'complete' | 'incomplete' | 'failed';
  readonly objects: number;
  readonly problems: number;
  readonly counts: Readonly<Record<ProblemSeverity, number>>;
  readonly ignored: number;
}

/** The worst first. One that couldn't be scanned leads, as nothing is known of it. */
export function standingsOf(report: ScanReport): ClusterStanding[] {
  const byCluster = <T extends { cluster?: string }>(items: readonly T[]): Map<string | undefined, readonly T[]> =>
    groupBy(items, ({ cluster }) => cluster);
  const [problems, ignored, errors] = [byCluster(report.problems), byCluster(report.ignored), byCluster(report.errors)];
  const standings = report.scanned.planes.map(({ name, objects, kinds, time }): ClusterStanding => ({
    name,
    scan: time === undefined || kinds === 0 ? 'failed' : errors.has(name) ? 'incomplete' : 'complete',
    objects,
    problems: problems.get(name)?.length ?? 0,
    counts: countBySeverity(problems.get(name) ?? []),
    ignored: ignored.get(name)?.length ?? 0,
  }));
  return standings.sort(
    (a, b) =>
      Number(b.scan === 'failed') - Number(a.scan === 'failed') ||
      SEVERITIES.reduce((order, severity) => order || b.counts[severity] - a.counts[severity], 0),
  );
}

const STYLES = { critical: 'red', warning: 'yellow', info: undefined } as const;
const SCAN_STYLES = { complete: 'green', incomplete: 'yellow', failed: 'red' } as const;

/** A line for each cluster, where there are several. */
export function renderStandings(report: ScanReport): string[] {
  const standings = standingsOf(report);
  if (standings.length < 2) return [];
  const headings = ['cluster', ...SEVERITIES, 'ignored', 'objects', 'scan'];
  const rows = standings.map(({ name, scan, counts, ignored, objects }): Cell[] => {
    const figure = (count: number): string => (scan === 'failed' ? '-' : formatCount(count));
    return [
      name,
      ...SEVERITIES.map((severity): Cell => [figure(counts[severity]), counts[severity] ? STYLES[severity] : 'dim']),
      [figure(ignored), 'dim'],
      figure(objects),
      [scan, SCAN_STYLES[scan]],
    ];
  });
  return table([headings.map((heading) => [heading.toUpperCase(), 'dim']), ...rows]);
}
