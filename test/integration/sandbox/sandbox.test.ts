import { expect, it, onTestFinished } from 'vitest';
import { checkpoint } from '../../sandbox/checkpoint.js';
import { configMap, createClient, startProxy } from '../../sandbox/index.js';
import { describeWith, useCluster } from '../../sandbox/suite.js';
import { namespaceNamed } from '../user-rules.js';

// Only the faults of the sandbox that would let other tests pass wrongly. Any other fails those that use it.
describeWith(['cluster'], 'the sandbox', () => {
  const cluster = useCluster();

  it('grants its users nothing', async () => {
    const stranger = createClient(cluster.url, cluster.caFile, cluster.user('stranger').token);
    await expect(stranger.list('v1', 'Pod')).rejects.toThrow('User "stranger" cannot list');
  });

  it("reports what a proxy's handler threw", async () => {
    const proxy = await startProxy(cluster);
    onTestFinished(proxy.stop);
    proxy.intercept(Boolean, () => Promise.reject(new Error('a broken test')));
    await expect(createClient(proxy.url, proxy.caFile, cluster.token).request('GET', '/version')).rejects.toThrow();
    expect(proxy.reset).toThrow('a broken test');
  });

  it('leaves nothing of what a suite created, changed or deleted to the next', async () => {
    const kept = await cluster.create(configMap('default', 'kept'));
    const system = await cluster.get(namespaceNamed('kube-system'));
    const rollBack = await checkpoint(cluster.etcdUrl);
    const namespace = await cluster.namespace();
    await cluster.create(configMap(namespace, 'held', { metadata: { finalizers: ['example.com/a'] } }));
    await cluster.patch(system!, { metadata: { annotations: { 'kube-reclaim/paused': 'yes' } } });
    await cluster.delete(kept);

    expect(await rollBack()).toBe(true);

    expect(await cluster.list('v1', 'ConfigMap', namespace)).toEqual([]);
    expect(await cluster.exists(namespaceNamed(namespace))).toBe(false);
    expect((await cluster.get(system!))!.metadata.annotations).toBeUndefined();
    expect((await cluster.get(kept))!.metadata.uid).toBe(kept.metadata.uid);
  });
});
