import type { Runtime } from '../../shared/reconcile/runtime.js';
import { countOf, type Report } from '../../shared/report/report.js';
import { isTrouble, type Outcome, OUTCOMES } from '../../shared/report/outcome.js';
import { describeFreed } from '../../shared/rules/holds.js';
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
    const freed = describeFreed(report.findings.flatMap((it) => (it.outcome === outcome && it.holds) || []));
    if (freed) lines.push(paint(`${subject} ${freed}.`));
  }
  if (report.lapsed?.length)
    lines.push(
      `Of the plan, ${plural(report.lapsed.length, 'finding no longer applies', 'findings no longer apply')}.`,
    );
  if (counts.checked === 0 && errors.length === 0 && foundNoSystem(report, runtime?.config.rules ?? []))
    lines.push('To look for stuck namespaces, finalizers and dangling owners instead, run reclaim scan.');
  if (counts.planned) {
    lines.push(
      flags.apply
        ? 'What is planned was not written, because of mode: dry-run.'
        : 'This was a dry run. Add --apply to carry it out.',
    );
  }
  const held = report.findings.filter(({ outcome }) => outcome === 'held');
  const braked = held.filter(({ code }) => code === 'brake');
  if (braked.length) lines.push('The brake holds. If these records really are dead, add --force.');
  if (held.length > braked.length)
    lines.push('A rule is held until it is seen to be right, as a wrong field makes every owner look gone.');
  if (runtime) lines.push(...undoHint(report, flags, runtime).map((line) => paint(line, 'dim')));
  return lines;
}

/** Every cluster serves the core group, so a preset for Pods is never skipped, whether or not its system is there. */
function foundNoSystem({ skipped = [] }: Report, rules: readonly RuleConfig[]): boolean {
  const names = new Set(skipped.map(({ rule }) => rule));
  return names.size > 0 && rules.every(({ name, holder }) => names.has(name) || holder.group === '');
}
