import { beforeAll, beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { openEnvelope } from '../../../shared/events/envelope.js';
import { consume } from '../../../shared/queue/consume.js';
import { handleMessage } from '../../../shared/queue/message.js';
import { httpProxy, pushEnvelope, startProxy } from '../../sandbox/index.js';
import { describeWith, use, useCluster, usePubSub } from '../../sandbox/suite.js';
import { reclaimer } from '../harness.js';
import { lease, leases } from '../user-rules.js';
import { deployment } from './events.support.js';

const PAGE = 500;

describeWith(['cluster', 'pubsub'], 'a shard whose holders take longer to list than it has', () => {
  const cluster = useCluster();
  const pubsub = usePubSub();
  const proxy = use(() => startProxy(cluster));
  const namespace = 'default';
  const nameAt = (place: number, suffix = '') => `${String(place).padStart(4, '0')}${suffix}`;

  beforeAll(async () => {
    for (const [name, value] of Object.entries(pubsub.env)) vi.stubEnv(name, value);
    await cluster.create(httpProxy(namespace, 'live'));
    await cluster.createAll(Array.from({ length: 2.5 * PAGE }, (_, place) => lease(namespace, nameAt(place), 'live')));
    return () => void vi.unstubAllEnvs();
  });
  const orphansLeft = async () =>
    (await cluster.list('example.com/v1', 'SeatLease', namespace)).filter(({ spec }) => spec.owner !== 'live');
  beforeEach(async () => {
    proxy.reset();
    await Promise.all((await orphansLeft()).map((orphan) => cluster.delete(orphan)));
  });

  /** Puts this many orphans into each page. */
  const plant = (...counts: number[]) =>
    cluster.createAll(
      counts.flatMap((count, page) =>
        Array.from({ length: count }, (_, index) => lease(namespace, nameAt(page * PAGE + 10, `-${index}`), 'gone')),
      ),
    );

  /** Follows one sweep from shard to shard, on a clock where each call has time for one page. */
  async function sweep(
    brake: object,
    { resume, subscription = 'shards', named = true }: { resume?: object; subscription?: string; named?: boolean } = {},
  ) {
    const { options, pull } = await deployment(pubsub, proxy, {
      pubsub: named ? { shardsSubscription: 'shards' } : {},
    });
    const product = reclaimer(proxy, [{ ...leases.rule, confirmAfter: '0s', brake }], {
      pubsub: (options.config as any).pubsub,
    });
    const { runtime } = product;
    onTestFinished(() => runtime.close());
    proxy.intercept(
      ({ method, path }) => method === 'GET' && path.endsWith('/seatleases'),
      () => product.advance(4000),
    );
    const [counts, runs]: any[][] = [[], []];
    const log = (_severity: string, _message: string, line: any) => void (line.event === 'run' && runs.push(line));
    let shard = { version: 1, type: 'shard', sweepId: 'sweep-1', cluster: 'lab', rule: 'leases', apply: true, resume };
    for (; shard; [shard] = await pull('shards')) {
      const envelope = { ...pushEnvelope(shard), subscription: `projects/sandbox/subscriptions/${subscription}` };
      const deadline = runtime.clock.now() + 10_000;
      const invocation = { runtime, log, signal: new AbortController().signal, enforce: true, deadline };
      const { status, report } = await handleMessage(invocation, openEnvelope(Buffer.from(JSON.stringify(envelope))));
      expect([status, report.errors]).toEqual([200, []]);
      expect(counts.push(report.counts)).toBeLessThan(10);
    }
    const each = (outcome: string) => counts.map((count) => count[outcome] ?? 0);
    return { runs, checked: each('checked'), released: each('released'), held: each('held') };
  }

  const sum = (counts: number[]) => counts.reduce((a, b) => a + b);

  it('is read once if nothing is due before the last page', async () => {
    await plant(0, 0, 4);
    const { checked, released, runs } = await sweep({});
    expect([checked, released]).toEqual([
      [PAGE, PAGE, 254],
      [0, 0, 4],
    ]);
    expect(runs.map(({ sweepId, complete }) => [sweepId, complete])).toEqual([
      ['sweep-1', false],
      ['sweep-1', false],
      ['sweep-1', true],
    ]);
  });

  it.each([
    ['parts that would each pass alone add up', [8, 8, 8], { count: 10, percent: 1 }, { held: 24 }],
    ['the first part would pass alone', [9, 30, 0], { count: 10, percent: 2 }, { held: 39 }],
    ['the whole list outweighs a part', [30, 0, 0], { count: 10, percent: 4 }, { released: 30 }],
    ['a later part is the first with something due', [0, 3, 4], {}, { released: 7 }],
  ])(
    'gets the verdict of a single call when %s, and reports each record once',
    async (_what, orphans, brake, verdict) => {
      await plant(...orphans);
      const { checked, released, held } = await sweep(brake);
      expect({ checked: sum(checked), released: sum(released), held: sum(held) }).toEqual({
        ...{ checked: 2.5 * PAGE + sum(orphans), released: 0, held: 0 },
        ...verdict,
      });
    },
  );

  /** Says how many pages of holders have been asked for. The brake counts in the first three, and releases in the next. */
  const pagesAsked = () =>
    proxy.requests.filter(({ method, path }) => method === 'GET' && path.endsWith('/seatleases')).length;

  it('is held if the owners could not be read while the later parts were counted', async () => {
    await plant(8, 8, 8);
    const fault = proxy.intercept(
      ({ path }) => path.includes('/httpproxies') && [2, 3].includes(pagesAsked()),
      (_request, { reply }) => reply(503),
    );
    const { released, held } = await sweep({ count: 10, percent: 1 });
    expect([fault.hits > 0, sum(released), sum(held)]).toEqual([true, 0, 24]);
  });

  it.each([
    ['the pause', /\/namespaces$/],
    ['the owners', /\/httpproxies/],
  ])('is held if a fault in reading %s hid what was due in the earlier parts', async (_what, failing) => {
    await plant(30, 30, 12);
    const fault = proxy.intercept(
      ({ path }) => failing.test(path) && pagesAsked() < 3,
      (_request, { reply }) => reply(503),
    );
    const { released, held } = await sweep({ count: 10, percent: 4 });
    expect([fault.hits > 0, sum(released), sum(held)]).toEqual([true, 0, 12]);
  });

  /** The shards that follow one which has time for a single page. */
  async function handedOn(overrides: object, signal?: AbortSignal) {
    const { invocation } = reclaimer(proxy, [{ ...leases.rule, ...overrides }]);
    const added: object[] = [];
    const queue = { add: async (shard: object) => void added.push(shard) };
    await consume(
      { ...invocation, queue, signal: signal ?? invocation.signal, deadline: 0 },
      { version: 1, type: 'shard', sweepId: 'sweep-1', cluster: 'lab', rule: 'leases', apply: true },
    );
    return added;
  }

  it('hands on as due what its deadline kept it from judging', async () => {
    await plant(30, 0, 0);
    const timeUp = new AbortController();
    proxy.intercept(
      ({ path }) => path.includes('/httpproxies'),
      (_request, { hang }) => (timeUp.abort(new Error('the deadline is near')), hang()),
    );
    expect(await handedOn({}, timeUp.signal)).toMatchObject([{ resume: { checked: PAGE, due: PAGE } }]);
  });

  it('hands on as due what it held because it may not read the memory', async () => {
    await plant(30, 0, 0);
    proxy.intercept(
      ({ path }) => path.includes('/kube-reclaim/'),
      (_request, { reply }) => reply(403, {}),
    );
    expect(await handedOn({ confirmAfter: '10m' })).toMatchObject([{ resume: { checked: PAGE, due: 30 } }]);
  });

  it('is held from where the parts add up, if owners go after they were counted', async () => {
    await plant(8, 0, 0);
    const owner = await cluster.create(httpProxy(namespace, 'late'));
    const names = [1, 2].flatMap((page) => [...'abcdefgh'].map((letter) => nameAt(page * PAGE + 10, letter)));
    await cluster.createAll(names.map((name) => lease(namespace, name, 'late')));
    proxy.intercept(
      ({ path }) => path.includes('/httpproxies') && pagesAsked() === 4,
      async () => void (await cluster.delete(owner)),
      { times: 1 },
    );
    const { released, held } = await sweep({ count: 10, percent: 1 });
    expect([sum(released), sum(held)]).toEqual([8, 16]);
  });

  it('gets no verdict from a count that a fault has cut short', async () => {
    await plant(12, 200, 0);
    const failure = ({ path, query }: any) => path.endsWith('/seatleases') && query.continue !== undefined;
    proxy.intercept(failure, (_request, { reply }) => reply(500), { times: 4 });
    await expect(sweep({ count: 10, percent: 5 })).rejects.toThrow('503');
    expect(await orphansLeft()).toHaveLength(212);
  });

  it('goes on from a message that an earlier release left in the queue', async () => {
    await plant(2, 0, 0);
    const resume = { checked: 0, due: 0, held: true, whole: { checked: 1252, due: 2 } };
    expect(sum((await sweep({}, { resume })).released)).toBe(2);
  });

  it.each([
    ['by another subscription', { subscription: 'events' }],
    ['while the config names none', { named: false }],
  ])('takes no counts from a message that came %s', async (_what, way) => {
    await plant(30, 0, 2);
    const resume = { checked: 1e6, due: 0, held: false, whole: { checked: 1e6, due: 0 } };
    await sweep({ count: 10, percent: 10 }, { resume, ...way });
    expect(await orphansLeft()).toHaveLength(30);
  });
});
