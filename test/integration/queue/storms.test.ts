import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { handleEvent } from '../../../shared/queue/event.js';
import { forward } from '../../../shared/queue/forward.js';
import {
  bundleState,
  claimFor,
  eventually,
  gkeLogEntry,
  httpProxy,
  pod,
  type ProxiedRequest,
  startProxy,
  startStubbornHnc,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { MINUTE, outcomes, reclaimer } from '../harness.js';
import { plant } from '../rules/hnc-trees.js';
import { confined, finalizedPods, numbered, roster } from '../user-rules.js';
import { PROXY_KIND, tunnel } from './events.support.js';

describeWith(['cluster'], 'events that come in a burst', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  const deletion = (name?: string) => gkeLogEntry({ namespace, name, verb: name ? 'delete' : 'deletecollection' });
  const orphans = (names: string[]) =>
    cluster.createAll(names.map((name) => claimFor(httpProxy(namespace, name, { metadata: { uid: `uid-${name}` } }))));

  const hint = (name?: string, rest?: object) => ({ transition: 'deleted', ...PROXY_KIND, namespace, name, ...rest });
  const scopesOf = (...hints: object[]): any => [{ cluster: 'lab', hints }];

  /** Keeps the first such request from the server until `open` is called. */
  function gate(match: (request: ProxiedRequest) => boolean) {
    const signals = new EventEmitter();
    const [reached, opened] = [once(signals, 'reached'), once(signals, 'opened')];
    proxy.intercept(match, async () => void (signals.emit('reached'), await opened), { times: 1 });
    return { reached, open: () => void signals.emit('opened') };
  }

  it('share a run and its reads, and its report', async () => {
    const names = numbered('p', 64);
    await orphans(['warm', ...names]);
    const product = reclaimer(proxy, ['milo-quota']);
    await product.event(deletion('warm'));
    proxy.reset();

    const reports = await Promise.all(names.map((name) => product.event(deletion(name))));

    expect(reports.map((report, at) => outcomes(report)[`httpproxy-${names[at]}`])).toEqual(
      names.map(() => 'released'),
    );
    expect(new Set(reports).size).toBeLessThanOrEqual(2);
    expect(proxy.requests.length / names.length).toBeLessThanOrEqual(2.5);
  });

  it("don't fight over one ledger", async () => {
    const names = numbered('pod', 200);
    const entries = [...names, ...numbered('other', 300)].map((name) => pod(namespace, name));
    const bundle = await cluster.create(bundleState(namespace, 'app', entries));
    const product = reclaimer(proxy, ['resource-bundle-state']);

    const reports = await pLimit(16).map(names, (name) =>
      product.event(gkeLogEntry({ resource: 'pods', namespace, name })),
    );

    expect([...new Set(reports)].reduce((sum, { counts }) => sum + counts.released!, 0)).toBe(200);
    expect(product.journal().length).toBeLessThanOrEqual(50);
    expect((await cluster.get(bundle))!.status.podStatuses).toHaveLength(300);
  });

  it('are judged on reads that began after they came, and answered after their own work', async () => {
    await orphans(['first']);
    const late = await tunnel(cluster, namespace, 'late');
    const product = reclaimer(proxy, ['milo-quota']);
    const held = gate(({ method }) => method === 'DELETE');
    const first = Promise.all([product.event(deletion('first')), product.event(deletion('late'))]);
    await held.reached;

    await cluster.delete(late.owner);
    const second = product.event(deletion('late')).then(async () => cluster.exists(late.claim));
    held.open();

    expect(await second).toBe(false);
    await first;
  });

  it('count a release once, although its event came twice', async () => {
    await orphans(['a', 'b']);
    const product = reclaimer(proxy, ['milo-quota']);
    const reports = await Promise.all([...'abb'].map((name) => product.event(deletion(name))));
    expect([...new Set(reports)].map(({ counts }) => counts.released)).toEqual([1, 1]);
    expect(product.journal()).toHaveLength(2);
  });

  it('are counted by the brake together', async () => {
    const names = numbered('p', 8);
    await orphans(names);
    const product = reclaimer(proxy, [confined({ preset: 'milo-quota', brake: { count: 3 } }, namespace)]);
    const reports = await Promise.all(names.map((name) => product.event(deletion(name))));
    expect([...new Set(reports)].map(({ counts }) => counts)).toEqual([
      { checked: 1, released: 1 },
      { checked: 7, held: 7 },
    ]);
  });

  it('share one recheck if a record waits, and have none otherwise', async () => {
    const { owner } = await tunnel(cluster, namespace, 'web', { metadata: { finalizers: ['example.com/hold'] } });
    await cluster.delete(owner);
    await orphans(['first', 'a']);
    const added: any[] = [];
    const queue = { add: async (message: object) => void added.push(message) };
    const invocation = { ...reclaimer(proxy, ['milo-quota']).invocation, queue };

    const hints = ['first', 'a', 'web', 'web'].map((name) => hint(name));
    const replies = await Promise.all(hints.map((one) => handleEvent(invocation, scopesOf(one))));

    expect(replies.map(({ requeue }) => requeue)).toEqual([undefined, 'waiting', 'waiting', 'waiting']);
    expect(added).toMatchObject([{ type: 'recheck', scopes: scopesOf(hint('a'), hint('web')) }]);
  });

  it('are each rechecked by their own watch, where two overlap in one instance', async () => {
    const { owner } = await tunnel(cluster, namespace, 'web', { metadata: { finalizers: ['example.com/hold'] } });
    await cluster.delete(owner);
    const { invocation } = reclaimer(proxy, ['milo-quota']);
    const rechecks = [0, 0];
    const watches = rechecks.map((_, at) => ({ ...invocation, queue: { add: async () => void rechecks[at]++ } }));

    await Promise.all([0, 0, 1].map((at) => handleEvent(watches[at], scopesOf(hint('web')))));

    expect(rechecks).toEqual([2, 1]);
  });

  it('are refused when time runs out and there is no queue to take them', async () => {
    await orphans(['a']);
    const deadline = new AbortController();
    proxy.intercept(
      ({ path }) => path.endsWith('/resourceclaims'),
      () => deadline.abort(new Error('out of time')),
    );
    const invocation = { ...reclaimer(proxy, ['milo-quota']).invocation, signal: deadline.signal };
    await expect(forward(invocation, scopesOf(hint('a')))).rejects.toThrow('out of time');
  });

  describe('on a warm instance', () => {
    const claimReads = () =>
      proxy.requests.filter(
        ({ method, path, query }) =>
          method === 'GET' && path.endsWith('/resourceclaims') && !query.watch && query.limit !== '1',
      );
    async function warm() {
      const product = reclaimer(proxy, ['milo-quota']);
      onTestFinished(() => product.runtime.close());
      await product.event(deletion('first'));
      expect(claimReads().map(({ query }) => query.fieldSelector)).toEqual([expect.stringContaining('name=first')]);
      await Promise.all(numbered('none', 20).map((name) => product.event(deletion(name))));
      proxy.requests.length = 0;
      return product;
    }

    it('neither list nor search the claims, also those made while the instance slept', async () => {
      await orphans(['a']);
      const product = await warm();
      expect((await product.event(deletion('a'))).counts).toEqual({ checked: 1, released: 1 });

      proxy.silenceWatches();
      await orphans(['b']);
      product.skew(MINUTE);
      expect((await product.event(deletion('b'))).counts).toEqual({ checked: 1, released: 1 });
      expect(claimReads()).toEqual([]);
    });

    it('catch up with more than one stream can tell', async () => {
      const product = await warm();
      proxy.silenceWatches();
      const [first] = await orphans(['a']);
      await orphans(['b']);
      product.skew(MINUTE);
      proxy.intercept(
        ({ path, query }) => path.endsWith('/resourceclaims') && query.watch === 'true',
        (_request, { reply }) => reply(200, `${JSON.stringify({ type: 'ADDED', object: first })}\n`),
        { times: 1 },
      );
      expect((await product.event(deletion('b'))).counts).toEqual({ checked: 1, released: 1 });
    });

    it('spare a claim that has changed since the index saw it, and one whose owner is back', async () => {
      const [marked] = await orphans(['marked', 'back']);
      const product = await warm();
      proxy.silenceWatches();
      await cluster.patch(marked, { metadata: { annotations: { 'kube-reclaim/keep': 'true' } } });
      await cluster.create(httpProxy(namespace, 'back'));
      const reports = await Promise.all(['marked', 'back'].map((name) => product.event(deletion(name))));
      expect(Object.assign({}, ...reports.map(outcomes))).toEqual({
        'httpproxy-marked': 'kept',
        'httpproxy-back': 'kept',
      });
    });

    /** These watches open and end as usual, and tell nothing. */
    const lag = (match: (request: ProxiedRequest) => boolean) =>
      proxy.intercept(
        (request) => request.query.watch === 'true' && match(request),
        async (_request, { reply }) => reply(200, await sleep(600, '')),
      );

    it("never take a rule's holder from another rule's index, which may select more", async () => {
      const [claim] = await orphans(['unlabelled']);
      lag(({ query }) => query.labelSelector !== undefined);
      const everyClaim = {
        ...{ name: 'all', type: 'claim', mode: 'dry-run', confirmAfter: '0s' },
        holder: { group: 'quota.miloapis.com', kind: 'ResourceClaim' },
        owner: { ...PROXY_KIND, name: { cel: 'self.spec.resourceRef.name' } },
        lookup: { fields: { name: 'spec.resourceRef.name' } },
      };
      const product = reclaimer(proxy, ['milo-quota', everyClaim]);
      onTestFinished(() => product.runtime.close());
      await Promise.all(numbered('none', 20).map((name) => product.event(deletion(name))));

      const { resourceVersion } = (await cluster.patch(claim, { metadata: { labels: null } })).metadata;
      await eventually(() => proxy.requests.some(({ query }) => Number(query.resourceVersion) >= +resourceVersion!));
      await product.event(deletion('unlabelled'));

      expect(await cluster.exists(claim)).toBe(true);
    });

    it('take no ledger from the index while a finalizer waits for its entries', async () => {
      const ledger = await cluster.create(roster(namespace, 'members', ['gone']));
      lag(({ path }) => path.endsWith('/rosters'));
      const lookup = { fields: { name: 'spec.member' } };
      const product = reclaimer(proxy, [{ ...finalizedPods.ledger, lookup }, finalizedPods.finalizer]);
      onTestFinished(() => product.runtime.close());
      const deleted = (...names: string[]) => {
        const hints = names.map((name) => hint(name, { group: '', kind: 'Pod' }));
        return handleEvent(product.invocation, scopesOf(...hints));
      };
      await deleted(...numbered('none', 20));

      const leaving = await cluster.create(finalizedPods.pod(namespace, 'leaving'));
      await cluster.patch(ledger, { status: { members: ['gone', 'leaving'] } }, 'status');
      await cluster.delete(leaving);
      await deleted('gone', 'leaving');

      expect([await cluster.exists(leaving), (await cluster.get(ledger))!.status.members]).toEqual([false, []]);
    });

    it('search if the index was dropped while it listed', async () => {
      const [claim] = await orphans(['a', ...numbered('z', 500)]);
      const product = reclaimer(proxy, ['milo-quota']);
      onTestFinished(() => product.runtime.close());
      proxy.intercept(
        ({ query }) => query.continue !== undefined,
        () => product.runtime.indexes.close(),
        { times: 1 },
      );
      const hints = ['a', ...numbered('none', 20)].map((name) => hint(name));
      await handleEvent(product.invocation, scopesOf(...hints));
      expect(await cluster.exists(claim)).toBe(false);
    });

    it('search as before if the claims may not be watched', async () => {
      proxy.intercept(
        ({ query }) => query.watch === 'true',
        (_request, { reply }) => reply(403, {}),
      );
      const product = await warm();
      await orphans(['a']);
      expect((await product.event(deletion('a'))).counts).toEqual({ checked: 1, released: 1 });
    });
  });

  it("don't wait for a run of another rule", async () => {
    await orphans(['a']);
    await cluster.create(bundleState(namespace, 'app', [pod(namespace, 'gone')]));
    const ownerKinds = ['HTTPProxy.networking.datumapis.com'];
    const product = reclaimer(proxy, [{ preset: 'milo-quota', ownerKinds }, 'resource-bundle-state']);
    const held = gate(({ method }) => method === 'DELETE');
    const stuck = product.event(deletion('a'));
    await held.reached;

    const report = await product.event(gkeLogEntry({ resource: 'pods', namespace, name: 'gone' }));

    expect(report.counts).toEqual({ checked: 1, released: 1 });
    held.open();
    expect((await stuck).counts).toEqual({ checked: 1, released: 1 });
  });

  it('write a total once, and nudge each member once, although the controller reverts it', async () => {
    const children = Object.fromEntries(numbered('child', 9).map((name) => [name, { parent: 'root', uses: 1 }]));
    const tree = await plant(cluster, { root: { uses: 1, reports: 50 }, ...children });
    const controller = await startStubbornHnc(cluster, tree.budget('root'), { configmaps: '50' });
    onTestFinished(controller.stop);
    proxy.intercept(
      ({ method, path }) => method === 'GET' && path.endsWith('/budget'),
      () => controller.setUsed({ configmaps: '50' }),
    );
    const product = reclaimer(proxy, [tree.rule()]);
    const move = await tree.move('child-0', 'root');

    const reports = await Promise.all(Array.from({ length: 16 }, () => product.event(move)));

    expect(product.journal()).toHaveLength(1);
    const nudges = proxy.requests.filter(({ method, path }) => method === 'PATCH' && path.includes('/resourcequotas/'));
    expect(nudges).toHaveLength(10);
    expect(reports.map(({ findings: [{ outcome, resting }] }) => [outcome, resting])).toEqual([
      ['waiting', undefined],
      ...Array(15).fill(['waiting', true]),
    ]);
  });
});
