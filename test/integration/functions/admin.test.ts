import { beforeEach, expect, it } from 'vitest';
import {
  bucket,
  eventually,
  orphan,
  type Served,
  startBucketController,
  startFunction,
  startProxy,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { serve, tunnel } from '../queue/events.support.js';
import { configFor, isWrite, outcomes } from '../harness.js';

/** As `gcloud functions call` does it: an ID token, and `--data` as it was typed, or no body at all. */
async function call(served: Served, data?: object | string) {
  const headers = { authorization: 'Bearer id-token', 'content-type': 'application/json' };
  const { status, body } = await served.post(typeof data === 'object' ? JSON.stringify(data) : data, {
    raw: true,
    headers,
  });
  expect(status).toBe(200);
  return body;
}

describeWith(['cluster'], 'admin', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  const rules = [{ preset: 'milo-quota', brake: { count: 2 } }];
  const admin = use(() => startFunction('admin', { config: configFor(proxy, rules) }));
  use(() => startBucketController(cluster));
  let namespace: string;

  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  it.each([undefined, '', '{}', '{"force": true}'])('takes %j as a dry run of everything', async (data) => {
    const claim = await orphan(cluster, namespace, 'a');
    expect(await call(admin, data)).toMatchObject({ ok: true, dryRun: true, counts: { planned: 1 } });
    expect(proxy.requests.filter(isWrite)).toEqual([]);
    await cluster.delete(claim);
  });

  it('applies within the scope, and shows the bucket before and after', async () => {
    const quota = await cluster.create(bucket(namespace));
    await Promise.all([
      orphan(cluster, namespace, 'a'),
      orphan(cluster, namespace, 'b'),
      tunnel(cluster, namespace, 'c'),
    ]);
    await eventually(async () => (await cluster.get(quota))!.status.allocated === 3);

    const report = await call(admin, {
      cluster: 'lab',
      rule: 'milo-quota',
      namespace,
      name: 'httpproxy-a',
      apply: true,
    });

    expect(report).toMatchObject({ ok: true, dryRun: false, buckets: [{ limit: 10, before: 3, freed: 1, after: 2 }] });
    expect(outcomes(await call(admin, { namespace, all: true }))).toEqual({
      'httpproxy-b': 'planned',
      'httpproxy-c': 'live',
    });
  });

  it('lifts the brake with force', async () => {
    await Promise.all([...'abc'].map((name) => orphan(cluster, namespace, name)));
    expect(await call(admin, { namespace, apply: true })).toMatchObject({ ok: false, counts: { held: 3 } });
    expect(await call(admin, { namespace, apply: true, force: true })).toMatchObject({
      ok: true,
      counts: { released: 3 },
    });
  });

  it.each<[object, string]>([
    [{ namspace: 'a', apply: true }, 'namspace'],
    [{ apply: 'true' }, 'apply'],
    [{ namespace: '', apply: true }, 'namespace'],
    [{ namespace: 'Not Valid' }, 'Not Valid'],
    [{ cluster: 'lba' }, 'the clusters are: lab'],
    [{ rule: 'milo' }, 'milo-quota'],
    [{ async: true }, 'needs pubsub'],
    [[], 'bad request'],
  ])('answers %j with ok: false and the cause', async (data, cause) => {
    expect(await call(admin, data)).toMatchObject({ ok: false, errors: [{ message: expect.stringContaining(cause) }] });
    expect(proxy.requests).toEqual([]);
  });

  it("puts a cluster's fault in the report", async () => {
    proxy.intercept(
      () => true,
      (_request, { reply }) => reply(401),
    );
    expect((await call(admin)).errors).toMatchObject([{ cluster: 'lab', message: expect.stringContaining('401') }]);
  });

  it("writes nothing unless the config says enforce, and says why it didn't", async () => {
    await orphan(cluster, namespace, 'a');
    const cautious = await serve('admin', { config: configFor(proxy, rules, { mode: undefined }) });
    expect(await call(cautious, { namespace, apply: true })).toMatchObject({
      dryRun: true,
      counts: { planned: 1 },
      warnings: [{ message: expect.stringContaining('mode: dry-run') }],
    });
    expect(proxy.requests.filter(isWrite)).toEqual([]);
  });
});
