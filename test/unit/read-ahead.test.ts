import { expect, it } from 'vitest';
import { readAhead } from '../../shared/reconcile/read/read-ahead.js';

it.each([
  ['stays one page ahead', Infinity, Infinity, 'ask1 ask2 take1 ask3 take2 take3'],
  ['hands over a page although the next has failed', 2, Infinity, 'ask1 ask2 take1 failed'],
  ['lets a caller stop before a page that fails', 2, 1, 'ask1 ask2 take1'],
])('%s', async (_name, failing, last, expected) => {
  const log: string[] = [];
  async function* pages() {
    for (const page of [1, 2, 3]) {
      log.push(`ask${page}`);
      if (page === failing) throw new Error('failed');
      yield page;
    }
  }
  try {
    for await (const page of readAhead(pages())) {
      log.push(`take${page}`);
      if (page === last) break;
    }
  } catch (error) {
    log.push((error as Error).message);
  }
  expect(log.join(' ')).toBe(expected);
});
