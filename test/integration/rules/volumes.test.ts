import { beforeEach, expect, it, onTestFinished } from 'vitest';
import { rbacFor } from '../../../shared/tools/rbac.js';
import { configMap, type KubeObject, pod, startProxy } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { applyRbac } from '../cli/cli-stories.js';
import { AT_ONCE, outcomes, reclaimer } from '../harness.js';
import { writes } from '../scenes.js';
import { lease, leases } from '../user-rules.js';
import { example, ownedBy, volumeClaim } from './stories.js';

describeWith(['cluster'], 'a holder that owns a volume', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let ns: string;
  beforeEach(async () => {
    proxy.reset();
    ns = await cluster.namespace();
  });
  const ruleWith = (more?: object) => ({ ...leases.rule, namespaces: { include: [ns] }, ...more });

  /** The holders `direct`, `deep` and `free`. A ConfigMap and a Pod stand between `deep` and its volume. */
  async function arrange(): Promise<KubeObject[]> {
    const holders = await cluster.createAll(['direct', 'deep', 'free'].map((name) => lease(ns, name, 'gone')));
    const between = await cluster.create(configMap(ns, 'between', { metadata: ownedBy(holders[1]) }));
    const user = await cluster.create(pod(ns, 'db', { metadata: ownedBy(between) }));
    await cluster.createAll([volumeClaim(ns, 'a', holders[0]), volumeClaim(ns, 'b', user), volumeClaim(ns, 'c')]);
    return holders;
  }

  it('is held at any depth, also with force, under the rights that rbac prints', async () => {
    await arrange();
    const options = { users: ['reclaimer'], readOnly: false };
    const { objects } = await rbacFor(reclaimer(cluster, [ruleWith()]).runtime, {}, options);
    const revoke = await applyRbac(cluster, objects.map((object) => JSON.stringify(object)).join('\n---\n'));
    onTestFinished(async () => void (await revoke()));
    const limited = { config: () => cluster.config({ tokenFile: cluster.user('reclaimer').tokenFile }) };

    const report = await reclaimer(limited, [ruleWith()]).sweep({}, { force: true });
    expect(outcomes(report)).toEqual({ direct: 'held', deep: 'held', free: 'released' });
    expect(report.findings.find(({ holder }) => holder.name === 'deep')).toMatchObject({
      code: 'takes-data',
      reason: expect.stringContaining(`PersistentVolumeClaim ${ns}/b`),
    });
    expect((await reclaimer(cluster, [ruleWith({ dangerous: true })]).sweep()).counts).toMatchObject({ released: 2 });
  });

  it.each(['persistentvolumeclaims', 'pods'])('may be any, if %s cannot be read', async (plural) => {
    await arrange();
    proxy.intercept(
      ({ path }) => path.includes(`/${plural}`),
      (_request, { reply }) => reply(403),
    );
    expect(outcomes(await reclaimer(proxy, [ruleWith()]).sweep())).toMatchObject({ deep: 'unknown', free: 'unknown' });
    expect(proxy.requests.filter(writes('seatleases'))).toEqual([]);
  });

  it('is held if it owns the namespace that the volume is in', async () => {
    const [tenant] = await cluster.createAll(['tenant', 'empty'].map((name) => example('Team', undefined, name)));
    await cluster.patch({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: ns } }, { metadata: ownedBy(tenant) });
    await cluster.create(volumeClaim(ns, 'data'));
    const rule = {
      ...{ ...AT_ONCE, name: 'teams', type: 'claim', grace: { byName: '0s' } },
      holder: { group: 'example.com', kind: 'Team' },
      owner: { kind: 'Node', name: 'gone' },
    };
    expect(outcomes(await reclaimer(cluster, [rule]).sweep())).toEqual({ tenant: 'held', empty: 'released' });
  });

  it('keeps its finalizer, unless that is one of releaseFirst', async () => {
    const finalizer = 'example.com/hold';
    const holder = await cluster.create(lease(ns, 'db', 'gone', { finalizers: [finalizer] }));
    await cluster.create(volumeClaim(ns, 'data', holder));
    await cluster.delete(holder);
    const rule = ruleWith({ type: 'finalizer', finalizer, stuckFor: '0s', grace: undefined });
    expect(outcomes(await reclaimer(cluster, [rule]).sweep())).toEqual({ db: 'held' });
    expect(outcomes(await reclaimer(cluster, [{ ...rule, releaseFirst: true }]).sweep())).toEqual({ db: 'released' });
  });
});
