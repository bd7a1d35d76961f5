import { beforeEach, expect, it } from 'vitest';
import { renderFindings } from '../../../cli/render/report.js';
import { type KubeObject, startProxy } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { isWrite, MINUTE } from '../harness.js';
import { impatient, reads, status, touch, writes } from '../scenes.js';
import { documentedRule, OPERATOR, storyCrds } from './stories.js';

const LEFT = [`${OPERATOR}/replicas`, `${OPERATOR}/backups`];

describeWith(['cluster'], 'one rule for all that an operator left', () => {
  const cluster = useCluster({ crds: storyCrds });
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  /** One terminating object of each of the group's three kinds. */
  async function stuck(finalizers = LEFT): Promise<KubeObject[]> {
    const metadata = { name: namespace, finalizers };
    const holders = await cluster.createAll([
      { apiVersion: `${OPERATOR}/v1`, kind: 'Volume', metadata: { ...metadata, namespace } },
      { apiVersion: `${OPERATOR}/v1beta1`, kind: 'Snapshot', metadata: { ...metadata, namespace } },
      { apiVersion: `${OPERATOR}/v1`, kind: 'Engine', metadata },
    ]);
    for (const holder of holders) await cluster.delete(holder);
    return holders;
  }

  function sweep(more: object = {}, scope: object = {}) {
    const rule = {
      ...documentedRule('storage-uninstalled'),
      finalizer: `${OPERATOR}/*`,
      when: `self.metadata.name == "${namespace}"`,
      ...more,
    };
    const product = impatient(proxy, [rule]);
    product.advance(11 * MINUTE);
    return product.sweep(scope);
  }
  const left = (holders: KubeObject[]) => Promise.all(holders.map((holder) => cluster.exists(holder)));

  it('frees two finalizers on three kinds, in one write each', async () => {
    const holders = await stuck();
    const report = await sweep();
    expect(report).toMatchObject({ ok: true, counts: { checked: 6, released: 6 } });
    expect(new Set(report.findings.map(({ finalizer }) => finalizer))).toEqual(new Set(LEFT));
    for (const name of LEFT) expect(renderFindings(report.findings, false).join()).toContain(name);
    expect(await left(holders)).toEqual([false, false, false]);
    expect(proxy.requests.filter((it) => isWrite(it) && it.path.includes(OPERATOR))).toHaveLength(3);
  });

  it("leaves Kubernetes' own finalizers to a rule that writes them out", async () => {
    const own = [
      'foregroundDeletion',
      'kubernetes.io/pv-protection',
      'snapshot.storage.kubernetes.io/in-use',
      'sigs.k8s.io/hold',
    ];
    const [volume] = await stuck([...own, 'service.k8s.aws/resources', 'kubernetes.io.example.com/hold']);
    await sweep({ finalizer: ['f*', 'k*', 's*', 'sigs.k8s.io/hold'] });
    expect((await cluster.get(volume))!.metadata.finalizers).toEqual(own.slice(0, 3));
  });

  it("counts the group's kinds together in the brake", async () => {
    await stuck();
    expect((await sweep({ brake: { count: 5 } })).counts).toEqual({ checked: 6, held: 6 });
  });

  it('leaves cluster-scoped kinds out of a sweep of one namespace', async () => {
    const holders = await stuck();
    await sweep({}, { namespace });
    expect(await left(holders)).toEqual([false, false, true]);
  });

  it("goes on past a kind that can't be listed, and through a conflict in another", async () => {
    const holders = await stuck();
    proxy.intercept(reads('volumes'), (_request, { reply }) => reply(403, status(403, 'Forbidden')));
    proxy.intercept(writes('snapshots'), () => touch(cluster, holders[1]), { times: 1 });
    expect(await sweep()).toMatchObject({
      ok: false,
      errors: [{ message: expect.stringContaining(`cannot list Volume.${OPERATOR}`) }],
    });
    expect(await left(holders)).toEqual([true, false, false]);
  });

  it('says so where the group is not served, or a pattern matches nothing', async () => {
    await stuck();
    expect((await sweep({ holder: { group: 'typo.example.com', kind: '*' } })).errors).toMatchObject([
      { message: expect.stringContaining('is not served') },
    ]);
    expect((await sweep({ finalizer: 'typo/*' })).warnings).toMatchObject([
      { message: expect.stringContaining('typo/*') },
    ]);
  });
});
