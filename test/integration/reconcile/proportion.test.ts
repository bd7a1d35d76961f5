import { beforeAll, beforeEach, expect, it } from 'vitest';
import { claimFor, gkeLogEntry, httpProxy, orphan, startProxy } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { configFor, outcomes, reclaimer } from '../harness.js';
import { serve, tunnel } from '../queue/events.support.js';
import { finalizedPods, lease, leases, numbered } from '../user-rules.js';

describeWith(['cluster'], 'small work beside many objects', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  /** The other tenant's claims come to some 500 KB. */
  const FEW = 20_000;
  const bytesOf = (plural: string) =>
    proxy.requests
      .filter(({ path }) => path.endsWith(`/${plural}`))
      .reduce((sum, { replyBytes = 0 }) => sum + replyBytes, 0);

  beforeAll(async () => {
    const elsewhere = await cluster.namespace();
    const owners = await cluster.createAll(numbered('other', 200).map((name) => httpProxy(elsewhere, name)));
    await cluster.createAll(owners.map((owner) => claimFor(owner)));
  });
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  it("a releaseFirst pod's deletion searches for its claims, wherever they are, and asks no cache", async () => {
    const leaving = await cluster.create(finalizedPods.pod(namespace, 'leaving'));
    await cluster.create(claimFor(leaving, { metadata: { namespace: 'default', ownerReferences: null } }));
    await cluster.delete(leaving);
    const product = reclaimer(proxy, [{ preset: 'milo-quota', grace: { byName: '0s' } }, finalizedPods.finalizer]);

    const report = await product.event(gkeLogEntry({ resource: 'pods', namespace, name: 'leaving' }));

    expect(outcomes(report)).toEqual({ 'pod-leaving': 'released', leaving: 'released' });
    expect(bytesOf('resourceclaims')).toBeLessThan(FEW);
    expect(proxy.requests.find(({ path }) => path.endsWith('/resourceclaims'))!.query.resourceVersion).toBeUndefined();
  });

  it("a namespace's deletion searches for the claims of what was in it", async () => {
    const owner = httpProxy('left', 'a', { metadata: { uid: 'gone' } });
    await cluster.create(claimFor(owner, { metadata: { namespace, ownerReferences: null } }));
    const product = reclaimer(proxy, [{ preset: 'milo-quota', grace: { byName: '0s' } }]);

    const report = await product.event(gkeLogEntry({ resource: 'namespaces', name: 'left' }));

    expect(outcomes(report)).toEqual({ 'httpproxy-a': 'released' });
    expect(bytesOf('resourceclaims')).toBeLessThan(FEW);
  });

  it('unblock reads a few claims for a caller with no rights, and then none for a while', async () => {
    await Promise.all([orphan(cluster, namespace, 'a'), tunnel(cluster, namespace, 'b')]);
    const unblock = await serve('unblock', { config: configFor(proxy, ['milo-quota']) });
    const ask = (token: string) =>
      unblock.post({ cluster: 'lab', namespace }, { headers: { authorization: `Bearer ${token}` } });
    expect((await ask(cluster.user('stranger').token)).status).toBe(403);
    expect(bytesOf('resourceclaims')).toBeLessThan(3 * FEW);
    proxy.reset();

    expect((await ask(cluster.user('stranger').token)).status).toBe(403);
    expect(bytesOf('resourceclaims')).toBe(0);

    // A kind that has appeared since is found for a caller who has some right.
    const metadata = { namespace, name: 'new', uid: 'gone' };
    await cluster.create(claimFor({ apiVersion: 'v1', kind: 'Service', metadata }));
    expect(outcomes((await ask(cluster.token)).body)).toEqual({ 'httpproxy-a': 'released', 'service-new': 'released' });
  });

  it("a sweep of four claims in two namespaces doesn't list the owners of others", async () => {
    for (const place of [namespace, await cluster.namespace()]) {
      await cluster.create(httpProxy(place, 'live'));
      await cluster.createAll(['live', 'gone'].map((name) => lease(place, name, name)));
    }
    const report = await reclaimer(proxy, [{ ...leases.rule, confirmAfter: '0s' }]).sweep();
    expect(report.counts).toEqual({ checked: 4, live: 2, released: 2 });
    expect(bytesOf('httpproxies')).toBeLessThan(FEW);
  });
});
