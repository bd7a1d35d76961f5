import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, describe, expect, it } from 'vitest';
import { digest } from '../../../shared/digest.js';
import { type KubeObject, memberQuota, startProxy } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { isWrite, MINUTE, reclaimer } from '../harness.js';
import { impatient, totals, writes } from '../scenes.js';
import { deploymentNamed, eventFor } from '../user-rules.js';

const STAMP = 'kube-reclaim/last-attempt';

describeWith(['cluster'], 'a total beside its controller', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  let holder: KubeObject;
  let controller: KubeObject;
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
    holder = await totals.arrange(cluster, namespace);
    controller = await cluster.create(deploymentNamed(namespace, 'hnc'));
  });

  const rule = () => ({
    ...totals.rule,
    namespaces: { include: [`${namespace}*`] },
    restart: { namespace, deployment: 'hnc' },
  });
  const figure = (count: number) => ({ status: { used: { configmaps: String(count) } } });
  const report = (count: number) => cluster.patch(holder, figure(count));
  const consume = (count: number) => cluster.patch(memberQuota(`${namespace}-child`, {}), figure(count), 'status');
  const restarts = async () => (await cluster.get(controller))!.metadata.generation - 1;
  const writesTotal = (request: any) =>
    writes(totals.holders.plural)(request) && JSON.stringify(request.body).includes('/status/used');

  describe('that reads 6 and is 4 gets no write', () => {
    it.each<[string, () => Promise<unknown>, string]>([
      ['the controller catches up', () => report(4), 'live'],
      ['the reported figure moves', () => report(5), 'waiting'],
      ['the true figure moves', () => consume(3), 'waiting'],
      ['both move by as much', () => Promise.all([report(7), consume(5)]), 'waiting'],
      [
        'both move, and are back where they were',
        async () => {
          for (const step of [() => report(4), () => consume(6), () => report(6), () => consume(4)]) await step();
        },
        'waiting',
      ],
    ])('if during confirmAfter %s', async (_name, meanwhile, outcome) => {
      const product = impatient(proxy, [rule()]);
      product.time.meanwhile = meanwhile;
      expect((await product.sweep()).counts).toEqual({ checked: 1, [outcome]: 1 });
      expect([product.time.waits, proxy.requests.filter(isWrite)]).toEqual([[2000], []]);
    });

    it('if the figures move just before the write', async () => {
      proxy.intercept(writesTotal, () => Promise.all([report(7), consume(5)]), { times: 1 });
      expect((await impatient(proxy, [rule()]).sweep()).counts).toEqual({ checked: 1, waiting: 1 });
      expect(proxy.requests.filter((request) => isWrite(request) && request.status === 200)).toEqual([]);
    });
  });

  it('that lags its members by 230 ms gets no write, from sweeps or events', async () => {
    let isBusy = true;
    const churn = (async () => {
      for (let used = 5; isBusy; used++) {
        await consume(used);
        await sleep(230);
        await report(used);
      }
    })();
    const product = reclaimer(proxy, [rule()]);
    const runs = Array.from({ length: 12 }, async (_, index) => {
      await sleep(index * 150);
      return index % 2 ? product.sweep() : product.event(eventFor(totals, namespace));
    });
    const reports = await Promise.all(runs).finally(() => (isBusy = false));
    await churn;

    expect(proxy.requests.filter(isWrite)).toEqual([]);
    expect(reports.filter(({ ok }) => !ok)).toEqual([]);
    expect(reports.some(({ counts }) => counts.waiting)).toBe(true);
  });

  describe('that is written back', () => {
    let insisted: number;
    let onRevert: (() => Promise<unknown>) | undefined;
    let product: ReturnType<typeof impatient>;
    const attempt = async () => [(await product.sweep()).findings[0]?.outcome, await restarts()];
    const totalsWritten = () => proxy.requests.filter((it) => writesTotal(it) && it.status === 200).length;

    beforeEach(() => {
      [insisted, onRevert] = [6, undefined];
      product = impatient(proxy, [rule()]);
      proxy.intercept(writesTotal, async (_request, { forward }) => {
        if ((await forward()).status === 200) await Promise.all([report(insisted), onRevert?.()]);
      });
    });

    it('with the same error 135 s later is contested, and its controller restarted', async () => {
      expect(await attempt()).toEqual(['waiting', 0]);
      product.advance(135_000);
      expect(await attempt()).toEqual(['contested', 1]);
    });

    it('with the same difference, in a tree whose usage has changed, is contested too', async () => {
      expect(await attempt()).toEqual(['waiting', 0]);
      await Promise.all([report((insisted = 9)), consume(7)]);
      product.advance(135_000);
      expect(await attempt()).toEqual(['contested', 1]);
    });

    it('and has the stamp of an earlier release, for these figures, is contested', async () => {
      const { generation } = (await cluster.get(holder))!.metadata;
      const annotations = {
        [STAMP]: new Date(Date.now() - 135_000).toISOString(),
        'kube-reclaim/last-error': digest([{ configmaps: '6' }, { configmaps: '4' }, generation]),
      };
      await cluster.patch(holder, { metadata: { annotations } });
      expect(await attempt()).toEqual(['contested', 1]);
    });

    it('and contested names the command that restarts the controller', async () => {
      product = impatient(proxy, [{ ...rule(), restart: undefined }]);
      await attempt();
      product.advance(135_000);
      expect((await product.sweep()).findings[0].reason).toMatch(
        /kubectl .*rollout restart deployment.apps\/hnc-controller-manager -n hnc-system$/,
      );
    });

    it.each([
      [6, 2],
      [9, 4],
    ])('with another error 135 s later, %i for %i, gets a first attempt', async (reported, used) => {
      expect(await attempt()).toEqual(['waiting', 0]);
      await report(4);
      await Promise.all([report((insisted = reported)), consume(used)]);
      product.advance(135_000);
      expect(await attempt()).toEqual(['waiting', 0]);
      expect(totalsWritten()).toBe(2);
    });

    it.each<[string, () => unknown]>([
      ['its members move', () => (onRevert = () => consume(5))],
      ['another figure comes back', () => (insisted = 8)],
    ])('a second time is not contested if %s', async (_name, change) => {
      await attempt();
      product.advance(135_000);
      change();
      expect(await attempt()).toEqual(['waiting', 0]);
    });

    it('and has a stamp that holds only a time rests, and then gets a first attempt', async () => {
      await cluster.patch(holder, { metadata: { annotations: { [STAMP]: new Date().toISOString() } } });
      expect([...(await attempt()), totalsWritten()]).toEqual(['waiting', 0, 0]);
      product.advance(135_000);
      expect([...(await attempt()), totalsWritten()]).toEqual(['waiting', 0, 1]);
    });

    it('rests for retryAfter although the local clock jumps', async () => {
      await attempt();
      product.skew(6 * MINUTE);
      expect([...(await attempt()), totalsWritten()]).toEqual(['waiting', 0, 1]);
    });

    it("is stamped with the server's time, so that an instance with a right clock rests too", async () => {
      product.skew(6 * MINUTE);
      await attempt();
      product = impatient(proxy, [rule()]);
      expect([...(await attempt()), totalsWritten()]).toEqual(['waiting', 0, 1]);
    });

    it('has its controller restarted once in a cooldown although the local clock jumps', async () => {
      await attempt();
      product.advance(135_000);
      await attempt();
      product.advance(135_000);
      product.skew(120 * MINUTE);
      expect(await attempt()).toEqual(['contested', 1]);
    });

    it('is written once by 8 instances that find it wrong together', async () => {
      const reports = await Promise.all(Array.from({ length: 8 }, () => reclaimer(proxy, [rule()]).sweep()));
      // One that reads between the write and its reversal finds the total right.
      const others = reports.map(({ counts }) => counts).filter(({ live }) => !live);
      expect(others).toEqual(Array(Math.max(1, others.length)).fill({ checked: 1, waiting: 1 }));
      expect([totalsWritten(), await restarts()]).toEqual([1, 0]);
    });
  });
});
