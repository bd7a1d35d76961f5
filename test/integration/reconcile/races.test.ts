import { beforeEach, describe, expect, it } from 'vitest';
import {
  claimFor,
  eventually,
  gkeLogEntry,
  httpProxy,
  memberQuota,
  startProxy,
  type Handler,
  type KubeObject,
  type Match,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { MINUTE, outcomes } from '../harness.js';
import {
  claims,
  entries,
  finalizers,
  impatient,
  joins,
  reads,
  scenes,
  status,
  summed,
  totals,
  touch,
  writes,
} from '../scenes.js';

describeWith(['cluster'], 'races', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  /** Sweeps, and lets `meddle` act while the first request that matches is held up. */
  async function race({ rule }: { rule: object }, match: Match, meddle: Handler) {
    const product = impatient(proxy, [rule]);
    const injected = proxy.intercept(match, meddle, { times: 1 });
    const report = await product.sweep({ namespace });
    expect(injected.hits).toBe(1);
    return { ...report, journal: product.journal() };
  }

  const remove = async (holder: KubeObject) => {
    await cluster.patch(holder, { metadata: { finalizers: null } });
    await cluster.delete(holder);
  };
  const keep = { 'kube-reclaim/keep': 'true' };

  describe.each([...scenes, ...joins])('before the write of a rule of type $type', (scene) => {
    const write = writes(scene.holders.plural);

    it('the holder is edited: the edit survives, and the release is decided again', async () => {
      const holder = await scene.arrange(cluster, namespace);
      let edited: KubeObject | undefined;
      const report = await race(scene, write, async () => (edited = await touch(cluster, holder)));
      expect(report).toMatchObject({ ok: true, findings: [{ outcome: scene.done }] });
      expect(report.journal).toHaveLength(2);
      expect(report.journal[1].before.metadata.resourceVersion).toBe(edited?.metadata.resourceVersion);
      expect((await cluster.get(holder))?.metadata.annotations).toEqual(
        [entries, totals, summed].includes(scene) ? edited?.metadata.annotations : undefined,
      );
    });

    it('the holder is marked keep', async () => {
      const holder = await scene.arrange(cluster, namespace);
      const report = await race(scene, write, () => cluster.patch(holder, { metadata: { annotations: keep } }));
      expect(report).toMatchObject({ ok: true, findings: [{ outcome: 'kept' }] });
      expect(await scene.standing(cluster, namespace)).toEqual(['dead', 'live']);
    });

    it('the holder is replaced: its successor is judged on its own', async () => {
      const holder = await scene.arrange(cluster, namespace);
      let successor = holder;
      const report = await race(scene, write, async () => {
        await remove(holder);
        const annotations = { ...holder.metadata.annotations, ...keep };
        const metadata = { ...holder.metadata, uid: undefined, resourceVersion: undefined, annotations };
        successor = await cluster.create({ ...holder, metadata });
      });
      expect(report.findings).toMatchObject([{ outcome: 'kept', holder: { uid: successor.metadata.uid } }]);
      expect(await cluster.get(holder)).toEqual(successor);
    });

    it('someone else removes the holder: that is success, and no finding', async () => {
      const holder = await scene.arrange(cluster, namespace);
      expect(await race(scene, write, () => remove(holder))).toMatchObject({ ok: true, findings: [] });
    });

    it('the holder is edited every time: the release is given up', async () => {
      const holder = await scene.arrange(cluster, namespace);
      const injected = proxy.intercept(write, () => touch(cluster, holder));
      const report = await impatient(proxy, [scene.rule]).sweep({ namespace });
      expect(injected.hits).toBe(8);
      expect(report).toMatchObject({ ok: false, findings: [{ outcome: 'failed', retryable: true }] });
    });

    it('two sweeps and an event write at once: each reports only what the server accepted', async () => {
      await scene.arrange(cluster, namespace);
      const waiting: (() => void)[] = [];
      const together = () =>
        new Promise<void>((resolve) => waiting.push(resolve) === 3 && waiting.forEach((go) => go()));
      const injected = proxy.intercept(write, together, { times: 3 });
      const [a, b, c] = [1, 2, 3].map(() =>
        impatient(proxy, [{ ...scene.rule, namespaces: { include: [namespace] } }]),
      );
      const deletion = scene === totals ? { resource: 'namespaces', name: 'left' } : { namespace, name: 'dead' };

      const reports = await Promise.all([a.sweep(), b.sweep(), c.event(gkeLogEntry(deletion))]);

      expect(injected.hits).toBe(3);
      expect(reports.map(({ ok }) => ok)).toEqual([true, true, true]);
      const accepted = proxy.requests.filter((request) => write(request) && request.status === 200);
      expect(reports.flatMap(({ findings }) => findings)).toMatchObject(accepted.map(() => ({ outcome: scene.done })));
      // The server can answer 200 to each of several patches that remove the last finalizer at the same moment.
      expect(scene === finalizers ? [1, 2, 3] : [1]).toContain(accepted.length);
      expect(await scene.standing(cluster, namespace)).toEqual(['live']);
    });
  });

  describe('the record comes into use before the write', () => {
    it('a claim is adopted', async () => {
      const claim = await claims.arrange(cluster, namespace);
      const report = await race(claims, writes('resourceclaims'), async () => {
        const { ownerReferences } = claimFor(await cluster.create(httpProxy(namespace, 'dead'))).metadata;
        await cluster.patch(claim, { metadata: { ownerReferences } });
      });
      expect(report.counts).toEqual({ checked: 2, live: 2 });
      expect((await cluster.get(claim))?.metadata.uid).toBe(claim.metadata.uid);
    });

    it("a claim leaves the rule's selector while a failed delete is retried", async () => {
      const claim = await claims.arrange(cluster, namespace);
      const report = await race(claims, writes('resourceclaims'), async (_request, { drop }) => {
        await cluster.patch(claim, { metadata: { labels: null } });
        drop();
      });
      expect(report).toMatchObject({ ok: true, findings: [] });
      expect(await cluster.exists(claim)).toBe(true);
    });

    it("a live entry takes the dead one's index", async () => {
      const roster = await entries.arrange(cluster, namespace);
      const members = ['live', 'uncounted', 'dead'];
      await race(entries, writes('rosters'), () => cluster.patch(roster, { status: { members } }, 'status'));
      expect((await cluster.get(roster))?.status.members).toEqual(['live', 'uncounted']);
    });

    it('a terminating holder is pointed at a live owner', async () => {
      const widget = await finalizers.arrange(cluster, namespace);
      const report = await race(finalizers, writes('widgets'), () =>
        cluster.patch(widget, { spec: { owner: 'live' } }),
      );
      expect(report.counts).toEqual({ checked: 2, live: 2 });
      expect(await cluster.exists(widget)).toBe(true);
    });

    it('usage rises, and the controller writes the total first', async () => {
      const holder = await totals.arrange(cluster, namespace);
      const used = { status: { used: { configmaps: '5' } } };
      const report = await race(totals, writes(totals.holders.plural), async () => {
        await cluster.patch(memberQuota(`${namespace}-child`, {}), used, 'status');
        await cluster.patch(holder, used);
      });
      expect(report.counts).toEqual({ checked: 1, live: 1 });
      expect((await cluster.get(holder))?.status.used).toEqual(used.status.used);
    });
  });

  describe.each([claims, entries, finalizers])('in a rule of type $type', (scene) => {
    it.each([[['dead']], [['dead', 'dead-2', 'dead-3']]])(
      'an owner that is created between the two reads keeps its record (%j)',
      async (dead) => {
        await scene.arrange(cluster, namespace, dead);
        const report = await race(scene, reads(scene.holders.plural), async (_request, { forward }) => {
          await forward();
          await cluster.create(httpProxy(namespace, 'dead'));
        });
        expect(report.counts).not.toHaveProperty('restored');
        expect(await scene.standing(cluster, namespace)).toEqual(['dead', 'live']);
      },
    );
  });

  it('an owner that is created after the owners were read for an earlier page is seen', async () => {
    const holder = await entries.arrange(cluster, namespace, Array(5001).fill('live'));
    const late = { ...holder, metadata: { namespace, name: 'z' }, status: { members: ['late'] } };
    let secondPage: object | undefined;
    // A first page of this size is screened against an early list of the owners, which the second page outdates.
    const injected = proxy.intercept(reads('rosters'), async ({ query }, { forward, reply }) => {
      if (query.continue) {
        // This page is asked for ahead of that list.
        await eventually(async () => proxy.requests.some((it) => reads('httpproxies')(it) && it.status === 200));
        await cluster.create(httpProxy(namespace, 'late'));
        return reply(200, { ...secondPage, items: [await cluster.create(late)] });
      }
      secondPage = (await forward()).body;
      reply(200, { ...secondPage, metadata: { continue: 'next' } });
    });
    const report = await impatient(proxy, [{ ...entries.rule, confirmAfter: '0s' }]).sweep({ namespace });
    expect(injected.hits).toBe(2);
    expect(report.counts).toEqual({ checked: 5003, live: 5003 });
  });

  describe('the owner is re-created before the delete', () => {
    const isDelete: Match = ({ method }) => method === 'DELETE';
    const isPutBack: Match = (request) => request.method === 'POST' && writes('resourceclaims')(request);
    const recreate = () => cluster.create(httpProxy(namespace, 'dead'));

    it('and the claim is put back, without the dead ownerReference', async () => {
      const claim = await claims.arrange(cluster, namespace);
      const report = await race(claims, isDelete, recreate);

      expect(report).toMatchObject({ ok: true, findings: [{ outcome: 'restored' }] });
      const { metadata, spec } = (await cluster.get(claim))!;
      expect(spec).toEqual(claim.spec);
      expect(metadata).toMatchObject({ labels: claim.metadata.labels, annotations: claim.metadata.annotations });
      expect(metadata).not.toHaveProperty('ownerReferences');
      const later = impatient(cluster, [claims.rule]);
      later.advance(10 * MINUTE);
      expect((await later.sweep({ namespace })).counts).toEqual({ checked: 2, live: 2 });
    });

    it.each([
      ['once', 1],
      ['every time', Infinity],
    ])("and the claim is put back although the delete's reply is lost %s", async (_name, times) => {
      const claim = await claims.arrange(cluster, namespace);
      const lose: Handler = async (_request, { forward, drop }) => {
        if (injected.hits === 1) await recreate();
        await forward();
        drop();
      };
      const injected = proxy.intercept(isDelete, lose, { times });
      const report = await impatient(proxy, [claims.rule]).sweep({ namespace });
      expect(outcomes(report)).toEqual({ 'httpproxy-dead': 'restored' });
      expect(await cluster.exists(claim)).toBe(true);
    });

    it('and the claim is put back although the run is stopped', async () => {
      const claim = await claims.arrange(cluster, namespace);
      const stop = new AbortController();
      proxy.intercept(isDelete, () => recreate().then(() => stop.abort(new Error('interrupted'))));
      const report = await impatient(proxy, [claims.rule]).sweep({ namespace }, { signal: stop.signal });
      expect(report).toMatchObject({ ok: false, unfinished: true, findings: [{ outcome: 'restored' }] });
      expect(await cluster.exists(claim)).toBe(true);
    });

    it('and the claim is put back once although that reply is lost', async () => {
      await claims.arrange(cluster, namespace);
      const injected = proxy.intercept(isPutBack, (_request, { forward, drop }) => forward().then(drop), { times: 1 });
      const report = await race(claims, isDelete, recreate);
      expect(injected.hits).toBe(1);
      expect(outcomes(report)).toEqual({ 'httpproxy-dead': 'restored' });
      expect(await claims.standing(cluster, namespace)).toEqual(['dead', 'live']);
    });

    it('with a claim of its own, so nothing is put back', async () => {
      const claim = await claims.arrange(cluster, namespace);
      const report = await race(claims, isDelete, async () =>
        cluster.create(claimFor(await recreate(), { metadata: { name: 'own' } })),
      );
      expect(outcomes(report)).toEqual({ 'httpproxy-dead': 'released' });
      expect(await cluster.exists(claim)).toBe(false);
    });

    it('and a put-back that is refused has failed', async () => {
      await claims.arrange(cluster, namespace);
      proxy.intercept(isPutBack, (_request, { reply }) => reply(403, status(403, 'Forbidden')));
      expect(await race(claims, isDelete, recreate)).toMatchObject({
        ok: false,
        findings: [{ outcome: 'failed', reason: expect.stringContaining('could not be put back') }],
      });
    });

    it('and a second look that fails says that the claim is gone', async () => {
      await claims.arrange(cluster, namespace);
      const report = await race(claims, isDelete, async () => {
        await recreate();
        proxy.intercept(reads('httpproxies'), (_request, { reply }) => reply(503));
      });
      expect(report).toMatchObject({
        ok: false,
        findings: [{ outcome: 'unknown', reason: expect.stringContaining('the claim was deleted') }],
        journal: [{ action: 'delete' }],
      });
    });
  });
});
