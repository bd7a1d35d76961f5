import { afterEach, beforeEach, expect, it } from 'vitest';
import { httpProxy, startProxy } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { claims, entries, finalizers, impatient, totals, writes } from '../scenes.js';
import { namespaceNamed } from '../user-rules.js';

describeWith(['cluster'], "a tenant's Event", () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  beforeEach(async () => void (namespace = await cluster.namespace()));
  afterEach(() => proxy.reset());

  const sweep = (...rules: object[]) => impatient(proxy, rules).sweep({ namespace });
  const events = () => cluster.list('v1', 'Event', namespace);

  it.each([
    ['deleted ResourceClaim httpproxy-dead', claims],
    ['removed status.members[0] from Roster roster', entries],
    ['removed the finalizer example.com/cleanup from Widget dead', finalizers],
    ['corrected status.used of HierarchicalResourceQuota total', totals],
  ])('says "%s", on that object', async (deed, scene) => {
    const { apiVersion, kind, metadata } = await scene.arrange(cluster, namespace);
    const { runId, findings } = await sweep(scene.rule);
    expect(await events()).toMatchObject([
      {
        message: `Run ${runId} ${deed} (${findings[0]!.reason})`,
        involvedObject: { apiVersion, kind, namespace, name: metadata.name, uid: metadata.uid },
      },
    ]);
  });

  it('is one for the namespace, and begins with the object that it is attached to', async () => {
    await claims.arrange(cluster, namespace, ['a', 'b', 'c', 'd']);
    await cluster.delete(httpProxy(namespace, 'live'));
    await finalizers.arrange(cluster, namespace);
    await sweep(claims.rule, finalizers.rule);
    const [event, ...more] = await events();
    const { kind, name } = event!.involvedObject;
    expect(event!.message).toMatch(new RegExp(`^[^;(]* ${kind} ${name} \\(.*; and 2 more$`));
    expect(more).toEqual([]);
  });

  it('says that a claim was put back, on the claim that is there now', async () => {
    const claim = await claims.arrange(cluster, namespace);
    proxy.intercept(writes('resourceclaims'), () => cluster.create(httpProxy(namespace, 'dead')), { times: 1 });
    await sweep(claims.rule);
    const [{ message, involvedObject }] = await events();
    expect(message).toContain('deleted ResourceClaim httpproxy-dead, and put it back');
    expect(involvedObject).toMatchObject({ name: 'httpproxy-dead', uid: (await cluster.get(claim))!.metadata.uid });
  });

  it('is not left for a delete that someone else came before', async () => {
    const claim = await claims.arrange(cluster, namespace);
    proxy.intercept(writes('resourceclaims'), () => cluster.delete(claim));
    expect((await sweep(claims.rule)).ok).toBe(true);
    expect(await events()).toEqual([]);
  });

  it('is not left in a namespace that is terminating, and nobody is warned', async () => {
    await finalizers.arrange(cluster, namespace);
    await cluster.delete(namespaceNamed(namespace));
    const report = await sweep(finalizers.rule);
    expect(report.counts.released).toBe(1);
    expect(report.warnings).toBeUndefined();
    expect(await events()).toEqual([]);
  });
});
