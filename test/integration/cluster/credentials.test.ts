import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { beforeAll, beforeEach, expect, it, onTestFinished } from 'vitest';
import { claimFor, httpProxy, kubeconfigFor, reclaim, startProxy, tempDir, writeTemp } from '../../sandbox/index.js';
import type { Actions } from '../../sandbox/exchange.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { reclaimer } from '../harness.js';

type Address = { url: string; caFile: string };

describeWith(['cluster'], 'reaching a cluster', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  beforeEach(() => proxy.reset());
  beforeAll(async () => void (await cluster.create(claimFor(await cluster.create(httpProxy('default', 'a'))))));

  const HEALTHY = { ok: true, counts: { checked: 1, live: 1 } };
  const sweepAs = (config: object) => reclaimer({ config: () => config }, ['milo-quota']).sweep();
  const withUser = (user: object, dir = tempDir(), { url, caFile }: Address = cluster) => ({
    name: 'lab',
    kubeconfig: { path: writeTemp('kubeconfig', kubeconfigFor(url, caFile, user), dir) },
  });

  /** An exec plugin beside its kubeconfig, which notes each call. */
  function plugin(status: object, server?: Address) {
    const credential = JSON.stringify({
      apiVersion: 'client.authentication.k8s.io/v1',
      kind: 'ExecCredential',
      status,
    });
    const script = writeTemp('login.sh', `#!/bin/sh\necho called >> "$0.log"\ncat "$0.json"\n`);
    writeFileSync(`${script}.json`, credential);
    chmodSync(script, 0o755);
    const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: './login.sh' };
    return {
      config: withUser({ exec }, dirname(script), server),
      calls: () => readFileSync(`${script}.log`, 'utf8').trim().split('\n').length,
    };
  }

  it.each<[string, () => object]>([
    ['a token', () => withUser({ token: cluster.token })],
    ['a token file that ends in a newline', () => withUser({ tokenFile: writeTemp('token', `${cluster.token}\n`) })],
    [
      'a client certificate',
      () => ({ name: 'lab', kubeconfig: { path: cluster.clientCert().kubeconfig, context: 'lab' } }),
    ],
    [
      "a plugin's client certificate",
      () => {
        const { certFile, keyFile } = cluster.clientCert();
        return plugin({
          clientCertificateData: readFileSync(certFile, 'utf8'),
          clientKeyData: readFileSync(keyFile, 'utf8'),
        }).config;
      },
    ],
  ])('works with %s', async (_name, config) => {
    expect(await sweepAs(config())).toMatchObject(HEALTHY);
  });

  it("runs a plugin once for a whole sweep, and finds it from its kubeconfig's folder", async () => {
    const { config, calls } = plugin({ token: cluster.token });
    expect(await sweepAs(config)).toMatchObject(HEALTHY);
    expect(calls()).toBe(1);
  });

  it.each([
    ['never expires', undefined, 1],
    ['has expired', new Date(Date.now() + 30 * 60_000).toISOString(), 2],
  ])('an hour later, asks a plugin again only if needed: its token %s', async (_name, expirationTimestamp, times) => {
    const { config, calls } = plugin({ token: cluster.token, expirationTimestamp });
    const product = reclaimer({ config: () => config }, ['milo-quota']);
    await product.sweep();
    product.advance(3_600_000);
    expect(await product.sweep()).toMatchObject(HEALTHY);
    expect(calls()).toBe(times);
  });

  it('asks a plugin again once its token is rejected', async () => {
    const { config, calls } = plugin({ token: cluster.token }, proxy);
    proxy.intercept(
      () => true,
      (_request, { reply }) => reply(401),
      { times: 1 },
    );
    expect(await sweepAs(config)).toMatchObject(HEALTHY);
    expect(calls()).toBe(2);
  });

  it('does not quote what a plugin prints in place of a credential', async () => {
    const { errors } = await sweepAs(plugin({ secret: 'hunter2' }).config);
    expect(errors).toMatchObject([{ message: expect.stringMatching(/login\.sh printed no ExecCredential[^{]*$/) }]);
  });

  it('names a plugin that is missing', async () => {
    const { errors } = await sweepAs(withUser({ exec: { command: 'no-such-login-plugin' } }));
    expect(errors).toMatchObject([{ message: expect.stringMatching(/cannot get credentials.*no-such-login-plugin/) }]);
  });

  it("acts as the kubeconfig's impersonated user, not with the rights behind it", async () => {
    const { errors } = await sweepAs(withUser({ token: cluster.token, as: 'stranger' }));
    expect(errors).toMatchObject([{ message: expect.stringContaining('User "stranger" cannot list') }]);
  });

  it('reads a rotated token file again', async () => {
    const tokenFile = writeTemp('token', 'expired');
    const product = reclaimer({ config: () => cluster.config({ tokenFile }) }, ['milo-quota']);
    expect((await product.sweep()).errors).toMatchObject([{ message: expect.stringContaining('401 Unauthorized') }]);
    writeFileSync(tokenFile, cluster.token);
    expect(await product.sweep()).toMatchObject(HEALTHY);
  });

  it.each<[string, (secret: string) => object]>([
    ["a config's tokenFile", (secret) => cluster.config({ tokenFile: secret })],
    ['a tokenFile too long for a name', (secret) => cluster.config({ tokenFile: secret.repeat(99) })],
    ["a kubeconfig's tokenFile", (secret) => withUser({ tokenFile: secret })],
    ['client-key', (secret) => withUser({ 'client-certificate': cluster.caFile, 'client-key': secret })],
  ])('never repeats a secret that was pasted as %s', async (_name, config) => {
    const report = await sweepAs(config('hunter2'));
    expect(report.errors).toMatchObject([{ message: expect.stringMatching(/(tokenFile|client-key).*must be a path/) }]);
    expect(JSON.stringify(report)).not.toContain('hunter2');
  });

  it('does not try a malformed client certificate again', async () => {
    const file = writeTemp('client.pem', 'no certificate');
    const { errors } = await sweepAs(withUser({ 'client-certificate': file, 'client-key': file }));
    expect(errors.map(({ retryable }) => retryable)).toEqual([undefined]);
    expect(errors[0].message).toContain('cannot use the certificates');
  });

  it('uses the service account in a Pod, but never in place of a kubeconfig that was named', async () => {
    const folder = dirname(writeTemp('token', cluster.token));
    writeTemp('ca.crt', readFileSync(cluster.caFile, 'utf8'), folder);
    const { hostname, port } = new URL(cluster.url);
    const env = {
      KUBERNETES_SERVICE_HOST: hostname,
      KUBERNETES_SERVICE_PORT: port,
      RECLAIM_SERVICE_ACCOUNT_DIR: folder,
    };
    const { stdout } = await reclaim(['sweep', '--all', '-o', 'json'], { env });
    expect(JSON.parse(stdout)).toMatchObject({ ok: true, findings: [{ cluster: 'in-cluster' }] });
    for (const [args, more] of [
      [[], { KUBECONFIG: 'gone' }],
      [['--context', 'prod']],
      [['--kubeconfig', 'gone']],
    ] as const)
      expect(await reclaim(['sweep', ...args], { env: { ...env, ...more } })).toMatchObject({ code: 2 });
  });

  it('holds a page to its limit as unpacked, and trusts no gzip that lacks its end', async () => {
    const isList = ({ path }: { path: string }) => path.endsWith('/resourceclaims');
    const sending =
      (bytes: Buffer) =>
      (_request: unknown, { reply }: Actions) =>
        reply(200, bytes, { 'content-encoding': 'gzip' });
    const empty = '{"kind": "ResourceClaimList", "metadata": {}, "items": []}';
    proxy.intercept(isList, sending(gzipSync(empty.padEnd(17 * 2 ** 20))), { times: 1 });
    proxy.intercept(isList, sending(gzipSync(empty).subarray(0, -4)), { times: 1 });
    expect(await reclaimer(proxy, ['milo-quota']).sweep({ namespace: 'default' })).toMatchObject(HEALTHY);
    const [first, second] = proxy.requests.filter(isList).map(({ query }) => Number(query.limit));
    expect(second).toBeLessThan(first!);
  });

  it('sends nothing to a server whose certificate it does not trust', async () => {
    const { errors } = await sweepAs(proxy.config({ caFile: cluster.caFile }));
    expect(errors).toMatchObject([{ message: expect.stringContaining('certificate') }]);
    expect(proxy.requests).toEqual([]);
  });

  it("keeps the path of a server's URL", async () => {
    const gateway = await startProxy(cluster, { prefix: '/k8s/clusters/lab' });
    onTestFinished(gateway.stop);
    expect(await sweepAs(gateway.config({ server: `${gateway.url}/` }))).toMatchObject(HEALTHY);
  });

  it('takes the first current context among several kubeconfigs, as kubectl does', async () => {
    const other = JSON.stringify(kubeconfigFor(proxy.url, proxy.caFile, { token: cluster.token })).replaceAll(
      '"lab"',
      '"other"',
    );
    const KUBECONFIG = [join(tempDir(), 'absent'), cluster.kubeconfig, writeTemp('other', other)].join(delimiter);
    const { stdout } = await reclaim(['sweep', '--all', '-o', 'json'], { env: { KUBECONFIG } });
    expect(JSON.parse(stdout).findings).toMatchObject([{ cluster: 'lab' }]);
    expect(proxy.requests).toEqual([]);
  });

  it("reads the server's gzip", async () => {
    const namespace = await cluster.namespace();
    const metadata = { annotations: { bulk: 'x'.repeat(200_000) } };
    await cluster.create(claimFor(await cluster.create(httpProxy(namespace, 'a')), { metadata }));
    expect(await reclaimer(cluster, ['milo-quota']).sweep({ namespace })).toMatchObject(HEALTHY);
  });

  it('pages its lists, and sends hundreds of requests over no more connections than its concurrency', async () => {
    const namespace = await cluster.namespace();
    const claims = Array.from({ length: 520 }, (_, index) =>
      claimFor(httpProxy(namespace, `p${index}`, { metadata: { uid: `u${index}` } }), { status: null }),
    );
    await cluster.createAll(claims);
    const product = reclaimer(proxy, ['milo-quota'], { concurrency: 4 });
    // A run watches and reads again for as long as it takes, which must not make the counts depend on the machine.
    let now = Date.now();
    product.runtime.clock.now = () => now;
    proxy.intercept(
      ({ query }) => 'watch' in query,
      (_request, { reply }) => reply(403),
    );

    expect((await product.sweep({ namespace }, { force: true })).counts.released).toBe(520);
    // Past the time for which credentials are reused.
    now += 60_000;
    await product.sweep({ namespace });

    expect(proxy.requests.filter(({ query }) => query.continue)).toHaveLength(1);
    expect(proxy.requests.length).toBeLessThan(520 + 20);
    expect(proxy.connections.opened).toBeLessThanOrEqual(4);
  });
});
