import { beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { Watcher } from '../../../shared/controller/watch.js';
import {
  claimFor,
  configMap,
  eventually,
  hierarchy,
  httpProxy,
  orphan,
  type ProxiedRequest,
  spawnReclaim,
  startProxy,
  startStubbornHnc,
  writeTemp,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster, usePubSub } from '../../sandbox/suite.js';
import { deployment, gone, logged, PROXY_KIND, serve, tunnel } from '../queue/events.support.js';
import { isWrite, MINUTE, reclaimer } from '../harness.js';
import { plant } from '../rules/hnc-trees.js';

const isWatch = ({ query }: ProxiedRequest) => query.watch === 'true';
const PROXIES_ONLY = { preset: 'milo-quota', ownerKinds: ['HTTPProxy.networking.datumapis.com'] };

describeWith(['cluster'], 'the watch', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;

  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  /** Reconciles in place, in this process, and returns once a stream is open. */
  async function startWatch(watch: object = {}, rule: object = PROXIES_ONLY) {
    const { runtime, advance } = reclaimer(proxy, [rule], { watch });
    const [stop, logs] = [new AbortController(), [] as Record<string, any>[]];
    const log = (severity: string, message: string, fields: object) => void logs.push({ severity, message, ...fields });
    const done = new Watcher({ runtime, log, signal: stop.signal, enforce: true }, { namespace }).run();
    const end = () => (stop.abort(), done);
    onTestFinished(async () => void (await end()));
    await logged({ logs }, 'watch');
    return { logs, end, advance, triggers: () => logs.flatMap(({ trigger }) => trigger ?? []) };
  }

  it('reads only metadata, lists no owners, and ignores all but deletions', async () => {
    const [a, b] = [await tunnel(cluster, namespace, 'a'), await tunnel(cluster, namespace, 'b')];
    const watch = await startWatch();
    const opening = proxy.requests.filter(({ path }) => path.endsWith('/httpproxies'));

    await cluster.patch(b.owner, { metadata: { labels: { changed: 'yes' } } });
    await cluster.delete(a.owner);

    await logged(watch, 'run');
    expect(await watch.end()).toMatchObject({ ok: true, streams: 1, published: 1 });
    expect([await cluster.exists(a.claim), await cluster.exists(b.claim)]).toEqual([false, true]);
    expect(opening.map(({ query }) => query.limit ?? 'watch')).toEqual(['1', 'watch']);
    for (const { headers } of opening) expect(headers.accept).toContain('as=PartialObjectMetadata');
  });

  it('hears an owner go with its last finalizer', async () => {
    const { owner, claim } = await tunnel(cluster, namespace, 'a', { metadata: { finalizers: ['example.com/hold'] } });
    await startWatch();
    await cluster.delete(owner);
    await cluster.patch(owner, { metadata: { finalizers: null } });
    await gone(cluster, claim);
  });

  it.each([
    ['dropped', '45s', () => proxy.dropConnections()],
    ['silent', '3s', () => proxy.silenceWatches()],
  ])('resumes after a %s connection, and needs no sweep', async (_name, idleTimeout, breakIt) => {
    const { owner, claim } = await tunnel(cluster, namespace, 'a');
    const watch = await startWatch({ idleTimeout });
    const isDown = () => watch.logs.some(({ severity }) => severity === 'WARNING');
    let deletion: Promise<void> | undefined;
    const reopened = proxy.intercept(
      (request) => isWatch(request) && isDown(),
      () => (deletion ??= cluster.delete(owner)),
    );

    // Again and again, since the server ends each stream by itself and one may not be open just now.
    await eventually(() => isDown() || (breakIt(), false));

    await logged(watch, 'run');
    expect(reopened.hits).toBeGreaterThan(0);
    expect(await cluster.exists(claim)).toBe(false);
    expect(watch.triggers()).toEqual(['event']);
  });

  const expired = { kind: 'Status', apiVersion: 'v1', status: 'Failure', reason: 'Expired', code: 410 };
  it.each([
    ['a status', 410, expired],
    ['an event', 200, `${JSON.stringify({ type: 'ERROR', object: expired })}\n`],
  ])('sweeps after a 410 that comes as %s, and watches on', async (_name, status, body) => {
    const [missed, later] = [await tunnel(cluster, namespace, 'a'), await tunnel(cluster, namespace, 'b')];
    const watch = await startWatch();
    proxy.intercept(
      isWatch,
      async (_request, { reply }) => {
        await cluster.delete(missed.owner);
        reply(status, body);
      },
      { times: 1 },
    );

    proxy.dropConnections();

    await gone(cluster, missed.claim);
    await eventually(() => watch.triggers().includes('sweep'));
    await cluster.delete(later.owner);
    await gone(cluster, later.claim);
  });

  it('waits as long as a 429 asks', async () => {
    const { runtime } = reclaimer(proxy, [PROXIES_ONLY]);
    const [stop, waits] = [new AbortController(), [] as number[]];
    runtime.clock.sleep = async (ms, signal) => {
      waits.push(ms);
      await eventually(() => signal!.aborted, { timeout: 60_000 });
    };
    proxy.intercept(isWatch, (_request, { reply }) => reply(429, '', { 'retry-after': '7' }));
    const done = new Watcher({ runtime, log: () => undefined, signal: stop.signal, enforce: false }, {}).run();

    await eventually(() => waits.length === 2).finally(() => stop.abort());

    expect(Math.floor(Math.min(...waits) / 1000)).toBe(7);
    expect((await done).errors).toMatchObject([{ message: expect.stringContaining('429') }]);
  });

  it('finds an owner kind that appears later, and what was deleted before it did', async () => {
    await tunnel(cluster, namespace, 'a');
    const watch = await startWatch({ rediscover: '200ms' }, { preset: 'milo-quota' });
    const early = await cluster.create(claimFor(configMap(namespace, 'early', { metadata: { uid: 'gone' } })));
    await gone(cluster, early);

    const owner = await cluster.create(configMap(namespace, 'late'));
    const claim = await cluster.create(claimFor(owner));
    await cluster.delete(owner);

    await gone(cluster, claim);
    await eventually(() => watch.triggers().includes('event'));
  });

  it('says so when there is nothing to watch', async () => {
    const { logs } = await startWatch({}, { preset: 'milo-quota', ownerKinds: ['Gadget.absent.example.com'] });
    expect(logs).toMatchObject([{ severity: 'NOTICE', message: expect.stringContaining('nothing to watch') }]);
  });

  it('opens no more streams than its cap, and says so', async () => {
    const watch = await startWatch(
      { maxStreams: 1 },
      { preset: 'milo-quota', ownerKinds: ['ConfigMap', 'Secret', 'Pod'] },
    );
    await logged(watch, 'error');
    expect(await watch.end()).toMatchObject({
      ok: false,
      streams: 1,
      errors: [{ message: expect.stringContaining('2 more streams') }],
    });
    expect(new Set(proxy.requests.filter(isWatch).map(({ path }) => path)).size).toBe(1);
  });

  it('passes on the next event while one is still being worked on, and ends only when both are done', async () => {
    const [slow, next] = [await tunnel(cluster, namespace, 'a'), await tunnel(cluster, namespace, 'b')];
    const watch = await startWatch({ idleTimeout: '3s' });
    let resume = () => {};
    const held = proxy.intercept(
      ({ method }) => method === 'DELETE',
      () => new Promise<void>((resolve) => (resume = resolve)),
      { times: 1 },
    );
    await cluster.delete(slow.owner);
    await eventually(() => held.hits > 0);

    await cluster.delete(next.owner);
    // The server ends each stream after two seconds, and the next opens only once all before it has been taken.
    const opened = proxy.requests.filter(isWatch).length;
    await eventually(() => proxy.requests.filter(isWatch).length >= opened + 2);
    const ended = watch.end();
    resume();

    expect(await ended).toMatchObject({ published: 2 });
    expect(await cluster.exists(slow.claim)).toBe(false);
  });

  describe('rechecks', () => {
    const YOUNG = { ...PROXIES_ONLY, grace: { byUid: '1h' } };

    it('a record that was too young, until it is due', async () => {
      const { owner, claim } = await tunnel(cluster, namespace, 'a');
      const watch = await startWatch({}, { ...PROXIES_ONLY, grace: { byUid: '5s' } });
      await cluster.delete(owner);

      await gone(cluster, claim);
      await eventually(() => expect(watch.logs.at(-1)).toMatchObject({ trigger: 'recheck', counts: { released: 1 } }));
    });

    it('an event that met a transient fault', async () => {
      const { owner, claim } = await tunnel(cluster, namespace, 'a');
      const watch = await startWatch();
      proxy.intercept(
        ({ path }) => path.endsWith('/resourceclaims') && watch.triggers().length === 0,
        (_request, { reply }) => reply(503),
      );
      await cluster.delete(owner);

      await gone(cluster, claim);
      await logged(watch, 'run', 2);
      expect(watch.triggers()).toEqual(['event', 'recheck']);
      expect(await watch.end()).toMatchObject({ ok: true });
    });

    it('for 15 minutes, and then says that the record is left to a sweep', async () => {
      const { owner, claim } = await tunnel(cluster, namespace, 'a');
      const watch = await startWatch({}, YOUNG);
      await cluster.delete(owner);
      await logged(watch, 'run');

      watch.advance(15 * MINUTE);

      await eventually(() => watch.logs.some(({ message }) => message.includes('left to a sweep')));
      expect(watch.triggers()).toEqual(['event', 'recheck']);
      expect(await cluster.exists(claim)).toBe(true);
    });

    it("a total until HNC's ladder is climbed", async () => {
      const tree = await plant(cluster, { root: { uses: 1, reports: 3 }, a: { parent: 'root', uses: 2 } });
      onTestFinished((await startStubbornHnc(cluster, tree.budget('root'), { configmaps: '3' })).stop);
      namespace = tree.ns('root');
      const watch = await startWatch({}, tree.rule({ retryAfter: '3s', confirmAfter: '100ms' }));
      await logged(watch, 'watch', 3);

      await tree.move('a');

      const outcomes = () => watch.logs.flatMap(({ outcome }) => outcome ?? []);
      await eventually(() => outcomes().includes('contested'), { timeout: 60_000 });
      expect(outcomes()[0]).toBe('waiting');
      expect(watch.triggers().at(-1)).toBe('recheck');
    });
  });

  describe('as a command', () => {
    it('with --sweep-every, sweeps once its streams are open and then at that interval', async () => {
      const old = await orphan(cluster, namespace, 'a');
      const flags = ['-n', namespace, '--preset', 'milo-quota', '--apply', '--sweep-every', '1s'];
      const child = spawnReclaim(['watch', '--kubeconfig', proxy.kubeconfig, ...flags]);
      onTestFinished(child.stop);
      await gone(cluster, old);
      await child.until(() => child.stderr.includes('1 released'));

      // Its owner never existed, so no event tells of it.
      const unheard = await cluster.create(claimFor(httpProxy(namespace, 'b', { metadata: { uid: 'gone' } })));

      await gone(cluster, unheard);
      child.kill('SIGTERM');
      const { stderr } = await child.done;
      expect(stderr).toMatch(/watching HTTPProxy[^]*sweep: 1 checked, 1 released/);
      expect(stderr).not.toContain('may have been missed');
    });

    it.each(['0s', '15', 'soon', '30d'])('refuses --sweep-every %s', async (interval) => {
      const { code, stderr } = await spawnReclaim([
        'watch',
        '--kubeconfig',
        proxy.kubeconfig,
        '--sweep-every',
        interval,
      ]).done;
      expect([code, stderr]).toEqual([2, expect.stringContaining('from 1s to 7d')]);
    });

    it.each([
      [[], 'planned'],
      [['--apply'], 'released'],
    ])('with %j prints what it has %s, and ends cleanly', async (flags, outcome) => {
      const { owner } = await tunnel(cluster, namespace, 'a');
      const child = spawnReclaim(['watch', '--kubeconfig', proxy.kubeconfig, '-n', namespace, ...flags]);
      onTestFinished(child.stop);
      await child.until(() => child.stderr.includes('watching HTTPProxy'));

      await cluster.delete(owner);

      await child.until(() => child.stdout.includes('\n'));
      child.kill('SIGINT');
      const { code, stdout, stderr } = await child.done;
      expect(stdout).toMatch(new RegExp(`^\\S+ \\[lab] ${outcome} ResourceClaim ${namespace}/httpproxy-a: .*\n$`));
      expect(proxy.requests.some(isWrite)).toBe(outcome === 'released');
      expect(stderr.includes('dry run')).toBe(outcome === 'planned');
      expect(code).toBe(0);
    });
  });

  describeWith(['pubsub'], 'with Pub/Sub', () => {
    const pubsub = usePubSub();

    it('publishes deletions and moves from the function, and reconcile releases the claim', async () => {
      const { owner, claim } = await tunnel(cluster, namespace, 'a');
      const tree = await cluster.create(hierarchy(namespace, 'before'));
      const { options, push, pull } = await deployment(pubsub, proxy, { rules: [PROXIES_ONLY, 'hnc-quota'] });
      const [watch, reconcile] = await Promise.all([serve('watch', options), serve('reconcile', options)]);
      await push(reconcile, 'events');
      const call = watch.post({ cluster: 'lab' }).catch(() => undefined);
      await logged(watch, 'watch', 4);

      await cluster.delete(owner);
      await gone(cluster, claim);
      await cluster.patch(tree, { spec: { parent: 'after' } });

      await logged(reconcile, 'run', 2);
      expect((await pull('events')).map(({ scopes }) => scopes[0].hints)).toEqual([
        [{ transition: 'deleted', ...PROXY_KIND, namespace, name: 'a' }],
        [
          {
            transition: 'written',
            group: 'hnc.x-k8s.io',
            kind: 'HierarchyConfiguration',
            namespace,
            name: 'hierarchy',
          },
        ],
      ]);
      expect(await watch.post({ seconds: 0.5 })).toMatchObject({ status: 200, body: { ok: true, published: 0 } });
      expect((await watch.post({ cluster: 'other' })).status).toBe(400);
      expect((await watch.post({ seconds: '5' })).status).toBe(400);
      await watch.stop();
      await call;
    });

    it('publishes an event again that Pub/Sub refused', async () => {
      const { owner } = await tunnel(cluster, namespace, 'a');
      const { options, pull, topics } = await deployment(pubsub, proxy, { rules: [PROXIES_ONLY], missing: ['events'] });
      const child = spawnReclaim(['watch', '--config', writeTemp('reclaim.json', options.config)], options);
      onTestFinished(child.stop);
      await child.until(() => child.stderr.includes('watching HTTPProxy'));
      await cluster.delete(owner);
      await child.until(() => child.stderr.includes('cannot publish'));

      await pubsub.topic(topics.events);

      await eventually(async () => (await pull('events')).length === 1, { timeout: 60_000 });
      child.kill('SIGTERM');
      expect([(await child.done).code, await pull('shards')]).toEqual([0, []]);
    });

    it('publishes from the command, asks for shards after a 410, and writes nothing itself', async () => {
      const { owner } = await tunnel(cluster, namespace, 'a');
      const { options, pull } = await deployment(pubsub, proxy, { rules: [PROXIES_ONLY] });
      proxy.intercept(isWatch, (_request, { reply }) => reply(410, expired), { times: 1 });
      const child = spawnReclaim(['watch', '--config', writeTemp('reclaim.json', options.config)], options);
      onTestFinished(child.stop);
      await child.until(() => child.stderr.includes('published 1 shard'));

      await cluster.delete(owner);

      await eventually(async () => (await pull('events')).length === 1);
      expect(await pull('shards')).toMatchObject([{ cluster: 'lab', rule: 'milo-quota', apply: true }]);
      child.kill('SIGTERM');
      expect((await child.done).code).toBe(0);
      expect(proxy.requests.filter(isWrite)).toEqual([]);
    });
  });

  it('survives a restart of the API server', async () => {
    const { owner, claim } = await tunnel(cluster, namespace, 'a');
    const watch = await startWatch({ rediscover: '1s' });

    await cluster.restart();
    await eventually(() => cluster.exists(owner));
    await cluster.delete(owner);

    await gone(cluster, claim);
    expect(watch.logs).toContainEqual(expect.objectContaining({ event: 'watch', severity: 'WARNING' }));
  });
});
