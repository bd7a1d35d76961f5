import { beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import {
  bucket,
  claimFor,
  configMap,
  eventually,
  httpProxy,
  type KubeObject,
  orphan,
  pod,
  startProxy,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { entries, finalizers, impatient, type Scene, totals, writes } from '../scenes.js';
import { eventFor, lease, leases, referenceTo } from '../user-rules.js';

describeWith(['cluster'], "rule 8: released means that the server's reply shows the record gone", () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  const product = (rule: object) => impatient(proxy, [{ ...rule, namespaces: { include: [namespace] } }]);
  const byReference = (kind: string) => ({ ...leases.rule, holder: { kind }, owner: undefined });
  const dangling = () => referenceTo(httpProxy(namespace, 'dead'));

  describe('a claim that a finalizer keeps', () => {
    const SLOW = 'example.com/slow';
    const findings = [{ outcome: 'waiting', reason: expect.stringContaining(SLOW) }];

    it('is waiting, names the finalizer, and frees nothing', async () => {
      const claim = await orphan(cluster, namespace, 'dead', { metadata: { finalizers: [SLOW] } });
      await cluster.create(bucket(namespace, 10, { status: { allocated: 1 } }));
      const warm = product({ preset: 'milo-quota' });

      const report = await warm.sweep({ namespace }, { buckets: true });

      expect(report).toMatchObject({ ok: true, findings });
      expect(report.buckets?.filter(({ freed }) => freed > 0) ?? []).toEqual([]);
      expect((await cluster.get(claim))?.metadata).toMatchObject({
        finalizers: [SLOW],
        deletionTimestamp: expect.any(String),
      });
      expect(await warm.sweep({ namespace })).toMatchObject({ ok: true, findings });
    });

    it('is waiting for an event too', async () => {
      await cluster.create(claimFor(httpProxy(namespace, 'dead'), { metadata: { finalizers: [SLOW], ...dangling() } }));
      expect(await product({ preset: 'milo-quota' }).event(eventFor(leases, namespace))).toMatchObject({ findings });
    });

    it("is waiting although the delete's reply is lost", async () => {
      await cluster.create(lease(namespace, 'a', 'dead', { finalizers: [SLOW] }));
      proxy.intercept(writes('seatleases'), (_request, { forward, drop }) => forward().then(drop), { times: 1 });
      expect(await product(leases.rule).sweep()).toMatchObject({ findings });
    });
  });

  it('a pod that is only given its time to shut down is waiting', async () => {
    await cluster.create(pod(namespace, 'a', { metadata: dangling(), spec: { nodeName: 'node' } }));
    expect((await product(byReference('Pod')).sweep()).counts).toEqual({ checked: 1, waiting: 1 });
  });

  it('a pod that goes at once is released, although the reply is the pod itself', async () => {
    await cluster.create(pod(namespace, 'a', { metadata: dangling() }));
    expect((await product(byReference('Pod')).sweep()).counts).toEqual({ checked: 1, released: 1 });
  });

  it.each([[['orphan']], [['foregroundDeletion']], [['example.com/slow', 'orphan']]])(
    'the delete leaves %j on the holder, for the garbage collector to act on',
    async (finalizers) => {
      const holder = await cluster.create(configMap(namespace, 'a', { metadata: { finalizers, ...dangling() } }));
      expect(await product(byReference('ConfigMap')).sweep()).toMatchObject({ ok: true, counts: { waiting: 1 } });
      const { metadata } = (await cluster.get(holder))!;
      expect([metadata.finalizers.sort(), metadata.deletionTimestamp]).toEqual([finalizers, expect.any(String)]);
    },
  );

  it.each([entries, finalizers, totals])('a $type patch that admission undoes is not done', async (scene) => {
    const holder = await cluster.get(await scene.arrange(cluster, namespace));
    proxy.intercept(writes(scene.holders.plural), (_request, { reply }) => reply(200, holder));
    const { ok, counts } = await product(scene.rule).sweep();
    expect(counts).not.toHaveProperty(scene.done);
    // A total that doesn't hold is tried again later, as one that a controller reverts.
    expect(ok && !(scene === totals && counts.waiting)).toBe(false);
  });

  describe.each([entries, totals])('under a warm instance, with a rule of type $type', (scene) => {
    async function serveStatus({ holders: { apiVersion, plural } }: Scene, holder: KubeObject, served: boolean) {
      const name = `${plural}.${apiVersion.split('/')[0]}`;
      const crd = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadata: { name } };
      await cluster.patch(crd, [
        { op: 'add', path: '/spec/versions/0/subresources', value: served ? { status: {} } : {} },
      ]);
      await eventually(async () => {
        const { resources } = (await cluster.request('GET', `/apis/${apiVersion}`)).body;
        expect(resources.some((it: any) => it.name === `${plural}/status`)).toBe(served);
        expect((await cluster.request('GET', `${await cluster.pathOf(holder)}/status`)).status).toBe(
          served ? 200 : 404,
        );
      });
    }

    it.each([
      ['gains', true],
      ['loses', false],
    ])('a CRD that %s /status is written to in the right place, or the run is not ok', async (_name, served) => {
      const holder = await scene.arrange(cluster, namespace);
      onTestFinished(() => serveStatus(scene, holder, scene === entries));
      await serveStatus(scene, holder, !served);
      const warm = product(scene.rule);
      expect((await warm.sweep({}, { apply: false })).counts.planned).toBe(1);
      await serveStatus(scene, holder, served);

      const first = await warm.sweep();

      const isDone = (await scene.standing(cluster, namespace)).length === 1;
      expect([first.ok, scene.done in first.counts]).toEqual([isDone, isDone]);
      expect((await warm.sweep()).ok).toBe(true);
      expect(await scene.standing(cluster, namespace)).toEqual(['live']);
    });
  });
});
