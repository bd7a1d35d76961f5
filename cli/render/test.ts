import { formatRef } from '../../shared/cluster/names.js';
import { NO_RECORD } from '../../shared/tools/expectations.js';
import type { TestReport, TestResult } from '../../shared/tools/test-rules.js';
import { plural } from '../../shared/wording.js';
import { renderChecks } from './checks.js';
import { type Cell, table } from './table.js';
import { paint } from './terminal.js';
import { renderTree } from './tree.js';

/** A row for each holder, then the checks behind each failure. */
export function renderTest({ results, counts: { passed, failed } }: TestReport): string[][] {
  if (results.length === 0) return [];
  const rows = results.map(({ passed, holder, actual }): Cell[] => [
    passed ? ['pass', 'green'] : ['FAIL', 'red'],
    holder.namespace ?? '-',
    `${holder.kind}/${holder.name}`,
    listed(actual),
  ]);
  return [
    table([['RESULT', 'NAMESPACE', 'HOLDER', 'OUTCOME'].map((heading) => [heading, 'dim']), ...rows]),
    ...results.filter(({ passed }) => !passed).flatMap(renderFailure),
    [
      `Tested ${plural(results.length, 'holder')}: ${passed} passed${failed ? `, ${paint(`${failed} failed`, 'red')}` : ''}.`,
    ],
  ];
}

function renderFailure({ holder, place, expected, actual, reason, findings }: TestResult): string[][] {
  const isAligned = expected.length === actual.length;
  const wrong = findings.filter(({ outcome }, index) => !isAligned || outcome !== expected[index]);
  const advice = [
    reason && `It has no outcome: ${reason}.`,
    !isAligned &&
      actual.length > 0 &&
      `It has ${plural(actual.length, 'record')}; give one outcome for each, with commas.`,
    wrong.some(({ code }) => code === 'owner-unknown') &&
      "An owner's kind is served only if an object or a CRD of it is among the files.",
  ];
  return [
    [
      `${paint('FAIL', 'red')} ${paint(`${formatRef(holder)} (${place})`)}`,
      `  expected: ${listed(expected)}`,
      `  actual:   ${listed(actual)}`,
      ...advice.flatMap((line) => (line ? `  ${paint(line)}` : [])),
    ],
    ...wrong.flatMap((finding) => [renderChecks(finding), renderTree(finding)]),
  ];
}

function listed(outcomes: readonly string[]): string {
  return outcomes.join(', ') || NO_RECORD;
}
