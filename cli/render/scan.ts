import { formatRef, NAMESPACE, type ObjectRef, sameKind } from '../../shared/cluster/names.js';
import { groupBy } from '../../shared/group-by.js';
import { hasVerdict } from '../../shared/report/coverage.js';
import type { ScanCounts, ScanError, ScanReport } from '../../shared/report/problem.js';
import { countBySeverity, SEVERITIES } from '../../shared/report/severity.js';
import type { ScanProgress } from '../../shared/scan/reader.js';
import { aFew, formatAge, formatCount } from '../../shared/scan/wording.js';
import { plural } from '../../shared/wording.js';
import { type Grouped, groupProblems } from './causes.js';
import { renderStandings } from './fleet.js';
import { nextStep, type ScanView } from './next-step.js';
import { renderCauses, renderHeld, renderNamespaces, renderOverview } from './problems.js';
import { complain, paint, print } from './terminal.js';

/** The parts of the status line. */
export function describeProgress({ objects, kinds, expectedKinds, watched }: Readonly<ScanProgress>): string[] {
  if (watched > 0) return [`giving the garbage collector time for ${plural(watched, 'object')}`];
  return [`${kinds} of ${plural(expectedKinds, 'kind')}`, `${formatCount(objects)} objects`];
}

function describeScanned({ objects, kinds }: Readonly<ScanCounts>): string {
  return `${formatCount(objects)} ${objects === 1 ? 'object' : 'objects'} of ${plural(kinds, 'kind')}`;
}

/** A summary, the causes, the Namespaces that they hold, what couldn't be read, the counts, and last the next command. */
export function printScan(report: ScanReport, view: ScanView): void {
  const { problems, scanned, ok } = report;
  const grouped = groupProblems(report);
  printBlocks([
    renderStandings(report),
    grouped.causes.length > 1 ? renderOverview(grouped) : [],
    ...renderCauses(grouped),
    ...renderNamespaces(grouped),
  ]);
  printScanErrors(report, 'error', view.namespace);
  if (!hasVerdict(report)) {
    print(['Nothing was scanned.']);
    return;
  }

  const clusters = scanned.clusters.length > 3 ? `${scanned.clusters.length} control planes` : aFew(scanned.clusters);
  const where = view.namespace ? `namespace ${view.namespace} of ${clusters}` : clusters;
  const verdict = problems.length
    ? paint(describeFound(report, grouped), 'bold') + (ok ? '' : paint(' The scan is incomplete.', 'yellow'))
    : paint(`No problems${ok ? '' : ' among those, but the scan is incomplete'}.`, ok ? 'green' : 'yellow');
  print([
    paint(`Scanned ${describeScanned(scanned)} in ${where}.`),
    verdict,
    ...renderOmitted(report, view.stuckFor),
    ...nextStep(grouped, view),
  ]);
}

/** One object's chain, and then its causes. */
export function printChain(report: ScanReport, object: ObjectRef): Grouped {
  const grouped = groupProblems(report);
  const chain = sameKind(object, NAMESPACE) ? renderNamespaces(grouped) : [renderHeld(object, grouped)];
  if (report.problems.length > 0) printBlocks([...chain, ...renderCauses(grouped)]);
  return grouped;
}

/** `explain` of a terminating object, however briefly it has been that. What couldn't be read is only a warning. */
export function printHeld(report: ScanReport, object: ObjectRef, view: ScanView): void {
  const grouped = printChain(report, object);
  printScanErrors(report, hasVerdict(report) ? 'warning' : 'error', view.namespace);
  if (!hasVerdict(report)) return;
  if (report.problems.length === 0) {
    const why = report.ignored.length ? 'what holds it is ignored' : 'it is within its grace period, or has just gone';
    print([paint(`${formatRef(object)} is being deleted, and ${why}.`)]);
    return;
  }
  // `fix` passes over what is younger than its wait, so the command that follows must ask for a shorter one.
  const now = Date.parse(report.scanned.planes[0]?.time ?? '');
  const youngest = report.problems.reduce((least, { since }) => Math.min(least, now - Date.parse(since)), Infinity);
  const isRecent = youngest < view.stuckFor;
  const caution = `Some of this began only ${formatAge(youngest)} ago, and a healthy deletion can take that long too.`;
  const words = isRecent ? [...view.words, '--stuck-for', formatAge(youngest)] : view.words;
  print([...(isRecent ? [paint(caution, 'yellow')] : []), ...nextStep(grouped, { ...view, words })]);
}

