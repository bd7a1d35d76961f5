import { beforeEach, expect, it, onTestFinished } from 'vitest';
import { memberQuota, pod, startProxy, startStubbornHnc } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { isWrite, MINUTE, reclaimer } from '../harness.js';
import { plant } from './hnc-trees.js';

const STAMP = 'kube-reclaim/last-attempt';

describeWith(['cluster'], 'a controller that writes its wrong total back', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  beforeEach(() => proxy.reset());

  /** The true total is 3, and the controller insists on 5. */
  async function standoff(overrides: (namespace: string) => object = () => ({})) {
    const tree = await plant(cluster, { root: { uses: 1, reports: 5 }, a: { parent: 'root', uses: 2 } });
    const controller = await startStubbornHnc(cluster, tree.budget('root'), { configmaps: '5' });
    onTestFinished(controller.stop);
    // However busy the machine is, the controller has had its turn before the total is read again.
    proxy.intercept(
      ({ method, path }) => method === 'GET' && path.endsWith('/budget'),
      () => controller.setUsed(figure),
    );
    let figure = { configmaps: '5' };

    const namespace = tree.ns('root');
    const labels = { app: 'hnc' };
    const deployment = await cluster.create({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { namespace, name: 'hnc' },
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod(namespace, 'hnc').spec } },
    });
    const hnc = reclaimer(proxy, [tree.rule(overrides(namespace))]);
    return {
      tree,
      hnc,
      relent: () => controller.setUsed((figure = { configmaps: '3' })),
      stamp: async () => (await cluster.get(tree.budget('root')))?.metadata.annotations?.[STAMP],
      restarts: async () => (await cluster.get(deployment))!.metadata.generation - 1,
      restartedAt: async () =>
        (await cluster.get(deployment))!.spec.template.metadata.annotations?.['kubectl.kubernetes.io/restartedAt'],
      /** Sweeps, and says what came of it and what was written. */
      async attempt() {
        const from = proxy.requests.length;
        const { findings, ok } = await hnc.sweep({}, { all: true });
        const writes = proxy.requests.slice(from).filter((request) => isWrite(request) && request.status! < 300);
        return {
          ok,
          outcome: findings[0].outcome,
          writes: writes.map(({ path, body }) => `${path.split('/').at(-2)} ${body.at?.(-1).path ?? ''}`),
        };
      },
    };
  }

  const TOTAL = 'hierarchicalresourcequotas /status/used/configmaps';
  const NUDGE = 'resourcequotas /metadata/annotations/kube-reclaim~1nudged-at';
  const MARK = 'hierarchicalresourcequotas /metadata/annotations/kube-reclaim~1last-attempt';

  it('gets one attempt per retryAfter, is then contested, and is never restarted unasked', async () => {
    const { hnc, attempt, stamp, restarts, relent } = await standoff();

    expect(await attempt()).toEqual({ ok: true, outcome: 'waiting', writes: [TOTAL, NUDGE, NUDGE, MARK] });
    expect(await stamp()).toBeDefined();
    hnc.advance(MINUTE);
    expect(await attempt()).toEqual({ ok: true, outcome: 'waiting', writes: [] });

    hnc.advance(MINUTE);
    expect(await attempt()).toEqual({ ok: false, outcome: 'contested', writes: [TOTAL, NUDGE, NUDGE, MARK] });
    expect(await attempt()).toMatchObject({ writes: [] });
    expect(await restarts()).toBe(0);
    expect(hnc.journal()).toHaveLength(2);

    await relent();
    expect((await hnc.sweep({}, { apply: false })).counts).toEqual({ checked: 1, live: 1 });
    expect(await stamp()).toBeDefined();
    expect(await attempt()).toEqual({ ok: true, outcome: 'live', writes: [MARK] });
    expect(await stamp()).toBeUndefined();
  });

  it('is corrected without a stamp if nudging its members mends it', async () => {
    const { tree, attempt, relent } = await standoff();
    proxy.intercept(({ method, path }) => method === 'PATCH' && path.includes('/resourcequotas/'), relent);

    expect(await attempt()).toMatchObject({
      ok: true,
      outcome: 'corrected',
      writes: [TOTAL, NUDGE, NUDGE, expect.anything()],
    });
    expect(await tree.used('root')).toEqual({ configmaps: '3' });
    expect((await cluster.get(memberQuota(tree.ns('a'), {})))?.metadata.annotations).toHaveProperty([
      'kube-reclaim/nudged-at',
    ]);
  });

  it('is not held to have reverted a write that could not be read back', async () => {
    const fault = proxy.intercept(
      ({ method, path }) => method === 'GET' && path.endsWith('/budget'),
      (_request, { reply }) => reply(403, {}),
      { times: 1 },
    );
    const { attempt } = await standoff();
    expect(await attempt()).toMatchObject({ outcome: 'unknown', writes: [TOTAL] });
    expect(fault.hits).toBe(1);
    expect((await attempt()).outcome).toBe('waiting');
  });

  it('is restarted when so configured: not at the first attempt, and once per cooldown', async () => {
    const { hnc, attempt, restarts, restartedAt } = await standoff((namespace) => ({
      restart: { namespace, deployment: 'hnc' },
    }));
    const after = async (minutes: number) => {
      hnc.advance(minutes * MINUTE);
      return [(await attempt()).outcome, await restarts()];
    };

    expect(await after(0)).toEqual(['waiting', 0]);
    expect(await after(3)).toEqual(['contested', 1]);
    expect(Date.parse(await restartedAt())).toBeGreaterThan(Date.now());
    expect(await after(50)).toEqual(['contested', 1]);
    expect(await after(11)).toEqual(['contested', 2]);
  });

  it('is not restarted by a run that was stopped, as is that of a former leader', async () => {
    const { hnc, attempt, restarts } = await standoff((namespace) => ({ restart: { namespace, deployment: 'hnc' } }));
    await attempt();
    hnc.advance(3 * MINUTE);
    const stop = new AbortController();
    proxy.intercept(
      ({ method, body }) => method === 'PATCH' && JSON.stringify(body).includes('last-attempt'),
      () => stop.abort(),
    );
    const { findings } = await hnc.sweep({}, { signal: stop.signal });
    expect([findings[0].outcome, await restarts()]).toEqual(['contested', 0]);
  });
});
