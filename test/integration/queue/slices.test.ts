import { beforeAll, beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { openEnvelope } from '../../../shared/events/envelope.js';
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
    { resume, subscription = 'shards' }: { resume?: object; subscription?: string } = {},
  ) {
    const { options, pull } = await deployment(pubsub, proxy, { pubsub: { shardsSubscription: 'shards' } });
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

  it('acts on what it has read, and goes on from there to the last page', async () => {
    await plant(2, 3, 4);
    const { checked, released, runs } = await sweep({});
    expect(checked).toEqual([PAGE, PAGE, 259]);
    expect(released).toEqual([2, 3, 4]);
    expect(runs.map(({ sweepId, complete }) => [sweepId, complete])).toEqual([
      ['sweep-1', false],
      ['sweep-1', false],
      ['sweep-1', true],
    ]);
  });

  it('is held by the brake once its parts add up, though each would pass alone', async () => {
    await plant(8, 8, 8);
    expect(await sweep({ count: 10, percent: 1 })).toMatchObject({ released: [8, 0, 0], held: [0, 8, 8] });
  });

  it('comes back for a part that was held, if the whole list outweighs it', async () => {
    await plant(30, 0, 0);
    expect(await sweep({ count: 10, percent: 4 })).toMatchObject({
      held: [30, 0, 0, 0, 0, 0],
      released: [0, 0, 0, 30, 0, 0],
    });
  });

  it("takes no weights from a message that came by another subscription than the shards'", async () => {
    await plant(30, 0, 0);
    const resume = { checked: 1e6, due: 0, held: false, whole: { checked: 1e6, due: 0 } };
    await sweep({ count: 10, percent: 1 }, { resume, subscription: 'events' });
    expect(await orphansLeft()).toHaveLength(30);
  });
});
