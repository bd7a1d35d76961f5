import { expect, it } from 'vitest';
import { brakeReason } from '../../shared/reconcile/guards/brake.js';

it.each([
  [100, 50, 100, 100, false],
  [100, 50, 101, 101, true],
  [100, 50, 101, 202, false],
  [100, 50, 101, 201, true],
  [100, 50, 5000, 100_000, false],
  [0, 0, 0, 0, false],
  [0, 0, 1, 1_000_000, true],
  [0, 100, 500, 500, false],
  [0, 29, 29, 100, false],
  [0, 0.5, 6, 1000, true],
])('a brake of %d and %d percent, with %d of %d due, holds: %s', (count, percent, due, checked, holds) => {
  expect(brakeReason({ count, percent }, { due, checked }) !== undefined).toBe(holds);
});

it('the brake gives its figures', () => {
  expect(brakeReason({ count: 100, percent: 50 }, { due: 150, checked: 160 })).toContain(
    '150 of 160 records are due, which is more than 100 and more than 50%',
  );
});
