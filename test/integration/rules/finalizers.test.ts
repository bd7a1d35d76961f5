import { beforeEach, describe, expect, it } from 'vitest';
import {
  claimFor,
  configMap,
  gkeLogEntry,
  pieProbe,
  pod,
  reclaim,
  startProxy,
  upstreamCrds,
  writeTemp,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { configFor, isWrite, MINUTE, outcomes, reclaimer } from '../harness.js';
import { lease, leases } from '../user-rules.js';

const PIE = 'pie.topolvm.io/pod';

describeWith(['cluster'], 'finalizers', () => {
  const cluster = useCluster({ crds: upstreamCrds() });
  const proxy = use(() => startProxy(cluster));
  beforeEach(() => proxy.reset());

  describe("pie's", () => {
    const probePod = (namespace: string, name: string, probe: string, finalizers = [PIE]) =>
      cluster.create(pod(namespace, name, { metadata: { labels: { 'pie-probe': probe }, finalizers } }));

    it('goes from a pod that is stuck and whose PieProbe is gone, and from no other', async () => {
      const namespace = await cluster.namespace();
      await cluster.create(pieProbe(namespace, 'present'));
      const stranded = await probePod(namespace, 'stranded', 'gone');
      const shared = await probePod(namespace, 'shared', 'gone', ['example.com/first', PIE, 'example.com/last']);
      const tended = await probePod(namespace, 'tended', 'present');
      const other = await probePod(namespace, 'other', 'gone', ['example.com/first']);
      await probePod(namespace, 'running', 'gone');
      for (const object of [stranded, shared, tended, other]) await cluster.delete(object);
      const pie = reclaimer(cluster, [{ preset: 'pie-probes', confirmAfter: '0s' }]);
      const untouched = { tended: 'live', running: 'live' };

      pie.advance(9 * MINUTE);
      expect(outcomes(await pie.sweep({ namespace }, { all: true }))).toEqual({
        stranded: 'waiting',
        shared: 'waiting',
        ...untouched,
      });
      pie.advance(2 * MINUTE);
      expect(outcomes(await pie.sweep({ namespace }, { all: true }))).toEqual({
        stranded: 'released',
        shared: 'released',
        ...untouched,
      });

      expect(await cluster.exists(stranded)).toBe(false);
      expect((await cluster.get(shared))?.metadata.finalizers).toEqual(['example.com/first', 'example.com/last']);
      expect(pie.journal().map(({ action }) => action)).toEqual(['removeFinalizer', 'removeFinalizer']);
    });

    it.each([
      ['the pod', { resource: 'pods', name: 'stranded' }],
      ['a whole collection of pods', { verb: 'deletecollection', resource: 'pods' }],
      ['the PieProbe', { group: 'pie.topolvm.io', version: 'v1alpha1', resource: 'pieprobes', name: 'gone' }],
    ])('goes on the deletion of %s', async (_name, call) => {
      const namespace = await cluster.namespace();
      const stranded = await probePod(namespace, 'stranded', 'gone');
      await cluster.delete(stranded);
      await reclaimer(cluster, [{ preset: 'pie-probes', stuckFor: '0s', confirmAfter: '0s' }]).event(
        gkeLogEntry({ ...call, namespace }),
      );
      expect(await cluster.exists(stranded)).toBe(false);
    });
  });

  describe('with releaseFirst', () => {
    const MINE = 'example.com/forget';
    const finalizer = {
      name: 'forget',
      type: 'finalizer',
      holder: { kind: 'Pod' },
      finalizer: MINE,
      releaseFirst: true,
    };
    // A minute's confirmation would outlast the test, and must not apply.
    const ledger = {
      name: 'starts',
      type: 'entries',
      holder: { kind: 'ConfigMap', labelSelector: 'starts' },
      ledgers: [{ path: 'data', owner: { kind: 'Pod', name: { cel: 'key' } } }],
      confirmAfter: '60s',
    };

    async function terminatingPod(podFields = {}, mapFields = {}) {
      const namespace = await cluster.namespace();
      const leaving = await cluster.create(
        pod(namespace, 'leaving', { metadata: { finalizers: [MINE] }, ...podFields }),
      );
      await cluster.create(pod(namespace, 'staying'));
      const data = { leaving: '1', staying: '2' };
      const map = await cluster.create(
        configMap(namespace, 'starts', { metadata: { labels: { starts: '' }, ...mapFields }, data }),
      );
      await cluster.delete(leaving);
      const state = async () => ({
        pod: await cluster.exists(leaving),
        keys: Object.keys((await cluster.get(map))!.data),
      });
      return { namespace, leaving, state };
    }
    const UNTOUCHED = { pod: true, keys: ['leaving', 'staying'] };
    const DONE = { pod: false, keys: ['staying'] };

    it('releases the entry and the claim before the finalizer, whichever rule was selected', async () => {
      const { namespace, leaving, state } = await terminatingPod();
      const claim = await cluster.create(claimFor(leaving));
      const product = reclaimer(proxy, [ledger, 'milo-quota', finalizer]);

      const report = await product.sweep({ namespace, rules: ['forget'] });

      expect(report).toMatchObject({ ok: true, counts: { checked: 3, released: 3 } });
      expect(await state()).toEqual(DONE);
      expect(await cluster.exists(claim)).toBe(false);
      const writes = proxy.requests
        .filter((request) => isWrite(request) && request.path.includes(`/${namespace}/`))
        .map(({ path }) => path.split('/').at(-2));
      expect(writes.slice(0, 2).sort()).toEqual(['configmaps', 'resourceclaims']);
      expect(writes[2]).toBe('pods');
    });

    it("does the same on the pod's deletion event, and reports each record once", async () => {
      const { namespace, state } = await terminatingPod();
      const report = await reclaimer(cluster, [ledger, finalizer]).event(
        gkeLogEntry({ resource: 'pods', namespace, name: 'leaving' }),
      );
      expect(report.counts).toEqual({ checked: 2, released: 2 });
      expect(await state()).toEqual(DONE);
    });

    it('plans both in a dry run', async () => {
      const { namespace, state } = await terminatingPod();
      const report = await reclaimer(cluster, [ledger, finalizer]).sweep({ namespace }, { apply: false });
      expect(report.counts).toEqual({ checked: 3, live: 1, planned: 2 });
      expect(await state()).toEqual(UNTOUCHED);
    });

    it.each([
      ['removed', 'PATCH'],
      ['read', 'GET'],
    ])("stays if the entry can't be %s, and goes once it can", async (_name, refused) => {
      const { namespace, state } = await terminatingPod();
      const product = reclaimer(proxy, [ledger, finalizer]);
      const fault = proxy.intercept(
        ({ method, path }) => method === refused && path.includes('/configmaps'),
        (_request, { reply }) => reply(403, {}),
      );

      const report = await product.sweep({ namespace, rules: ['forget'] });
      expect(report.ok).toBe(false);
      expect(outcomes(report).leaving).toBe('waiting');
      expect(await state()).toEqual(UNTOUCHED);

      fault.remove();
      await product.sweep({ namespace, rules: ['forget'] });
      expect(await state()).toEqual(DONE);
    });

    it.each([
      ['the ledger is marked keep', [ledger, finalizer], {}, { annotations: { 'kube-reclaim/keep': 'true' } }],
      ["the ledger's rule is in dry-run mode", [{ ...ledger, mode: 'dry-run' }, finalizer], {}, {}],
      ['its own rule is in dry-run mode', [ledger, { ...finalizer, mode: 'dry-run' }], {}, {}],
      [
        'another finalizer holds the pod',
        [ledger, finalizer],
        { metadata: { finalizers: [MINE, 'example.com/other'] } },
        {},
      ],
    ])('stays, with the entry, while %s', async (_name, rules, podFields, mapFields) => {
      const { namespace, state } = await terminatingPod(podFields, mapFields);
      await reclaimer(cluster, rules).sweep({ namespace });
      expect(await state()).toEqual(UNTOUCHED);
    });

    it('in dry-run mode keeps what its pod uses', async () => {
      const { namespace, leaving } = await terminatingPod();
      const used = await cluster.create(lease(namespace, leaving.metadata.name, 'none'));
      const { owner, ...ownerless } = leases.rule as any;
      const byPods = { ...ownerless, usedBy: [{ kind: 'Pod', refs: '[object.metadata.name]' }] };
      await reclaimer(cluster, [byPods, { ...finalizer, mode: 'dry-run' }]).sweep({ namespace });
      expect([await cluster.exists(leaving), await cluster.exists(used)]).toEqual([true, true]);
    });

    it('waits until the kubelet has ended the deletion grace', async () => {
      const { namespace, leaving, state } = await terminatingPod({ spec: { nodeName: 'node-1' } });
      const product = reclaimer(cluster, [ledger, finalizer]);
      product.advance(60 * MINUTE);
      expect(outcomes(await product.sweep({ namespace }))).toEqual({ leaving: 'waiting', starts: 'waiting' });

      await cluster.delete(leaving, { gracePeriodSeconds: 0 });
      await product.sweep({ namespace });
      expect(await state()).toEqual(DONE);
    });

    it('waits for a Namespace to be emptied, and leaves an excluded one alone', async () => {
      const names = [await cluster.namespace(), await cluster.namespace()];
      const team = await cluster.create({
        apiVersion: 'example.com/v1',
        kind: 'Team',
        metadata: { name: names[0] },
        spec: { names },
      });
      const objects = names.map((name) => ({
        apiVersion: 'v1',
        kind: 'Namespace',
        metadata: { name, finalizers: [MINE] },
      }));
      for (const object of objects) await cluster.delete(await cluster.patch(object, object));
      const product = reclaimer(cluster, [
        { ...finalizer, holder: { kind: 'Namespace' }, dangerous: true, namespaces: { exclude: [names[1]] } },
        {
          ...ledger,
          holder: { group: 'example.com', kind: 'Team' },
          ledgers: [{ path: 'spec.names', owner: { kind: 'Namespace', name: { cel: 'entry' } } }],
        },
      ]);
      expect(outcomes(await product.sweep({ rules: ['forget'] }))).toEqual({ [names[0]]: 'waiting' });

      for (const object of objects) {
        await cluster.request('PUT', `${await cluster.pathOf(object)}/finalize`, {
          ...(await cluster.get(object)),
          spec: {},
        });
      }
      await product.sweep({ rules: ['forget'] });
      expect((await cluster.get(team))?.spec.names).toEqual([names[1]]);
      expect(await Promise.all(objects.map(cluster.exists))).toEqual([false, true]);
    });

    it('waits for the records of rules that --preset does not select', async () => {
      const metadata = { finalizers: [PIE], labels: { 'pie-probe': 'gone' } };
      const { namespace, state } = await terminatingPod({ metadata });
      const config = writeTemp(
        'reclaim.json',
        configFor(cluster, [ledger, { preset: 'pie-probes', releaseFirst: true }]),
      );
      await reclaim(['sweep', '--config', config, '--preset', 'pie-probes', '-n', namespace, '--apply']);
      expect(await state()).toEqual(DONE);
    });

    it('does not wait for a second finalizer of its own sort', async () => {
      const { namespace, state } = await terminatingPod({ metadata: { finalizers: [MINE, 'example.com/second'] } });
      const rules = [ledger, finalizer, { ...finalizer, name: 'second', finalizer: 'example.com/second' }];
      expect((await reclaimer(cluster, rules).sweep({ namespace })).ok).toBe(true);
      expect(await state()).toEqual(DONE);
    });
  });
});
