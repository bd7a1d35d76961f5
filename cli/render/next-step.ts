import { commandFor } from '../../shared/cluster/commands.js';
import type { ControlPlane } from '../../shared/cluster/plane.js';
import type { SuggestionFile } from '../../shared/scan/cures/suggestion-file.js';
import { aFew } from '../../shared/scan/wording.js';
import { plural } from '../../shared/wording.js';
import type { CauseGroup, Grouped } from './causes.js';
import { paint } from './terminal.js';

/** What was asked of a scan, as far as its table and the next command must repeat it. */
export interface ScanView {
  readonly planes: readonly ControlPlane[];
  readonly namespace: string | undefined;
  readonly stuckFor: number;
  /** The arguments by which `fix` would see the same. */
  readonly words: readonly string[];
  readonly suggested?: (SuggestionFile & { readonly path: string }) | undefined;
}

/** The commands to run after a scan. The first cause leads, as it blocks the others. */
export function nextStep(grouped: Grouped, view: ScanView): string[] {
  const { causes } = grouped;
  const { planes, namespace, words, suggested } = view;
  const curable = causes.find(isCurable);
  const plane = planes.find(({ name }) => name === curable?.cluster);
  if (suggested?.rules && plane) return afterSuggesting(suggested, grouped, plane);

  const first = causes.find((group) => group.command !== undefined || isCurable(group));
  const byHand =
    first?.command && !isCurable(first)
      ? next(`Next, start with cause ${causes.indexOf(first) + 1}`, first.command)
      : [];
  const lines = [...(suggested ? [paint(`Wrote ${suggested.path}, but had no rule to suggest.`)] : []), ...byHand];
  if (!plane) return lines;
  const which = causes.every(isCurable) ? 'this' : nameCauses(grouped, isCurable);
  const what = `${byHand.length ? 'Then' : 'Next,'} cure ${which}; it shows each step's risk, and asks`;
  return [...lines, ...next(what, commandFor(plane, ['reclaim', 'fix', ...words, '--apply'], { namespace }))];
}

/** What `--suggest` wrote, and the command that runs it. */
function afterSuggesting(
  { rules, leftOut, path }: NonNullable<ScanView['suggested']>,
  grouped: Grouped,
  plane: ControlPlane,
): string[] {
  const lines = [
    `Wrote ${plural(rules, 'rule')} to ${path}.`,
    !grouped.causes.every(isCurable) &&
      `No rule is suggested for ${nameCauses(grouped, (group) => !isCurable(group))}: see the fix there.`,
    leftOut > 0 && `${plural(leftOut, 'more problem')} would not fit in one config: scan again once these have run.`,
  ];
  // The file has a copy of the cluster, if the scan's config declared it.
  const { origin } = plane;
  const source = { ...origin?.cluster.source, file: path };
  const throughFile = { ...plane, ...(origin && { origin: { ...origin, cluster: { ...origin.cluster, source } } }) };
  return [
    ...lines.flatMap((line) => (line ? paint(line) : [])),
    ...next(
      'Next, read each risk, delete the mode line of the rules that you accept, and run',
      commandFor(throughFile, ['reclaim', 'sweep', '--apply']),
    ),
  ];
}

function isCurable({ problems }: CauseGroup): boolean {
  return problems.some(({ curable }) => curable);
}

function nameCauses({ causes }: Grouped, matches: (group: CauseGroup) => boolean): string {
  const numbers = causes.flatMap((group, at) => (matches(group) ? String(at + 1) : []));
  return `${numbers.length > 1 ? 'causes' : 'cause'} ${aFew(numbers, numbers.length, 10)}`;
}

export function next(what: string, command: string): string[] {
  return [`${what}:`, `  ${paint(command, 'cyan')}`];
}
