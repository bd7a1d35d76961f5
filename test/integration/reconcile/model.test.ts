import { randomInt } from 'node:crypto';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { hncNamespace, startProxy } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { MINUTE } from '../harness.js';
import { history, NAMESPACES } from './model/operations.js';
import { play } from './model/play.js';
import { WRONG_RULES } from './model/rules.js';

// `npm run test:model` is the long run, on a new seed each time. RECLAIM_MODEL_SEED repeats the seed of a failure.
const isLong = process.env.npm_lifecycle_event === 'test:model';
const operations = isLong ? 10_000 : 600;
const givenSeed = process.env.RECLAIM_MODEL_SEED;
const firstSeed = Number(givenSeed || (isLong ? randomInt(2 ** 30) : 1));
const timeout = (isLong ? 120 : 10) * MINUTE;

/** A run that never led to one of these would show little. */
const OUTCOMES = [
  ...['milo-quota', 'resource-bundle-state', 'pie-probes', 'forget'].flatMap((rule) =>
    ['released', 'waiting', 'kept'].map((outcome) => `${rule} ${outcome}`),
  ),
  ...WRONG_RULES.map(({ name }) => `${name} held`),
  ...['released', 'waiting', 'held'].map((outcome) => `seats ${outcome}`),
  'merged event that released',
  'milo-quota restored',
  'hnc-quota corrected',
  'hnc-quota unknown',
];

describeWith(['cluster'], 'random histories, with wrong rules, a wrong clock, and events that are unreliable', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));

  it(`release what is due and nothing else, over ${operations} operations`, { timeout }, async () => {
    expect(firstSeed, 'RECLAIM_MODEL_SEED must be a whole number').toSatisfy(Number.isSafeInteger);
    await cluster.createAll(NAMESPACES.map((name) => hncNamespace(name)));
    const seen: Record<string, number> = {};
    let performed = 0;
    // A short run on just any seed may miss an outcome.
    const unmet = () => (givenSeed && !isLong ? [] : OUTCOMES.filter((outcome) => !seen[outcome]));

    // Each history has a seed of its own, so repeating a failure doesn't replay the histories before it.
    for (let seed = firstSeed; performed < (unmet().length ? 3 : 1) * operations; seed++) {
      const property = fc.asyncProperty(history, async (steps) => {
        const count = await play(cluster, proxy, steps, seen);
        performed += count;
      });
      // The time limit ends the shrinking, which then reports the shortest history so far.
      const limits = { interruptAfterTimeLimit: 4 * MINUTE, markInterruptAsFailure: true, endOnFailure: !isLong };
      const result = await fc.check(property, { seed, numRuns: 1, unbiased: true, ...limits });
      if (result.failed) {
        const message = `Repeat this with RECLAIM_MODEL_SEED=${seed}\n${fc.defaultReportMessage(result)}`;
        throw new Error(message, { cause: result.errorInstance });
      }
    }

    if (isLong) console.info(`${performed} operations from seed ${firstSeed} led to`, seen);
    expect(unmet()).toEqual([]);
  });
});
