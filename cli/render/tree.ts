import type { Finding } from '../../shared/report/report.js';
import { valueAt } from '../../shared/format/path.js';
import { parseQuantity } from '../../shared/format/quantity.js';
import type { Figures } from '../../shared/report/total.js';
import { plural } from '../../shared/wording.js';
import { type Cell, table } from './table.js';
import { paint } from './terminal.js';

/** A total's subtree with each namespace's own usage, and below it the true and the reported sums. */
export function renderTree({ outcome, total }: Finding, title?: string): string[] {
  const keys = Object.keys(total?.actual ?? {});
  if (!total || keys.length === 0) return [];
  const { members, actual, reported, more, count } = total;
  const figure = (figures: Figures, key: string): string => (valueAt(figures, [key]) as string | undefined) ?? '-';

  /** Whether another namespace at that depth follows, before the tree returns to a lesser one. */
  const continues = (index: number, depth: number): boolean =>
    members.slice(index + 1).find((next) => next.depth <= depth)?.depth === depth;
  const branches = (index: number, depth: number): string =>
    Array.from({ length: depth }, (_, level) => {
      const goesOn = continues(index, level + 1);
      return level + 1 === depth ? (goesOn ? '├─ ' : '└─ ') : goesOn ? '│  ' : '   ';
    }).join('');

  const reportedCell = (key: string): Cell => {
    const [was, is] = [figure(reported, key), figure(actual, key)];
    if (parseQuantity(was)?.nanos === parseQuantity(is)?.nanos) return was;
    return outcome === 'corrected' ? [`${was} → ${is}`, 'green'] : [was, 'red'];
  };

  const rows: Cell[][] = [
    [count === undefined ? 'NAMESPACE' : plural(count, 'member').toUpperCase(), ...keys].map((heading) => [
      heading,
      'dim',
    ]),
    ...members.map(({ namespace, depth, own }, index) => [
      branches(index, depth) + namespace,
      ...keys.map((key) => figure(own, key)),
    ]),
    ...(more ? [['…']] : []),
    ['true total', ...keys.map((key): Cell => [figure(actual, key), 'bold'])],
    ['reported', ...keys.map(reportedCell)],
  ];
  return [...(title ? [paint(title, 'bold')] : []), ...table(rows, '  ')];
}
