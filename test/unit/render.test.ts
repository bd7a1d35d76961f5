import { describe, expect, it } from 'vitest';
import { renderBuckets } from '../../cli/render/buckets.js';
import { renderFindings } from '../../cli/render/report.js';
import { renderTree } from '../../cli/render/tree.js';
import type { Finding } from '../../shared/report/report.js';

const place = { cluster: 'lab', rule: 'seats' };
const holder = { group: '', kind: 'Lease', namespace: 'default', name: 'a' };
const finding: Finding = { ...place, outcome: 'planned', holder, reason: 'gone' };
const bucket = (before: number, limit: number) => ({ ...place, name: 'b', label: 'seats', before, limit, freed: 0 });

describe('a table', () => {
  it('lets no name drive the terminal or forge a line', () => {
    const [, row] = renderFindings([{ ...finding, reason: 'a\x1b[2J\nreleased' }], false);
    expect(row).toBe('planned  seats  default    Lease/a  a\\u001b[2J\\u000areleased');
  });

  it('has columns for clusters and entries only when they tell rows apart', () => {
    expect(renderFindings([finding], false)[0]).toBe('OUTCOME  RULE   NAMESPACE  HOLDER   REASON');
    expect(renderFindings([{ ...finding, entry: 'e[0]' }], true)[0]).toMatch(/CLUSTER.*ENTRY/);
  });
});

describe('a gauge', () => {
  it.each([
    [0, 10, '░░░░░░░░░░'],
    [1, 1000, '█░░░░░░░░░'],
    [999, 1000, '█████████░'],
    [12, 10, '██████████'],
    [1, 0, '██████████'],
    [0, 0, '░░░░░░░░░░'],
  ])('shows %i of %i as %s', (used, limit, bar) => {
    const [, row] = renderBuckets({ buckets: [bucket(used, limit)], findings: [] }, false, false);
    expect(row).toBe(`  seats  ${bar}  ${used}/${limit}`);
  });

  it('is shown for the fullest of many unchanged buckets', () => {
    const report = { buckets: [1, 2, 3, 4, 5, 6, 7].map((used) => bucket(used, 10)), findings: [] };
    const lines = renderBuckets(report, false, false);
    expect([lines[1], lines.at(-1)]).toEqual([
      '  seats  ███████░░░  7/10',
      '  and 2 unchanged buckets; --all shows them',
    ]);
    expect(renderBuckets(report, false, true)).toHaveLength(8);
  });
});

it('draws a deep tree, and marks as corrected only the figures that differed in value', () => {
  const members = [0, 1, 2, 1, 2].map((depth, index) => ({ namespace: `n${index}`, depth, own: { pods: '1' } }));
  const total = { members, actual: { pods: '5', cpu: '1' }, reported: { pods: '7', cpu: '1000m' } };
  expect(renderTree({ ...finding, outcome: 'corrected', total })).toEqual([
    '  NAMESPACE   pods   cpu',
    '  n0          1      -',
    '  ├─ n1       1      -',
    '  │  └─ n2    1      -',
    '  └─ n3       1      -',
    '     └─ n4    1      -',
    '  true total  5      1',
    '  reported    7 → 5  1000m',
  ]);
});
