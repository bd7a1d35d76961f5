import { groupBy } from '../../shared/group-by.js';
import type { ScanCounts, ScanError, ScanReport } from '../../shared/report/problem.js';
import type { ScanProgress } from '../../shared/scan/progress.js';
import { hasVerdict } from '../../shared/scan/scan.js';
import type { SuggestionFile } from '../../shared/scan/suggestion-file.js';
import { DEFAULT_STUCK_FOR } from '../../shared/scan/reader.js';
import { aFew, formatAge, formatCount } from '../../shared/scan/wording.js';
import { plural } from '../../shared/wording.js';
import type { Flags } from '../flags.js';
import { type Grouped, groupProblems } from './causes.js';
import { afterSuggesting, forCluster, nextStep, type ScanFlags } from './next-step.js';
import { renderCauses, renderNamespaces } from './problems.js';
import { complain, paint, print } from './terminal.js';

/** The parts of the status line. */
export function describeProgress({ objects, kinds, expectedKinds, watched }: Readonly<ScanProgress>): string[] {
  if (watched > 0) return [`giving the garbage collector time for ${plural(watched, 'object')}`];
  return [`${kinds} of ${plural(expectedKinds, 'kind')}`, `${formatCount(objects)} objects`];
}

function describeScanned({ objects, kinds }: Readonly<ScanCounts>): string {
  return `${formatCount(objects)} ${objects === 1 ? 'object' : 'objects'} of ${plural(kinds, 'kind')}`;
}

/** The causes, the Namespaces that they hold, what couldn't be read, the counts, and last the next command. */
export function printScan(report: ScanReport, flags: ScanFlags, suggested?: SuggestionFile): void {
  const { problems, scanned, ok } = report;
  const grouped = groupProblems(report);
  printBlocks([...renderCauses(grouped, (command) => forCluster(command, flags)), ...renderNamespaces(grouped)]);
  for (const line of describeErrors(report, grouped, flags)) complain('error', line);
  if (!hasVerdict(report)) {
    print(['Nothing was scanned.']);
    return;
  }

  const clusters = scanned.clusters.length > 3 ? `${scanned.clusters.length} control planes` : aFew(scanned.clusters);
  const where = flags.namespace ? `namespace ${flags.namespace} of ${clusters}` : clusters;
  const verdict = problems.length
    ? paint(describeFound(report, grouped), 'bold') + (ok ? '' : paint(' The scan is incomplete.', 'yellow'))
    : paint(`No problems${ok ? '' : ' among those, but the scan is incomplete'}.`, ok ? 'green' : 'yellow');
  print([
    paint(`Scanned ${describeScanned(scanned)} in ${where}.`),
    verdict,
    ...(suggested && flags.suggest
      ? afterSuggesting(suggested, flags.suggest, grouped, flags)
      : nextStep(grouped, flags)),
  ]);
}

/** One Namespace's chain, and then its causes. Once there is an answer, what couldn't be read is only a warning. */
export function printNamespaceChain(report: ScanReport, name: string, flags: Flags, answered: boolean): void {
  if (answered && report.problems.length === 0) {
    print([paint(`Namespace ${name} is not being deleted, so nothing holds it.`)]);
    return;
  }
  const grouped = groupProblems(report);
  printBlocks([...renderNamespaces(grouped), ...renderCauses(grouped, (command) => forCluster(command, flags))]);
  // A scan passes over what is younger than its wait, so the command that follows must ask for a shorter one.
  const youngest = report.problems.reduce(
    (least, each) => Math.min(least, 'seconds' in each ? each.seconds * 1000 : least),
    Infinity,
  );
  const isRecent = youngest < DEFAULT_STUCK_FOR;
  const scanFlags = { ...flags, namespace: name, ...(isRecent && { stuckFor: formatAge(youngest) }) };
  for (const line of describeErrors(report, grouped, scanFlags)) complain(answered ? 'warning' : 'error', line);
  const caution = `Some of this began only ${formatAge(youngest)} ago, and a healthy deletion can take that long too.`;
  print([...(isRecent ? [paint(caution, 'yellow')] : []), ...nextStep(grouped, scanFlags)]);
}

function describeFound({ problems }: ScanReport, { causes, namespaces }: Grouped): string {
  const stuck = namespaces.reduce((sum, { count }) => sum + count, 0);
  const found = `Found ${plural(problems.length, 'problem')}, from ${plural(causes.length, 'cause')}.`;
  return stuck ? `${found} ${plural(stuck, 'Namespace')} ${stuck > 1 ? 'are' : 'is'} stuck.` : found;
}

/** With a blank line after the last one too, as more follows on both streams. */
function printBlocks(blocks: readonly string[][]): void {
  print(blocks.flatMap((lines) => [...lines, '']));
}

/** One line for all that the identity may not read, and one for each other failure. */
function describeErrors({ errors, scanned }: ScanReport, grouped: Grouped, { namespace }: Flags): string[] {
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
