import { setImmediate as tick } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { Lanes } from '../../shared/queue/lanes.js';

/** An item is written as its name, its lanes and its sort, such as `1:AB:x`. */
function play(most = 10) {
  const begun: string[] = [];
  const running = new Map<string, { end(error?: Error): void; leave(lane: string): void }>();
  const lanes = new Lanes<string, string, string>(
    (items, leave) =>
      new Promise((resolve, reject) => {
        begun.push(items.join(''));
        running.set(items.join(''), { leave, end: (error) => (error ? reject(error) : resolve(items)) });
      }),
    most,
  );
  const enter = (item: string) => {
    const [name, needs, sort = ''] = item.split(':');
    return lanes.enter(name, [...needs], sort);
  };
  return { lanes, begun, running, enter };
}

it.each([
  ['a lone item begins at once', '1:A', '1'],
  ['items behind a batch become the next', '1:A 2:A 3:A end=1', '1 23'],
  ['another lane is not held up', '1:A 2:A 3:B', '1 3'],
  ['an item with no lanes waits for nothing', '1:A 2:', '1 2'],
  ['an item waits for all its lanes', '1:A 2:B 3:AB end=1', '1 2'],
  ['and is not overtaken meanwhile', '1:A 2:B 3:AB end=1 4:A end=2', '1 2 34'],
  ['a lane that is left early is free', '1:AB 2:A 3:B leave=1A', '1 2'],
  ['a lane is left only once', '1:AB 2:A leave=1A 3:A end=1', '1 2'],
  ['sorts are not mixed', '1:A 2:A:x 3:A:y end=1 end=2', '1 2 3'],
  ['but go side by side in different lanes', '1:AB 2:A:x 3:B:y end=1', '1 2 3'],
  ['a batch has a limit', '1:A 2:A 3:A 4:A 5:A end=1 end=234', '1 234 5'],
])('%s', async (_name, steps, batches) => {
  const { begun, running, enter } = play(3);
  for (const step of steps.split(' ')) {
    const [verb, object] = step.split('=');
    if (verb === 'end') running.get(object)!.end();
    else if (verb === 'leave') running.get(object[0])!.leave(object[1]);
    else void enter(step);
    await tick();
  }
  expect(begun.join(' ')).toBe(batches);
});

it("gives each item its own result, and a batch's error to that batch alone", async () => {
  const { lanes, running, enter } = play();
  const results = Promise.allSettled(['1:A', '2:A', '3:A'].map(enter));
  running.get('1')!.end(new Error('broken'));
  await tick();
  running.get('23')!.end();
  expect(await results).toMatchObject([{ reason: { message: 'broken' } }, { value: '2' }, { value: '3' }]);
  expect(lanes.isIdle).toBe(true);
});
