import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, beforeEach, expect, it } from 'vitest';
import {
  claimFor,
  eventually,
  httpProxy,
  orphan,
  project,
  pushEnvelope,
  QUOTA_API,
  startProxy,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster, usePubSub } from '../../sandbox/suite.js';
import { deployment, logged, serve } from './events.support.js';

describeWith(['cluster', 'pubsub'], 'a sweep as shards', () => {
  const cluster = useCluster();
  const pubsub = usePubSub();
  const proxy = use(() => startProxy(cluster, { projects: () => cluster }));
  const fleet = () => ({
    clusters: [proxy.config(), proxy.config({ name: 'milo', projects: 'milo', mode: 'dry-run' })],
    rules: ['milo-quota', 'hnc-quota'],
  });
  let namespace: string;
  const shard = (overrides?: object) => ({
    ...{ version: 1, type: 'shard', sweepId: 'sweep-1', cluster: 'lab', rule: 'milo-quota', namespace, apply: true },
    ...overrides,
  });

  beforeAll(async () => void (await cluster.createAll([project('orchard'), project('unready', { status: null })])));
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  it('goes out as one shard for each control plane and rule, whose logs share the sweepId', async () => {
    const claim = await orphan(cluster, namespace, 'a');
    const young = await cluster.create(claimFor(httpProxy(namespace, 'young')));
    const { options, push, pull } = await deployment(pubsub, proxy, fleet());
    const [sweep, reconcile] = await Promise.all([serve('sweep', options), serve('reconcile', options)]);
    const answers = await push(reconcile, 'shards');

    const { status, body } = await sweep.post();

    expect([status, body.ok, body.shards]).toEqual([200, true, 6]);
    const { sweepId } = body;
    const runs = await logged(reconcile, 'run', 6);
    expect(runs.map(({ cluster, rule }) => `${cluster} ${rule}`).sort()).toEqual(
      ['lab', 'milo', 'milo/orchard'].flatMap((name) => [`${name} hnc-quota`, `${name} milo-quota`]),
    );
    for (const line of reconcile.logs)
      expect(line).toMatchObject({ sweepId, severity: 'INFO', message: expect.any(String) });
    expect(await logged(sweep, 'fan-out')).toMatchObject([{ sweepId, shards: 6, ok: true }]);
    await eventually(() => expect(answers.shards).toEqual(Array(6).fill(200)));
    expect([await cluster.exists(claim), await cluster.exists(young)]).toEqual([false, true]);
    expect(await pull('journal')).toMatchObject([{ cluster: 'lab' }]);
    expect(await pull('recheck')).toEqual([]);

    proxy.intercept(
      ({ path }) => path.endsWith('/projects'),
      (_request, { reply }) => reply(403),
    );
    expect((await sweep.post({})).body).toMatchObject({ ok: false, shards: 4, errors: [{ cluster: 'milo' }] });
  });

  it("answers 503 when the shards can't be published", async () => {
    const sweep = await serve('sweep', (await deployment(pubsub, proxy, { missing: ['shards'] })).options);
    expect(await sweep.post({})).toMatchObject({ status: 503, body: { ok: false, shards: 0 } });
  });

  it('is refused after a transient fault, and acknowledged after a lasting one', async () => {
    const { options, pull } = await deployment(pubsub, proxy);
    const reconcile = await serve('reconcile', options);
    let fault = 503;
    proxy.intercept(
      ({ path }) => path.endsWith('/resourceclaims'),
      (_request, { reply }) => reply(fault),
    );

    expect((await reconcile.post(pushEnvelope(shard()))).status).toBe(503);
    fault = 403;
    expect(await reconcile.post(pushEnvelope(shard()))).toMatchObject({ status: 200, body: { ok: false } });
    expect([...(await pull('shards')), ...(await pull('recheck'))]).toEqual([]);
  });

  it('stops near its deadline, and publishes itself again only if it made progress', async () => {
    await Promise.all([...'abcdefgh'].map((name) => orphan(cluster, namespace, name)));
    const { options, pull } = await deployment(pubsub, proxy, { concurrency: 1, requestTimeout: '1m' });
    const [hurried, patient] = await Promise.all([
      serve('reconcile', { ...options, env: { ...options.env, RECLAIM_TIMEOUT_SECONDS: '6' } }),
      serve('reconcile', options),
    ]);
    // Loads Pub/Sub's library and fills the caches, which a busy machine could spend the whole time on.
    await hurried.post(pushEnvelope('junk'));
    await hurried.post(pushEnvelope(shard({ apply: false })));

    const hang = proxy.intercept(
      ({ path }) => path.endsWith('/resourceclaims'),
      (_request, { hang }) => hang(),
      { times: 1 },
    );
    expect(await hurried.post(pushEnvelope(shard()))).toMatchObject({ status: 200, body: { unfinished: true } });
    expect(hang.hits).toBe(1);
    expect(await pull('shards')).toEqual([]);

    // The first write takes until after the deadline.
    proxy.intercept(
      ({ method }) => method === 'DELETE',
      () => sleep(5000),
      { times: 1 },
    );
    const { status, body } = await hurried.post(pushEnvelope(shard()));
    const left = await cluster.list(QUOTA_API, 'ResourceClaim', namespace);
    expect([status, body.ok, body.unfinished]).toEqual([200, false, true]);
    expect(body.counts).toEqual({ checked: 8, released: 8 - left.length, waiting: left.length });

    const again = await pull('shards');
    expect(again).toMatchObject([shard()]);
    expect((await patient.post(pushEnvelope(again[0]))).body.counts.released).toBe(left.length);
    expect(await pull('shards')).toEqual([]);
  });

  it("carries admin's scope and flags, and lifts the brake only on the shards' subscription", async () => {
    await Promise.all([...'abc'].map((name) => orphan(cluster, namespace, name)));
    const { options, pull } = await deployment(pubsub, proxy, {
      rules: [{ preset: 'milo-quota', brake: { count: 1 } }],
      pubsub: { shardsSubscription: 'shards' },
    });
    const [admin, reconcile] = await Promise.all([serve('admin', options), serve('reconcile', options)]);
    const deliver = async (data: unknown, subscription: string) =>
      (await reconcile.post({ ...pushEnvelope(data), subscription: `projects/sandbox/subscriptions/${subscription}` }))
        .body.counts;

    expect((await admin.post({ namespace, async: true, force: true })).body).toMatchObject({ dryRun: true, shards: 1 });
    expect(await deliver((await pull('shards'))[0], 'shards')).toEqual({ checked: 3, planned: 3 });

    const { body } = await admin.post({ namespace, async: true, force: true, apply: true });
    const [forced] = await pull('shards');
    expect(forced).toEqual(shard({ sweepId: body.sweepId, force: true }));
    expect(await deliver(forced, 'events')).toEqual({ checked: 3, held: 3 });
    expect(await deliver(forced, 'shards')).toEqual({ checked: 3, released: 3 });
  });
});
