import { beforeAll, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { LIMITS } from '../../../shared/limits.js';
import { merge, httpProxy, startProxy } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { reclaimer } from '../harness.js';
import { finalizedPods, lease, leases, namespaceNamed, numbered, roster } from '../user-rules.js';

describeWith(['cluster'], 'holders that together are more than a run keeps in memory', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  const product = (brake?: object) => reclaimer(proxy, [{ ...leases.rule, confirmAfter: '0s', brake }]);
  const large = (namespace: string, name: string, owner = 'gone') => ({
    ...lease(namespace, name, owner),
    spec: { owner, padding: 'x'.repeat(1_000_000) },
  });

  beforeAll(async () => {
    await cluster.createAll([namespaceNamed('a'), namespaceNamed('z')]);
    await cluster.create(httpProxy('z', 'live'));
    const holders = [...numbered('refused', 30).map((name) => large('a', name)), large('z', 'live', 'live')];
    await cluster.createAll([...holders, ...numbered('last', 3).map((name) => large('z', name))]);
  });
  beforeEach(() => proxy.reset());

  it('are all checked, in pages that are bounded in bytes', async () => {
    const dryRun = product();
    expect((await dryRun.sweep({}, { apply: false })).counts).toEqual({ checked: 34, live: 1, planned: 33 });

    // The first page that was too long has taught it their size.
    proxy.reset();
    await dryRun.sweep({}, { apply: false });
    expect(Math.max(...proxy.requests.map(({ replyBytes = 0 }) => replyBytes))).toBeLessThan(LIMITS.pageBytes);
  });

  it('are asked for in shorter pages when the server takes too long over one', async () => {
    const slow = proxy.intercept(
      ({ path, query }) => path.endsWith('/seatleases') && Number(query.limit) > 100,
      (_request, { hang }) => hang(),
    );
    const impatient = reclaimer(proxy, [{ ...leases.rule, confirmAfter: '0s' }], { requestTimeout: '5s' });
    const report = await impatient.sweep({ namespace: 'z' }, { apply: false });
    expect([slow.hits, report.counts]).toEqual([1, { checked: 4, live: 1, planned: 3 }]);
  });

  it('are counted by the brake as a whole', async () => {
    const report = await product({ count: 32 }).sweep();
    expect(report.counts).toEqual({ checked: 34, live: 1, held: 33 });
  });

  it("get their turn in the same sweep, behind others that can't be deleted", async () => {
    proxy.intercept(
      ({ method, path }) => method === 'DELETE' && path.includes('/namespaces/a/'),
      (_request, { reply }) => reply(403, {}),
    );
    const report = await product().sweep();
    expect(report.counts).toEqual({ checked: 34, live: 1, failed: 30, released: 3 });
    expect(report.unfinished).toBeUndefined();
  });

  it('are all in the report of a forced run that events pointed at them', async () => {
    const hints = ['a', 'z'].map((name) => ({ transition: 'deleted' as const, group: '', kind: 'Namespace', name }));
    const report = await product().sweep({ hints }, { force: true });
    expect(proxy.requests.filter(({ method }) => method === 'DELETE')).toHaveLength(30);
    expect(report.counts).toEqual({ checked: 31, live: 1, released: 30 });
  });

  describe('where a releaseFirst finalizer holds them', () => {
    const names = numbered('leaving', 40).toSorted();
    const { finalizer, ledger } = finalizedPods;
    const { holder } = leases.rule;
    const ledgers = [{ path: 'status.members', owner: { ...holder, name: { cel: 'entry' } } }];
    const both = (brake?: object, overrides?: object) =>
      reclaimer(proxy, [
        { ...ledger, ledgers, brake, ...overrides },
        { ...finalizer, holder },
      ]);
    const refuseEdits = () =>
      proxy.intercept(
        ({ method, path }) => method === 'PATCH' && path.includes('/rosters/'),
        (_request, { reply }) => reply(403, {}),
      );
    let namespace: string;

    beforeAll(async () => {
      namespace = await cluster.namespace();
      const held = names.map((name) => large(namespace, name));
      for (const { metadata } of held) metadata.finalizers = [finalizer.finalizer];
      await Promise.all((await cluster.createAll(held)).map((holder) => cluster.delete(holder)));
      await cluster.create(roster(namespace, 'team', [...names, 'gone']));
    });

    it("are counted as a whole by the other rule's brake, although the sweep has only the finalizer's rule", async () => {
      const { counts } = await both({ count: 35 }).sweep({ namespace, rules: ['forget'] });
      expect(counts).toEqual({ checked: 80, held: 40, waiting: 40 });
    });

    it('are counted within the chosen namespace, although the other rule could name owners elsewhere', async () => {
      const elsewhere = await cluster.create(roster('z', 'elsewhere', Array(100).fill('live')));
      onTestFinished(async () => void (await cluster.delete(elsewhere)));
      const owner = { ...ledgers[0].owner, namespace: { cel: 'self.metadata.namespace' } };
      const product = both({ count: 35 }, { ledgers: [{ ...ledgers[0], owner }] });
      expect((await product.sweep({ namespace }, { apply: false })).counts).toEqual({
        checked: 81,
        held: 41,
        waiting: 40,
      });
    });

    it("are not held for the other rule's records that can never be judged", async () => {
      const odd = await cluster.create(roster(namespace, 'odd', numbered('NOT/VALID', 100)));
      onTestFinished(async () => void (await cluster.delete(odd)));
      const { counts } = await both({ count: 35 }).sweep({ namespace }, { apply: false });
      expect(counts).toEqual({ checked: 181, planned: 81, unknown: 100 });
    });

    it("are neither held nor kept waiting by the other rule's records that were never seen in use", async () => {
      const early = await cluster.create(roster(namespace, 'early', numbered('to-come', 100)));
      onTestFinished(async () => void (await cluster.delete(early)));
      refuseEdits();
      const product = both({ count: 35 }, { trusted: false, confirmAfter: '60s' });
      const sleep = vi.spyOn(product.runtime.clock, 'sleep').mockResolvedValue();
      const { counts } = await product.sweep({ namespace, rules: ['forget'] });
      expect(counts).toEqual({ checked: 80, failed: 40, waiting: 40 });
      expect(sleep.mock.calls.filter(([ms]) => ms === 60_000)).toEqual([]);
    });

    it("are held if a fault in reading the memory hides the other rule's records from the count", async () => {
      const past = await cluster.create(roster(namespace, 'past', numbered('gone', 100)));
      onTestFinished(async () => void (await cluster.delete(past)));
      refuseEdits();
      proxy.intercept(
        ({ path }) => path.includes('/kube-reclaim/'),
        (_request, { reply }) => reply(403, {}),
      );
      const { counts } = await both({ count: 35 }, { confirmAfter: '10m' }).sweep({ namespace, rules: ['forget'] });
      expect(counts).toEqual({ checked: 80, held: 40, waiting: 40 });
    });

    it('are counted for a rule from another cluster that the caller lets in', async () => {
      const { metadata } = (await cluster.get(roster(namespace, 'team', [])))!;
      const product = both({ count: 35 }, { pinned: { cluster: 'another', uids: [metadata.uid] } });
      const { counts } = await product.sweep({ namespace, rules: ['forget'] }, { apply: false, anyCluster: true });
      expect(counts).toEqual({ checked: 80, held: 40, waiting: 40 });
    });

    it('have each of their records reported once', async () => {
      const keep = { annotations: { 'kube-reclaim/keep': 'true' } };
      await cluster.create(merge(roster(namespace, 'kept', [names[0], names.at(-1)!]), { metadata: keep }));
      expect((await both().sweep({ namespace })).counts).toEqual({ checked: 83, released: 79, kept: 2, waiting: 2 });
    });
  });
});
