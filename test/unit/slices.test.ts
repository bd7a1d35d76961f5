import { expect, it } from 'vitest';
import { nothingFound } from '../../shared/reconcile/result.js';
import { Tally } from '../../shared/reconcile/tally.js';

it("a slice hands on each record once in the brake's count, whether its wait began before the brake or after", () => {
  const found = nothingFound();
  const tally = new Tally(found, { checked: 0 }, { checked: 0, due: 0, whole: { checked: 12, due: 10 } });
  const wait = () => found.findings.push({ code: 'absence-unconfirmed' } as any);
  tally.begin({ checked: 6, stoppedAt: { token: 'next' } });
  wait();
  tally.add(4, false);
  wait();
  expect(tally.end(true).next).toMatchObject({ checked: 6, due: 5 });
});
