import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, it } from 'vitest';
import {
  bucket,
  claimFor,
  configMap,
  eventually,
  httpProxy,
  orphan,
  projectRoot,
  startBucketController,
  startChild,
  startFunction,
  startProxy,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { logged, serve, tunnel } from './events.support.js';
import { configFor, outcomes } from '../harness.js';

const RBAC = 'rbac.authorization.k8s.io/v1';

describeWith(['cluster'], 'unblock', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  const rules = [{ preset: 'milo-quota', brake: { count: 3 } }];
  const unblock = use(() => startFunction('unblock', { config: configFor(proxy, rules) }));
  use(() => startBucketController(cluster));
  const tokenOf = (user: string) => cluster.user(user).token;
  let namespace: string;
  const ask = (token: string, body: object = {}, served = unblock) =>
    served.post({ cluster: 'lab', namespace, ...body }, { headers: { authorization: `Bearer ${token}` } });
  const isReview = ({ path }: { path: string }) => path.endsWith('/selfsubjectaccessreviews');

  // The tenant may delete HTTPProxies in their namespace, and do nothing else.
  beforeEach(async () => {
    namespace = await cluster.namespace();
    const metadata = { namespace, name: 'tenant' };
    const mayDelete = { apiGroups: ['networking.datumapis.com'], resources: ['httpproxies'], verbs: ['delete'] };
    await cluster.create({ apiVersion: RBAC, kind: 'Role', metadata, rules: [mayDelete] });
    const grant = { subjects: [{ kind: 'User', name: 'tenant' }], roleRef: { kind: 'Role', name: 'tenant' } };
    await cluster.create({ apiVersion: RBAC, kind: 'RoleBinding', metadata, ...grant });
    proxy.reset();
  });

  it("frees a tenant's quota with the documented curl line", async () => {
    const quota = await cluster.create(bucket(namespace, 3));
    await Promise.all([
      orphan(cluster, namespace, 'a'),
      orphan(cluster, namespace, 'b'),
      tunnel(cluster, namespace, 'c'),
    ]);
    await eventually(async () => (await cluster.get(quota))!.status.allocated === 3);
    const line = /^curl .*UNBLOCK_URL.*/m.exec(readFileSync(join(projectRoot, 'docs/functions.md'), 'utf8'))![0];
    const env = { UNBLOCK_URL: unblock.url, TOKEN: tokenOf('tenant') };

    const { stdout, stderr } = await startChild('sh', ['-c', line.replace('team-a', namespace)], { env }).done;

    expect(stderr).toBe('');
    expect(JSON.parse(stdout)).toMatchObject({
      ok: true,
      counts: { checked: 3, live: 1, released: 2 },
      buckets: [{ limit: 3, before: 3, after: 1 }],
    });
    const asTenant = proxy.requests.filter(({ headers }) => headers.authorization?.includes(env.TOKEN));
    expect(asTenant).toEqual(proxy.requests.filter(isReview));
    expect(proxy.requests.findLastIndex(isReview)).toBeLessThan(
      proxy.requests.findIndex(({ path }) => path.includes('/httpproxies')),
    );
    await logged(unblock, 'run');
    expect(unblock.output).not.toContain(env.TOKEN);
  });

  it("is not stopped by another rule whose holders can't be read", async () => {
    await orphan(cluster, namespace, 'a');
    const leases = { name: 'leases', type: 'claim', holder: { group: 'example.com', kind: 'SeatLease' } };
    const served = await startFunction('unblock', { config: configFor(proxy, [leases, ...rules]) });
    const fault = proxy.intercept(
      ({ path }) => path.endsWith('/seatleases'),
      (_request, { reply }) => reply(403, {}),
    );

    const { status, body } = await ask(tokenOf('tenant'), {}, served).finally(served.stop);

    expect(fault.hits).toBe(1);
    expect({ status, body }).toMatchObject({ status: 200, body: { ok: true, counts: { released: 1 } } });
  });

  it('neither touches nor mentions the records of another namespace or another owner kind', async () => {
    const other = await cluster.namespace('foreign');
    const uid = { metadata: { uid: 'gone' } };
    const coOwner = { apiVersion: 'v1', kind: 'ConfigMap', name: 'foreign', uid: 'gone' };
    await cluster.create(bucket(other));
    const foreign = await Promise.all([
      orphan(cluster, other, 'foreign'),
      orphan(cluster, namespace, 'foreign-shared', { metadata: { ownerReferences: [coOwner] } }),
      orphan(cluster, other, 'foreign-broken', { spec: { resourceRef: null } }),
      cluster.create(claimFor(configMap(namespace, 'foreign', uid))),
      cluster.create(claimFor(httpProxy(other, 'foreign-guest', uid), { metadata: { namespace } })),
      cluster.create(
        claimFor({
          apiVersion: 'foreign.example.com/v1',
          kind: 'Gadget',
          metadata: { namespace, name: 'x', uid: 'u' },
        }),
      ),
    ]);
    await orphan(cluster, namespace, 'mine');

    const { body } = await ask(tokenOf('tenant'));

    expect(body).toMatchObject({ ok: true, errors: [] });
    expect(body.counts).toEqual({ checked: 1, released: 1 });
    expect(JSON.stringify(body)).not.toContain('foreign');
    for (const claim of foreign) expect(await cluster.exists(claim)).toBe(true);
  });

  it("answers 401 to a bad token before it uses any rights of its own, and doesn't log the token", async () => {
    expect((await unblock.post({ cluster: 'lab', namespace })).status).toBe(401);
    expect((await ask('expired-token')).status).toBe(401);
    expect(new Set(proxy.requests.map(({ headers }) => headers.authorization))).toEqual(
      new Set(['Bearer expired-token']),
    );
    await logged(unblock, 'refusal');
    expect(unblock.output).not.toContain('expired-token');
  });

  it('answers 403 alike to a stranger, another namespace and an unknown cluster, and reads no owner', async () => {
    const claim = await orphan(cluster, namespace, 'a');
    const replies = [
      await ask(tokenOf('stranger')),
      await ask(tokenOf('tenant'), { namespace: 'default' }),
      await ask(tokenOf('tenant'), { namespace: 'absent' }),
      await ask(tokenOf('tenant'), { cluster: 'other' }),
      await ask(tokenOf('tenant'), { cluster: '*' }),
    ];
    expect(replies.map(({ status, body }) => [status, { ...body, runId: '' }])).toEqual(
      Array(5).fill([403, { ...replies[0]!.body, runId: '' }]),
    );
    expect(proxy.requests.filter(({ path }) => path.includes('/httpproxies'))).toEqual([]);
    expect(await cluster.exists(claim)).toBe(true);
  });

  it('is held by the brake, and takes no force', async () => {
    await Promise.all([...'abcd'].map((name) => orphan(cluster, namespace, name)));
    expect((await ask(tokenOf('tenant'), { force: true })).status).toBe(400);
    expect((await ask(tokenOf('tenant'))).body.counts).toEqual({ checked: 4, held: 4 });
  });

  it("answers 503 when the cluster can't be asked, without saying where that is", async () => {
    proxy.intercept(isReview, (_request, { drop }) => drop());
    const { status, body } = await ask(tokenOf('tenant'));
    expect(status).toBe(503);
    expect(JSON.stringify(body)).not.toContain('127.0.0.1');
  });

  it("never sends its own client certificate with a tenant's token", async () => {
    // The server prefers a certificate to a token, so with ours anyone would be an administrator.
    const clusters = [{ name: 'lab', kubeconfig: { path: cluster.clientCert().kubeconfig } }];
    const certified = await serve('unblock', { config: configFor(cluster, rules, { clusters }) });
    await Promise.all([orphan(cluster, namespace, 'a'), tunnel(cluster, namespace, 'b')]);

    // This one comes first, to leave a connection open that has shown the certificate.
    expect(outcomes((await ask(tokenOf('tenant'), {}, certified)).body)).toEqual({ 'httpproxy-a': 'released' });
    expect((await ask(tokenOf('stranger'), {}, certified)).status).toBe(403);
    expect((await ask('expired-token', {}, certified)).status).toBe(401);
  });
});
