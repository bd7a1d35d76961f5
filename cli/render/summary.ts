import type { Runtime } from '../../shared/reconcile/runtime.js';
import type { Code } from '../../shared/report/codes.js';
import { countOf, type Report } from '../../shared/report/report.js';
import { isTrouble, type Outcome, OUTCOMES } from '../../shared/report/outcome.js';
import { describeHeld } from '../../shared/rules/holds.js';
import type { RuleConfig } from '../../shared/rules/registry.js';
import { plural } from '../../shared/wording.js';
import type { Flags } from '../flags.js';
import { paint, type Style } from './terminal.js';
import { undoHint } from './undo-hint.js';

export interface Context {
  /** For a run of its rules: it says which were skipped, and how to undo the releases. */
  readonly runtime?: Pick<Runtime, 'config' | 'fleet'>;
  /** Better words for outcomes, where a command has them. */
  readonly words?: Partial<Record<Outcome, string>>;
  /** A line about the command's input. */
  readonly preface?: string;
}

const TO_APPROVE = 'To approve, save a dry run with -o json > plan.json, and run again with --plan plan.json --apply.';

const ADVICE: Partial<Record<Code, string>> = {
  brake: 'The brake holds. If these records really are dead, add --force.',
  unproven: 'A rule is held until it is seen to be right, as a wrong field makes every owner look gone.',
  'never-seen': `What was never seen in use is held. ${TO_APPROVE}`,
  'absence-unconfirmed':
    'A later run releases what is waiting, if its owners stay missing. An approved plan does so at once.',
};

export function styleOf(outcome: Outcome): Style {
  if (isTrouble(outcome)) return 'red';
  const styles: Partial<Record<Outcome, Style>> = { planned: 'cyan', waiting: 'yellow', kept: 'yellow', live: 'dim' };
  return styles[outcome] ?? 'green';
}

/** The counts, and what to do next. */
export function renderSummary(report: Report, flags: Flags, { runtime, words, preface }: Context): string[] {
  const { counts, errors } = report;
  const parts = OUTCOMES.filter((outcome) => counts[outcome]).map((outcome) =>
    paint(`${countOf(report, outcome)} ${words?.[outcome] ?? outcome}`, styleOf(outcome)),
  );
  const lines = preface ? [preface] : [];
  if (parts.length) lines.push(`Checked ${plural(counts.checked, 'record')}: ${parts.join(', ')}.`);
  else if (errors.length) lines.push('Nothing was checked.');
  else if (!report.lapsed?.length)
    lines.push(paint(`Found no records to check${flags.namespace ? ` in namespace ${flags.namespace}` : ''}.`));

  for (const [outcome, subject] of [
    ['released', 'This'],
    ['planned', 'Carrying out the plan'],
  ] as const) {
    const freed = describeHeld(report.findings.flatMap((it) => (it.outcome === outcome && it.holds) || []));
    if (freed) lines.push(paint(`${subject} frees ${freed}.`));
  }
  if (report.lapsed?.length)
    lines.push(
      `Of the plan, ${plural(report.lapsed.length, 'finding no longer applies', 'findings no longer apply')}.`,
    );
  if (counts.checked === 0 && errors.length === 0 && foundNoSystem(report, runtime?.config.rules ?? []))
    lines.push('To look for stuck namespaces, finalizers and dangling owners instead, run reclaim scan.');
  const unapproved = report.findings.filter(({ needsApproval }) => needsApproval).length;
  if (counts.planned && flags.apply) lines.push('What is planned was not written, because of mode: dry-run.');
  else if (counts.planned) {
    lines.push(`This was a dry run. Add --apply to carry ${unapproved ? 'out what needs no approval' : 'it out'}.`);
    if (unapproved)
      lines.push(
        `${plural(unapproved, 'needs', 'need')} approval, as never seen in use or not yet missing for long. ${TO_APPROVE}`,
      );
  }
  const codes = new Set(report.findings.map(({ code }) => code));
  lines.push(...Object.entries(ADVICE).flatMap(([code, advice]) => (codes.has(code as Code) ? advice : [])));
  if (runtime) lines.push(...undoHint(report, flags, runtime).map((line) => paint(line, 'dim')));
  return lines;
}

/** Every cluster serves the core group, so a preset for Pods is never skipped, whether or not its system is there. */
function foundNoSystem({ skipped = [] }: Report, rules: readonly RuleConfig[]): boolean {
  const names = new Set(skipped.map(({ rule }) => rule));
  return names.size > 0 && rules.every(({ name, holder }) => names.has(name) || holder.group === '');
}
