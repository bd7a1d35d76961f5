import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { commandFor } from '../../shared/cluster/commands.js';
import { formatRef } from '../../shared/cluster/names.js';
import { hasVerdict } from '../../shared/report/coverage.js';
import { countOf } from '../../shared/report/report.js';
import type { Suggestion } from '../../shared/scan/cures/suggest.js';
import type { FixOptions, FixReport, FixStep } from '../../shared/scan/fix.js';
import { FEW, nameObjects } from '../../shared/scan/wording.js';
import { plural } from '../../shared/wording.js';
import { groupProblems } from './causes.js';
import { next, type ScanView } from './next-step.js';
import { renderOverview, renderRow } from './problems.js';
import { withStatusLine } from './progress.js';
import { printChain, printScanErrors, renderOmitted } from './scan.js';
import { paint, print } from './terminal.js';

const DRAIN_MS = 100;
const INDENT = '   ';
const DOING = { scanning: 'scanning', curing: 'carrying it out', waiting: 'waiting for Kubernetes to finish' };

interface Manner {
  readonly asks: boolean;
  /** Standard output is then kept for the report. */
  readonly isJson: boolean;
  readonly signal: AbortSignal;
}

/** What `fix` shows and asks as it goes. */
export function fixDialogue({ asks, isJson, signal }: Manner): Pick<FixOptions, 'approve' | 'onStep' | 'during'> {
  const show = (lines: readonly string[]): void => {
    if (!isJson) print(lines);
    else if (asks) process.stderr.write(`${lines.join('\n')}\n`);
  };
  let number = 0;

  return {
    approve(cure) {
      show(renderCure(++number, cure));
      return asks ? ask(signal) : Promise.resolve(true);
    },
    onStep: (step) => show([...renderOutcome(step), '']),
    during: (doing, work) =>
      withStatusLine(
        (status: string) => [status],
        (say) => {
          say?.(DOING[doing]);
          return work();
        },
      ),
  };
}

/** Anything but a yes is a no, as are the end of the input and Ctrl-C. */
async function ask(signal: AbortSignal): Promise<boolean> {
  // The terminal itself edits the line.
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  const closed = new Promise<undefined>((resolve) => lines.once('close', () => resolve(undefined)));
  // What was typed before the step was shown is no answer to it, and is read while nothing listens.
  await sleep(DRAIN_MS);
  process.stderr.write(`${INDENT}Carry it out? [y/N] `);
  const line = new Promise<string>((resolve) => lines.once('line', resolve));
  const answer = process.stdin.readableEnded ? undefined : await Promise.race([line, closed]);
  lines.close();
  if (answer === undefined) process.stderr.write('\n');
  return /^y(es)?$/i.test(answer?.trim() ?? '');
}

function renderCure(number: number, { action, objects, problems: [{ cause, operator, risk }] }: Suggestion): string[] {
  return [
    paint(`Step ${number}. ${action} ${nameObjects(objects)}`, 'bold'),
    ...renderRow(INDENT, 'why', `${cause}.`),
    ...renderRow(INDENT, 'operator', operator?.evidence ?? ''),
    ...renderRow(INDENT, 'risk', risk, 'yellow'),
  ];
}

function renderOutcome({ outcome, report }: FixStep): string[] {
  if (!report) return outcome === 'declined' ? renderRow(INDENT, 'skipped', 'Nothing was changed.') : [];
  const done = (['released', 'corrected'] as const).flatMap((what) =>
    countOf(report, what) ? `${countOf(report, what)} ${what}` : [],
  );
  const others = report.findings.filter((finding) => finding.outcome !== 'released' && finding.outcome !== 'corrected');
  const reasons = [
    ...others.map(({ holder, reason }) => `${formatRef(holder)}: ${reason}`),
    ...[...report.errors, ...(report.skipped ?? [])].map(({ message }) => message),
  ];
  const said = [
    ...done,
    ...reasons.slice(0, FEW),
    ...(reasons.length > FEW ? [`and ${reasons.length - FEW} more`] : []),
  ];
  const text = said.length > 0 ? `${said.join('; ')}.` : 'It no longer applies.';
  return outcome === 'done' ? renderRow(INDENT, 'done', text, 'green') : renderRow(INDENT, 'not done', text, 'red');
}

/** What is left, and a last line that says whether the object is free. */
export function printFixEnd(
  { dryRun, target, free, steps, remaining }: FixReport,
  view: ScanView,
  journal: string | undefined,
): void {
  const {
    planes: [plane],
    words,
    namespace,
    stuckFor,
  } = view;
  const hasCures = dryRun && steps.length > 0;
  if (remaining) {
    const grouped = groupProblems(remaining);
    if (target && !hasCures) printChain(remaining, target);
    else if (!target && !hasCures && grouped.causes.length > 0) print([...renderOverview(grouped), '']);
    printScanErrors(remaining, hasVerdict(remaining) ? 'warning' : 'error', namespace);
  }
  const done = steps.filter(({ outcome }) => outcome === 'done').length;
  const left = remaining?.problems.length ?? 0;
  const lines = [
    ...(remaining ? renderOmitted(remaining, stuckFor) : []),
    ...(done > 0 && journal !== undefined ? [paint(`What was changed is in the journal ${journal}.`, 'dim')] : []),
  ];
  if (hasCures && plane) {
    const command = commandFor(plane, ['reclaim', 'fix', ...words, '--apply'], { namespace });
    print([
      ...lines,
      ...next(
        `This was a dry run. To be asked about ${steps.length > 1 ? `these ${steps.length} steps` : 'this step'}`,
        command,
      ),
    ]);
  } else if (remaining && !hasVerdict(remaining))
    print([...lines, paint('The scan failed, so nothing more is known.', 'red')]);
  else if (target)
    print([...lines, paint(`${formatRef(target)} ${stateOf(free, remaining, steps)}.`, free ? 'green' : 'red')]);
  else {
    const rest =
      left === 0
        ? 'No problems are left'
        : `${plural(left, 'problem')} ${left > 1 ? 'are' : 'is'} left${free ? ', with no cure here: reclaim scan says what to do' : ''}`;
    print([
      ...lines,
      paint(
        `Carried out ${plural(done, 'step')}. ${rest}.${remaining?.ok ? '' : ' The scan is incomplete.'}`,
        left === 0 && free ? 'green' : 'yellow',
      ),
    ]);
  }
}

function stateOf(free: boolean, remaining: FixReport['remaining'], steps: readonly FixStep[]): string {
  if (!remaining) return 'is free, and gone';
  if (free) return steps.length > 0 ? 'is free' : 'is free: nothing holds it, and it has no problem';
  if (remaining.problems.length + remaining.ignored.length === 0)
    return remaining.ok || remaining.younger.length > 0
      ? 'is not free, but has not been stuck for long yet; to go on now, add --stuck-for 0s'
      : 'may not be free, as the scan is incomplete';
  return steps.some(({ outcome }) => outcome === 'declined')
    ? 'is not free, as a step was skipped'
    : 'is not free, and nothing more can be done from here';
}
