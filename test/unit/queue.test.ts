import { setImmediate } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { systemClock } from '../../shared/clock.js';
import { MemoryQueue } from '../../shared/queue/in-memory.js';
import { comesAgain } from '../../shared/queue/requeue.js';
import { resultOf } from '../../shared/reconcile/result.js';

describe('a result', () => {
  const found = (outcome: string, rest?: object): any => ({
    counts: { checked: 1, [outcome]: 1 },
    findings: [{ outcome, ...rest }],
  });
  const [lasting, passing] = [{ message: 'no' }, { message: 'not now', retryable: true }];

  it.each<[string, object[], string[]]>([
    ['a release', [found('released')], []],
    ['a record that is held', [found('held')], []],
    ["a preset that isn't installed", [{ skipped: [lasting] }], []],
    ['a total that rests', [found('waiting', { resting: true })], ['recheck']],
    ['a record that waits beside it', [found('waiting', { resting: true }), found('waiting')], ['event', 'recheck']],
    ['an unknown owner', [found('released'), found('unknown')], ['event', 'recheck']],
    ['a refused write', [found('failed')], ['event', 'recheck']],
    ['an error', [{ errors: [lasting] }], ['event', 'recheck']],
    ["a kind that isn't served yet", [{ skipped: [passing] }], ['event', 'recheck']],
    ["a record's passing fault", [found('unknown', passing)], ['event', 'recheck', 'unqueued', 'sweep']],
    ['a passing error', [found('waiting'), { errors: [passing] }], ['event', 'recheck', 'unqueued', 'sweep']],
    ['a stop', [found('released')], ['event', 'recheck', 'unqueued']],
  ])('with %s is requeued as it should be', (what, parts, expected) => {
    const result = resultOf(parts, what === 'a stop' ? AbortSignal.abort() : new AbortController().signal);
    const all = ['event', 'recheck', 'unqueued', 'sweep'] as const;
    expect(all.filter((work) => comesAgain(work, result))).toEqual(expected);
  });
});

describe('the queue in memory', () => {
  const about = (type: string, ...names: string[]): any => ({
    type,
    scopes: [{ cluster: 'lab', hints: names.map((name) => ({ name })) }],
  });

  /** `answer` is given the number of the delivery, from 1. */
  function queueWith(answer: (delivery: number) => boolean) {
    const [delivered, givenUp, waits]: any[][] = [[], [], []];
    const stop = new AbortController();
    const consumer = {
      deliver: async (message: object) => answer(delivered.push(message)),
      giveUp: (message: object) => void givenUp.push(message),
    };
    const clock = { ...systemClock, sleep: (ms: number) => (waits.push(ms / 1000), setImmediate()) };
    return { queue: new MemoryQueue(consumer, clock, stop.signal), delivered, givenUp, waits, stop };
  }
  const fail = (): never => {
    throw new Error('down');
  };

  it('delivers a recheck until it is dealt with, at doubling intervals of up to a minute', async () => {
    const { queue, waits, givenUp } = queueWith((delivery) => delivery === 8);
    await queue.add(about('recheck', 'a'));
    await queue.drained();
    expect([waits, givenUp, queue.depth]).toEqual([[2, 4, 8, 16, 32, 60, 60, 60], [], 0]);
  });

  it.each([
    [6, []],
    [7, [about('event', 'a')]],
  ])('tries an event at once, and six times in all: success at try %i', async (success, expected) => {
    const { queue, waits, givenUp } = queueWith((delivery) => delivery === success || fail());
    await queue.add(about('event', 'a'));
    await queue.drained();
    expect([waits, givenUp]).toEqual([[2, 4, 8, 16, 32], expected]);
  });

  it('merges repeats that wait, and delivers anew for one that came during a delivery', async () => {
    const sweep = () => queue.later({ type: 'sweep', cluster: 'lab' });
    const { queue, delivered } = queueWith((delivery) => (delivery === 1 && sweep(), true));
    for (let gaps = 0; gaps < 3; gaps++) sweep();
    await queue.drained();
    expect(delivered).toHaveLength(2);
  });

  it.each([
    ['try', (sweep: () => void) => sweep()],
    ['wait', (sweep: () => void) => void setImmediate().then(sweep)],
  ])("gives a repeat tries of its own, although it came during another's last %s", async (during, repeat) => {
    const sweep = () => queue.later({ type: 'sweep', cluster: 'lab' });
    const { queue, delivered, givenUp } = queueWith((delivery) => {
      if (delivery === (during === 'try' ? 6 : 5)) repeat(sweep);
      return delivery > 6 || fail();
    });
    sweep();
    await queue.drained();
    expect([delivered.length, givenUp]).toEqual([7, []]);
  });

  it('once stopped, drops the rechecks and tries all else one last time', async () => {
    const { queue, delivered, stop } = queueWith(fail);
    await queue.add(about('recheck', 'a'));
    queue.later({ type: 'sweep', cluster: 'lab' });
    stop.abort();
    await queue.drained();
    expect(delivered).toEqual([{ type: 'sweep', cluster: 'lab' }]);
  });

  it('gives up a recheck for which there is no room, still takes a sweep, and has room again later', async () => {
    const { queue, delivered, givenUp } = queueWith(() => true);
    const full = about('recheck', ...Array(100_000).fill('a'));
    await queue.add(full);
    await queue.add(about('recheck', 'b'));
    queue.later({ type: 'sweep', cluster: 'lab' });
    await queue.drained();
    await queue.add(about('recheck', 'c'));
    await queue.drained();
    expect(givenUp).toEqual([about('recheck', 'b')]);
    expect(delivered.map(({ type }) => type)).toEqual(['recheck', 'sweep', 'recheck']);
  });
});