export function printScanErrors(report: ScanReport, level: 'error' | 'warning', namespace: string | undefined): void {
  if (report.errors.length === 0) return;
  for (const line of describeErrors(report, groupProblems(report), namespace)) complain(level, line);
}

/** What was found and is not shown. */
export function renderOmitted({ younger, ignored }: ScanReport, stuckFor: number): string[] {
  const types = Array.from(
    groupBy(younger, ({ type }) => type),
    ([type, same]) => `${formatCount(same.length)} ${type}`,
  );
  const age = stuckFor > 0 ? `began less than ${formatAge(stuckFor)} ago (--stuck-for)` : 'may yet pass';
  return [
    ...(younger.length > 0
      ? [`Left out ${formatCount(younger.length)} that ${age}: ${aFew(types, types.length, Infinity)}.`]
      : []),
    ...(ignored.length > 0
      ? [`Ignored ${plural(ignored.length, 'problem')}, by scan.ignore or kube-reclaim/keep.`]
      : []),
  ].map((line) => paint(line, 'dim'));
}

function describeFound({ problems }: ScanReport, { causes, namespaces }: Grouped): string {
  const stuck = namespaces.reduce((sum, { count }) => sum + count, 0);
  const counts = countBySeverity(problems);
  const levels = SEVERITIES.flatMap((severity) =>
    counts[severity] ? `${formatCount(counts[severity])} ${severity}` : [],
  );
  const found = `Found ${plural(problems.length, 'problem')} (${levels.join(', ')}), from ${plural(causes.length, 'cause')}.`;
  return stuck ? `${found} ${plural(stuck, 'Namespace')} ${stuck > 1 ? 'are' : 'is'} stuck.` : found;
}

/** With a blank line after the last one too, as more follows on both streams. */
function printBlocks(blocks: readonly string[][]): void {
  print(blocks.flatMap((lines) => (lines.length ? [...lines, ''] : [])));
}

/** One line for all that the identity may not read, and one for each other failure. */
function describeErrors({ errors, scanned }: ScanReport, grouped: Grouped, namespace: string | undefined): string[] {
  return [...groupBy(errors, ({ cluster }) => cluster)].flatMap(([cluster, local]) => {
    const refused = local.flatMap(({ forbidden, unread }) => (forbidden && unread) || []);
    const lines = local.filter(({ forbidden }) => !forbidden).map((error) => describeFailure(error, grouped));
    if (refused.length > 0) {
      const tenant = scanned.kinds === 0 && namespace === undefined ? '-n NAME scans one namespace, and ' : '';
      const advice =
        refused.join() === 'Secret'
          ? '--skip secrets leaves it out'
          : `${tenant}reclaim rbac --scan --user NAME prints the role`;
      lines.push(`this identity may not read ${plural(refused.length, 'kind')}: ${aFew(refused)} (${advice})`);
    }
    return lines.map((line) => (cluster === undefined ? line : `${cluster}: ${line}`));
  });
}

/** A failure that one of the causes accounts for points to it, and doesn't pass for a further fault. */
function describeFailure({ cluster, unread, message }: ScanError, { causes }: Grouped): string {
  const at = causes.findIndex(
    (group) => group.cluster === cluster && group.problems.some((each) => 'hides' in each && each.hides === unread),
  );
  return at < 0 || unread === undefined ? message : `cannot read ${unread}, because of cause ${at + 1}`;
}
