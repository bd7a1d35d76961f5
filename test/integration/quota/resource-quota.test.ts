import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { defineConfig, scan } from '../../../shared/index.js';
import { rbacFor } from '../../../shared/tools/rbac.js';
import {
  configMap,
  conversionBy,
  eventually,
  type KubeObject,
  pod,
  resourceQuota,
  startControllerManager,
  startProxy,
  twoVersionCrd,
  volumeClaim,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { applyRbac } from '../cli/cli-stories.js';
import { isWrite, MINUTE, reclaimer } from '../harness.js';
import { impatient, reads, writes } from '../scenes.js';
import { numbered } from '../user-rules.js';

const ROUNDS = Number(process.env.RECLAIM_QUOTA_ROUNDS ?? 3);
const FAST = ['--kube-api-qps=500', '--kube-api-burst=500'];

describeWith(['cluster', 'controllers'], 'a ResourceQuota', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  const preset = (more = {}) => [{ preset: 'resource-quota', namespaces: { include: [namespace] }, ...more }];
  const usedOf = async (quota: KubeObject) => (await cluster.get(quota))!.status.used;
  const post = async (object: KubeObject) =>
    (await cluster.request('POST', (await cluster.pathOf(object)).replace(/\/[^/]+$/, ''), object)).status;
  const problemsOf = async (options = {}) => {
    const { problems } = await scan(defineConfig({ clusters: [proxy.config()] }), {
      namespace,
      stuckFor: 0,
      ...options,
    });
    return problems.filter(({ type }) => type === 'wrong-quota');
  };

  /** Admission has taken the quota up once it refuses what could never fit. */
  async function enforced(hard: Record<string, string>, used: Record<string, string>) {
    const quota = resourceQuota(
      namespace,
      'limits',
      { ...hard, 'count/rosters.example.com': '0' },
      { ...used, 'count/rosters.example.com': '0' },
    );
    await cluster.create(quota);
    const roster = { apiVersion: 'example.com/v1', kind: 'Roster', metadata: { namespace, name: 'probe' } };
    const path = `/apis/example.com/v1/namespaces/${namespace}/rosters?dryRun=All`;
    await eventually(async () => (await cluster.request('POST', path, roster)).status === 403);
    return quota;
  }

  describe('that was charged for three refused creates', () => {
    let quota: KubeObject;
    beforeEach(async () => {
      await cluster.createAll([pod(namespace, 'a'), pod(namespace, 'b')]);
      quota = await enforced({ 'requests.storage': '800Mi', pods: '2' }, { 'requests.storage': '0', pods: '2' });
      const replies = [];
      for (let tries = 0; tries < 4; tries++) replies.push(await post(volumeClaim(namespace, 'data', '200Mi')));
      expect([replies, await usedOf(quota)]).toMatchObject([[201, 409, 409, 409], { 'requests.storage': '800Mi' }]);
    });

    it('is a wrong-quota once that has lasted, and the preset corrects it after the slowest create', async () => {
      expect(await problemsOf({ skip: ['pvc'] })).toEqual([]);
      expect(proxy.requests.filter(reads('persistentvolumeclaims'))).toEqual([]);
      expect(await problemsOf({ stuckFor: '10m' })).toEqual([]);
      expect(await problemsOf()).toMatchObject([
        {
          object: { name: 'limits' },
          curable: true,
          resources: [{ name: 'requests.storage', reported: '800Mi', actual: '200Mi' }],
        },
      ]);
      const product = impatient(proxy, preset());
      expect((await product.sweep()).findings).toMatchObject([{ outcome: 'corrected' }]);
      expect(product.time.waits[0]).toBeGreaterThan(34_000);
      expect(await usedOf(quota)).toMatchObject({ 'requests.storage': '200Mi', pods: '2' });
    });

    it('is corrected with the rights that rbac prints, which include no Secret', async () => {
      const { runtime } = reclaimer(cluster, preset());
      const { objects } = await rbacFor(
        runtime,
        {},
        { users: ['reclaimer'], readOnly: false, signal: new AbortController().signal },
      );
      expect(JSON.stringify(objects)).not.toContain('secrets');
      const revoke = await applyRbac(cluster, objects.map((object) => JSON.stringify(object)).join('\n---\n'));
      onTestFinished(async () => void (await revoke()));
      const server = { config: () => cluster.config({ tokenFile: cluster.user('reclaimer').tokenFile }) };
      const product = impatient(server, preset());
      await eventually(async () => (await product.sweep()).counts.corrected === 1);
      expect(await product.sweep()).toMatchObject({ ok: true, counts: { live: 1 } });
    });

    it("keeps its pods when a user's total sums its claims", async () => {
      const members = {
        kind: 'PersistentVolumeClaim',
        refs: '["limits"]',
        amounts: '{"requests.storage": object.spec.resources.requests.storage}',
      };
      const rule = {
        name: 'storage',
        type: 'total',
        holder: { kind: 'ResourceQuota' },
        total: { path: 'status.used', keys: 'spec.hard' },
        members,
      };
      await impatient(proxy, [rule]).sweep({ namespace });
      expect(await usedOf(quota)).toMatchObject({ 'requests.storage': '200Mi', pods: '2' });
      expect(await post(pod(namespace, 'third'))).toBe(403);
    });

    it.each([
      [403, { 'requests.storage': '200Mi' }, 'live'],
      [500, { 'requests.storage': '200Mi' }, 'unknown'],
    ])(
      'keeps the figure of a kind whose list gets %i, and has its others corrected',
      async (code, corrected, afterwards) => {
        proxy.intercept(reads('pods'), (_request, { reply }) => reply(code, {}));
        const product = impatient(proxy, preset());
        await product.sweep();
        expect(await usedOf(quota)).toMatchObject({ ...corrected, pods: '2' });
        expect((await product.sweep()).counts).toEqual({ checked: 1, [afterwards]: 1 });
      },
    );

    it.each<[string, (product: ReturnType<typeof impatient>, change: () => Promise<unknown>) => void]>([
      ['during the wait', (product, change) => (product.time.meanwhile = change)],
      [
        'just before the write',
        (_product, change) => void proxy.intercept(writes('resourcequotas'), change, { times: 1 }),
      ],
    ])('is not written if it is charged anew %s, even to the same figure', async (_when, arrange) => {
      const product = impatient(proxy, preset());
      arrange(product, async () => {
        for (const storage of ['600Mi', '800Mi'])
          await cluster.patch(quota, { status: { used: { 'requests.storage': storage } } }, 'status');
      });
      expect((await product.sweep()).findings).toMatchObject([{ code: 'still-moving' }]);
      expect(await usedOf(quota)).toMatchObject({ 'requests.storage': '800Mi' });
    });

    it('is written once a retryAfter if another controller insists on its figure', async () => {
      const product = impatient(proxy, preset());
      proxy.intercept(
        (request) => isWrite(request) && request.path.endsWith('/status'),
        async (_request, { forward }) => {
          await forward();
          await cluster.patch(quota, { status: { used: { 'requests.storage': '800Mi' } } }, 'status');
        },
      );
      const attempt = async () => (await product.sweep()).findings[0].code;
      expect([await attempt(), await attempt(), product.journal().length]).toEqual(['reverted', 'reverted', 1]);
      product.advance(3 * MINUTE);
      expect(await attempt()).toBe('contested');
    });
  });

  it('has been wrong only since a pod on a lost node stopped being charged', async () => {
    const stuck = await cluster.create(pod(namespace, 'stuck', { spec: { nodeName: 'lost' } }));
    await cluster.create(resourceQuota(namespace, 'limits', { pods: '1' }, { pods: '1' }));
    await cluster.delete(stuck, { gracePeriodSeconds: 1 });
    const { since } = await eventually(async () => (await problemsOf())[0] ?? false, {
      timeout: 60_000,
      interval: 1000,
    });
    expect(Date.parse(since)).toBe(Date.parse((await cluster.get(stuck))!.metadata.deletionTimestamp) + 1000);
  });

  it('leaves an extended resource alone where a DeviceClass stands for it, and so its claims may count', async () => {
    const deviceRequest = { name: 'gpu', exactly: { deviceClassName: 'gpu' } };
    await cluster.create({
      apiVersion: 'resource.k8s.io/v1',
      kind: 'ResourceClaim',
      metadata: { namespace, name: 'gpu' },
      spec: { devices: { requests: [deviceRequest] } },
    });
    const figures = { 'requests.example.com/gpu': '1', 'requests.example.com/fpga': '1' };
    const quota = await cluster.create(resourceQuota(namespace, 'devices', figures, figures));
    // This server drops the field, as its feature gate is off.
    const items = [{ metadata: { name: 'gpu', uid: 'u' }, spec: { extendedResourceName: 'example.com/gpu' } }];
    proxy.intercept(reads('deviceclasses'), (_request, { reply }) =>
      reply(200, { kind: 'DeviceClassList', metadata: {}, items }),
    );
    await impatient(proxy, preset()).sweep();
    expect(await usedOf(quota)).toEqual({ ...figures, 'requests.example.com/fpga': '0' });
  });

  it(
    `never admits more than its limit while the preset races three clients, in ${ROUNDS} rounds`,
    { timeout: 900_000 },
    async () => {
      // The server stores a create within milliseconds of charging it. For the preset, that takes half a second here.
      const sentAt = new Map<string, number>();
      const create = (name: string) => (sentAt.set(name, Date.now()), post(configMap(namespace, name)));
      proxy.intercept(reads('configmaps'), async (_request, { reply }) => {
        const all = await cluster.list('v1', 'ConfigMap', namespace);
        const items = all.filter(({ metadata }) => Date.now() - sentAt.get(metadata.name)! > 500);
        reply(200, { kind: 'ConfigMapList', metadata: {}, items });
      });

      const stored = [];
      for (let round = 0; round < ROUNDS; round++) {
        namespace = await cluster.namespace();
        const quota = await enforced({ configmaps: '20' }, { configmaps: '2' });
        // A shorter wait than the default gives the preset more chances to go wrong.
        const product = reclaimer(proxy, preset({ confirmAfter: process.env.RECLAIM_QUOTA_WAIT ?? '1s' }));
        const count = async () => (await cluster.list('v1', 'ConfigMap', namespace)).length;
        let isOver = false;
        const keepOn = async (step: (turn: number) => Promise<unknown>) => {
          for (let turn = 0; !isOver; turn++) await step(turn);
        };
        const busy = [
          keepOn(() => product.sweep()),
          ...numbered('client', 3).map((client) =>
            keepOn((turn) => create(`${client}-${turn}`).then((code) => code === 201 || sleep(50))),
          ),
        ];
        // The leak of 2 is mended, and the clients then fill what it had taken.
        await eventually(async () => (await count()) >= 20, { timeout: 100_000, interval: 200 }).finally(
          () => (isOver = true),
        );
        await Promise.all(busy);
        stored.push([await count(), (await usedOf(quota)).configmaps]);
      }
      expect(stored).toEqual(Array(ROUNDS).fill([20, '20']));
    },
  );

  it(
    `is no wrong-quota in ${ROUNDS} scans, while pods come and go beside the real controller`,
    { timeout: 900_000 },
    async () => {
      const controller = startControllerManager(cluster, ['resourcequota'], FAST);
      onTestFinished(() => controller.stop());
      const quota = await cluster.create(resourceQuota(namespace, 'limits', { pods: '100', 'count/pods': '100' }));
      await eventually(async () => (await usedOf(quota)).pods === '0', { timeout: 100_000 });
      let isOver = false;
      const churn = (async () => {
        for (let turn = 0; !isOver; turn++) {
          await post(pod(namespace, `pod-${turn}`));
          await cluster.delete(pod(namespace, `pod-${turn - 3}`));
          await sleep(turn % 50 ? 30 : 1500);
        }
      })();
      const found = [];
      for (let round = 0; round < ROUNDS; round++) found.push(...(await problemsOf()));
      isOver = true;
      await churn;
      expect(found).toEqual([]);
    },
  );

  it('that a restarted controller never recounts has the unlistable kind as its cause, and the preset unblocks it', async () => {
    const gadgets = twoVersionCrd('gadgets.example.com', 'Gadget');
    await cluster.installCrds([gadgets]);
    await cluster.create({
      apiVersion: 'gadgets.example.com/v1',
      kind: 'Gadget',
      metadata: { namespace, name: 'old' },
    });
    const pods = await cluster.createAll(numbered('pod', 3).map((name) => pod(namespace, name)));
    const quota = await enforced({ pods: '3' }, { pods: '3' });
    await cluster.patch(gadgets, conversionBy('gadget-operator'));
    await eventually(async () => (await cluster.request('GET', '/apis/gadgets.example.com/v2/gadgets')).status >= 429);
    const controller = startControllerManager(cluster, ['resourcequota'], FAST);
    onTestFinished(() => controller.stop());
    await controller.until(() => controller.output.includes('Waiting for caches to sync'));
    for (const gone of pods.slice(1)) await cluster.delete(gone);

    const [problem] = await problemsOf();
    expect(problem).toMatchObject({ resources: [{ name: 'pods', reported: '3', actual: '1' }] });
    expect(problem.causes?.[0].objects).toMatchObject([{ name: gadgets.metadata.name }]);
    expect([(await usedOf(quota)).pods, await post(pod(namespace, 'new'))]).toEqual(['3', 403]);

    expect((await impatient(proxy, preset()).sweep()).ok).toBe(true);
    await eventually(async () => (await post(pod(namespace, 'new'))) === 201);
  });
});
