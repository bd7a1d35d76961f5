import { expect, it } from 'vitest';
import { systemClock } from '../../shared/clock.js';
import { SharedReads } from '../../shared/cluster/shared-reads.js';

/** Each read yields the time at which it began, once the test lets it end. */
function setUp() {
  const time = { now: 100 };
  const reads = new SharedReads<number>({ ...systemClock, now: () => time.now }, 10);
  const begun: number[] = [];
  let end!: () => void;
  const ended = new Promise<void>((resolve) => (end = resolve));
  const get = (since: number) =>
    reads.get('key', since, async () => {
      const at = begun[begun.push(time.now) - 1];
      await ended;
      return at;
    });
  return { time, reads, begun, end, get };
}

it('joins a read in flight that is recent enough, and otherwise shares the one after it', async () => {
  const { time, begun, end, get } = setUp();
  const first = get(100);
  time.now = 200;
  const others = [get(50), get(150), get(200)];
  end();
  expect(await Promise.all([first, ...others])).toEqual([100, 100, 200, 200]);
  expect(begun).toEqual([100, 200]);
});

it.each([
  ['is recent enough', 200, 100, 100],
  ['is too old', 200, 101, 200],
  ['seems to lie in the future', 50, 0, 50],
])('reads again or not, if the last read %s', async (_what, now, since, expected) => {
  const { time, end, get } = setUp();
  end();
  await get(100);
  time.now = now;
  expect(await get(since)).toBe(expected);
});

it('keeps no failure, and lets a read end that is forgotten in flight', async () => {
  const { reads, end, get } = setUp();
  await expect(reads.get('key', 0, () => Promise.reject(new Error('down')))).rejects.toThrow('down');
  const reading = get(0);
  reads.forget();
  end();
  expect(await reading).toBe(100);
});
