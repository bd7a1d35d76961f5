import { formatRef } from '../../shared/cluster/names.js';
import type { Finding } from '../../shared/report/report.js';
import { styleOf } from './summary.js';
import { table } from './table.js';
import { paint } from './terminal.js';

/** A record's checks, and the outcome that they lead to. `afterword` is added to the reason. */
export function renderChecks(
  { cluster, rule, holder, finalizer, entry = finalizer, checks = [], outcome, reason }: Finding,
  afterword = '',
): string[] {
  return [
    `${paint(formatRef(holder) + (entry ? ` ${entry}` : ''), 'bold')}  ${paint(`rule ${rule} in ${cluster}`, 'dim')}`,
    ...table(
      checks.map(({ passed, question, answer }) => [passed ? ['yes', 'green'] : ['no', 'yellow'], question, answer]),
      '  ',
    ),
    `  ${paint(`→ ${outcome}`, styleOf(outcome))}: ${paint(reason)}${afterword && `. ${afterword}`}`,
  ];
}
