import { setImmediate as tick } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { inGroups } from '../../shared/reconcile/in-groups.js';

it.each([
  ['as many begin as may be in progress', 6, '', 'abcdef'],
  ['one free place begins nothing', 6, 'a', 'abcdef'],
  ['room for a group begins it', 6, 'ab', 'abcdefgh'],
  ['items that hang keep only their own places', 6, 'bdfg', 'abcdefghij'],
  ['with room for one, they go in turn', 1, 'ab', 'abc'],
])('%s', async (_name, most, ending, expected) => {
  const ends = new Map<string, (value: unknown) => void>();
  void inGroups([...'abcdefghijkl'], most, (item) => new Promise((end) => ends.set(item, end)));
  for (const item of ending) {
    ends.get(item)!(item);
    await tick();
  }
  expect([...ends.keys()].join('')).toBe(expected);
});

it('gives the results in order, or the failure', async () => {
  const slowFirst = async (item: number) => (item ? item : tick(item));
  expect(await inGroups([0, 1, 2, 3], 3, slowFirst)).toEqual([0, 1, 2, 3]);
  await expect(inGroups([0, 1, 2, 3], 1, () => Promise.reject(new Error('broken')))).rejects.toThrow('broken');
});
