import { commandFor } from '../../../cluster/commands.js';
import { formatRef } from '../../../cluster/names.js';
import type { ControlPlane } from '../../../cluster/plane.js';
import { type Code, CODES } from '../../codes.js';
import { notCoveredIn } from '../../coverage.js';
import { cureCommand } from '../../cure-command.js';
import type { Outcome } from '../../outcome.js';
import type { ScanReport } from '../../problem.js';
import type { Finding } from '../../report.js';
import type { ScanSummary } from '../../sink.js';
import type { NextStep, Concern } from './news.js';
import type { SweepLine } from './sweep-line.js';
import type { Situation } from './told.js';

/** What a target is kept informed of: a control plane's problems, or one rule's findings there. */
export interface Topic extends Situation {
  readonly plane: ControlPlane;
  readonly name: string;
  /** What a concern is called. */
  readonly noun: 'problem' | 'finding';
  /** The command that lists all concerns. */
  readonly details: string;
  /** What to do about these concerns, which have one cause. */
  adviceOn(ids: readonly string[]): NextStep;
}

export type ScanExtent = Omit<ScanSummary, 'seconds'>;

/** More would not fit in a chat's code block. */
const MOST_APPROVED = 100;
/** Begins the name of the namespace that a scan read, among the names of the kinds. */
const IN = 'in ';
/** Stands for the dry run of the rules, among those names. */
const RECORDS = 'records';
const UNSETTLED: readonly Outcome[] = ['unknown', 'waiting', 'planned'];
const APPROVABLE: readonly (Code | undefined)[] = ['never-seen', 'memory-refused', 'unproven', 'brake'];

/** `rules` are those of the config, whose stale records a sweep where the sender runs can release. */
export function problemsTopic(
  report: ScanReport,
  { plane, namespace, kinds }: ScanExtent,
  { rules, sweepLine }: { readonly rules: readonly string[]; readonly sweepLine: SweepLine },
): Topic {
  const problems = new Map(report.problems.map((problem) => [problem.id, problem]));
  const younger = new Set(report.younger.map(({ id }) => id));
  const isPartial = report.errors.some(({ unread }) => unread === undefined);
  const failed = report.errors.flatMap((error) => (error.rule === undefined ? (error.unread ?? []) : RECORDS));
  const unread = new Set([...kinds.unlisted, ...notCoveredIn(report), ...failed]);
  const place = IN + (namespace ?? '*');
  return {
    plane,
    name: 'scan',
    noun: 'problem',
    details: commandFor(plane, ['reclaim', 'scan'], { namespace }),
    concerns: report.problems.map((problem) => ({
      id: problem.id,
      severity: problem.severity,
      cause: problem.cause,
      subject: formatRef(problem.object),
      hides: problem.type === 'unlistable-kind' ? problem.hides : undefined,
    })),
    isUnsettled: (id) => isPartial || younger.has(id),
    ignored: new Set(report.ignored.map(({ id }) => id)),
    read: [...kinds.listed, RECORDS, place].filter((name) => !unread.has(name)),
    isUnread: (name) => unread.has(name) || (namespace !== undefined && name.startsWith(IN) && name !== place),
    adviceOn: (ids) => {
      const same = ids.flatMap((id) => problems.get(id) ?? []);
      const [first] = same;
      if (first?.type !== 'stale-record' || !first.curable || !rules.includes(first.rule))
        return { fix: first?.fix ?? '', command: cureCommand(plane, same) ?? first?.command };
      const findings = same.flatMap((problem) => ('finding' in problem && problem.finding) || []);
      return approvalOf(findings, (only) => sweepLine(plane, first.rule, only));
    },
  };
}

/** `findings` are those of this rule in this control plane. `isWhole` says that the sweep read all its records. */
export function findingsTopic(
  { plane, rule, isWhole }: { plane: ControlPlane; rule: string; isWhole: boolean },
  findings: readonly Finding[],
  sweepLine: SweepLine,
): Topic {
  const byId = new Map(findings.map((finding) => [finding.id ?? '', finding]));
  return {
    plane,
    name: `rules/${rule}`,
    noun: 'finding',
    details: sweepLine(plane, rule),
    concerns: [...byId].flatMap(([id, finding]) => concernOf(id, finding) ?? []),
    isUnsettled: (id) => {
      const finding = byId.get(id);
      return finding ? UNSETTLED.includes(finding.outcome) : !isWhole;
    },
    ignored: new Set(findings.flatMap(({ id, code }) => (code === 'marked-keep' && id) || [])),
    read: [],
    isUnread: () => false,
    adviceOn: (ids) => {
      const { code, reason = '' } = byId.get(ids[0] ?? '') ?? {};
      return APPROVABLE.includes(code) ? approvalOf(ids, (only) => sweepLine(plane, rule, only)) : { fix: reason };
    },
  };
}

function approvalOf(ids: readonly string[], lineFor: (only: readonly string[]) => string): NextStep {
  const them = ids.length > 1 ? 'them' : 'it';
  const which = ids.length > MOST_APPROVED ? `the first ${MOST_APPROVED}` : them;
  return {
    fix: `Check that nothing needs ${them}. To release ${which} and nothing else:`,
    command: lineFor(ids.slice(0, MOST_APPROVED)),
  };
}

function concernOf(id: string, { outcome, code, rule, holder, entry }: Finding): Concern | undefined {
  if (outcome !== 'held' && outcome !== 'contested' && outcome !== 'failed') return undefined;
  return {
    id,
    severity: outcome === 'failed' ? 'critical' : 'warning',
    cause: `Rule ${rule}, ${outcome}: ${CODES[code][1]}`,
    subject: [formatRef(holder), entry].filter(Boolean).join(' '),
  };
}
