import { beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { Watcher } from '../../../shared/controller/watch.js';
import { handleMessage } from '../../../shared/queue/message.js';
import { openEnvelope } from '../../../shared/events/envelope.js';
import {
  eventually,
  gkeLogEntry,
  type Handler,
  type ProxiedRequest,
  pushEnvelope,
  startProxy,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { outcomes, reclaimer } from '../harness.js';
import { deadClaim } from '../scenes.js';
import { finalizedPods, numbered, roster } from '../user-rules.js';
import { gone, logged, tunnel } from './events.support.js';

const PROXIES_ONLY = { preset: 'milo-quota', ownerKinds: ['HTTPProxy.networking.datumapis.com'] };

describeWith(['cluster'], 'work that meets a fault', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  const isOwnerRead = ({ path }: ProxiedRequest) => path.includes('/httpproxies/');
  const isClaimList = ({ path, query }: ProxiedRequest) => path.endsWith('/resourceclaims') && !query.watch;
  const refuse = (match: (request: ProxiedRequest) => boolean, code: number, body: unknown = {}) =>
    proxy.intercept(match, (_request, { reply }) => reply(code, body));

  /** An instance whose queue is a list. */
  function instance(rules: (string | object)[] = ['milo-quota'], overrides?: object) {
    const { runtime } = reclaimer(proxy, rules, overrides);
    onTestFinished(() => runtime.close());
    const [added, stop] = [[] as any[], new AbortController()];
    const queue = { add: async (message: object) => void added.push(message) };
    const invocation = { runtime, queue, log: () => undefined, signal: stop.signal, enforce: true };
    const event = (name: string, where = namespace) =>
      handleMessage(
        invocation,
        openEnvelope(Buffer.from(JSON.stringify(pushEnvelope(gkeLogEntry({ namespace: where, name }))))),
      );
    return {
      event,
      stop,
      rechecked: () => added.flatMap(({ scopes }) => scopes[0].hints.map(({ name }: any) => name)),
    };
  }

  describe('an event that ends without a verdict is handed to recheck', () => {
    it.each([
      ["401 on the owner's read", isOwnerRead, 401],
      ["a bare 404 on the owner's read", isOwnerRead, 404],
      ['401 on the search for claims', isClaimList, 401],
      ['a bare 404 on the search for claims', isClaimList, 404],
      ['401 on the delete', ({ method }: ProxiedRequest) => method === 'DELETE', 401],
    ])('after %s', async (_what, match, code) => {
      await cluster.create(deadClaim(namespace, 'a'));
      refuse(match, code, '404 page not found');
      const product = instance();
      expect((await product.event('a')).status).toBe(200);
      expect(product.rechecked()).toEqual(['a']);
    });
  });

  it("so is one whose kind a rule names, and a starting server doesn't serve yet", async () => {
    proxy.intercept(
      ({ path }) => path === '/apis',
      async (_request, { forward, reply }) => {
        const { body } = await forward();
        reply(200, { ...body, groups: body.groups.filter(({ name }: any) => name !== 'networking.datumapis.com') });
      },
    );
    const product = instance([PROXIES_ONLY]);
    await product.event('a');
    expect(product.rechecked()).toEqual(['a']);
  });

  it.each([
    ['owners', (where: string) => `/namespaces/${where}/httpproxies`, 500],
    ['Namespace', (where: string) => `/api/v1/namespaces/${where}`, 403],
  ])("a fault on one namespace's %s leaves the other namespaces alone", async (_what, pathIn, code) => {
    const [here, there] = [await cluster.namespace('pair'), await cluster.namespace('pair')];
    await cluster.createAll([here, there].flatMap((where) => numbered('p', 5).map((name) => deadClaim(where, name))));
    refuse(({ path }) => path === '/api/v1/namespaces', 403);
    refuse(({ path }) => path.endsWith(pathIn(here)), code);
    const report = await reclaimer(proxy, [{ preset: 'milo-quota', namespaces: { include: [here, there] } }]).sweep();
    expect(report.counts).toEqual({ checked: 10, unknown: 5, released: 5 });
  });

  it("one holder that makes lists fail keeps no other event's claim, and is rechecked", async () => {
    const names = numbered('p', 40);
    const claims = await cluster.createAll(names.map((name) => deadClaim(namespace, name)));
    refuse((request) => isClaimList(request) && !/name=p-(?!7$)/.test(request.query.fieldSelector ?? ''), 500);
    const product = instance();
    await Promise.all(names.map((name) => product.event(name)));
    expect(product.rechecked()).toContain('p-7');
    expect((await Promise.all(claims.map((claim) => cluster.exists(claim)))).filter(Boolean)).toHaveLength(1);
  });

  it("one owner that may not be read leaves the others' verdicts alone", async () => {
    await cluster.createAll(numbered('p', 6).map((name) => deadClaim(namespace, name)));
    refuse(({ path }) => path.endsWith('/httpproxies/p-0'), 403);
    const report = await reclaimer(proxy, ['milo-quota']).sweep({ namespace });
    expect(report.counts).toEqual({ checked: 6, unknown: 1, released: 5 });
    expect(outcomes(report)['httpproxy-p-0']).toBe('unknown');
  });

  it('a delete that hangs keeps no other event waiting, and no stopped run for long', async () => {
    const other = await cluster.namespace();
    const [, claim] = await cluster.createAll([deadClaim(namespace, 'a'), deadClaim(other, 'b')]);
    const hanging = proxy.intercept(
      ({ method, path }) => method === 'DELETE' && path.includes(namespace),
      (_request, { hang }) => hang(),
    );
    // Longer than the test may take, so only the grace after a stop can end the write.
    const product = instance(['milo-quota'], { requestTimeout: '30m' });
    const stuck = product.event('a');
    await eventually(() => hanging.hits);

    await product.event('b', other);
    expect(await cluster.exists(claim)).toBe(false);

    product.stop.abort(new Error('SIGTERM'));
    const { findings } = (await stuck).report;
    expect(findings).toMatchObject([
      { outcome: 'failed', reason: expect.stringContaining('may or may not have happened') },
    ]);
  });

  it("an entry's write that is turned away at first is reported as what became of it", async () => {
    const pod = await cluster.create(finalizedPods.pod(namespace, 'a'));
    const holder = await cluster.create(roster(namespace, 'team', ['a']));
    await cluster.delete(pod);
    const turnAway: Handler = async (_request, { reply }) => {
      if (refusals.hits === 4) await cluster.patch(pod, { metadata: { finalizers: null } });
      reply(429, {});
    };
    const refusals = proxy.intercept(({ method, path }) => method === 'PATCH' && path.includes('/rosters/'), turnAway, {
      times: 4,
    });
    const report = await reclaimer(proxy, [finalizedPods.ledger, finalizedPods.finalizer]).sweep({ namespace });
    const { members } = (await cluster.get(holder))!.status;
    expect([outcomes(report).team, members]).toEqual(['failed', ['a']]);
  });

  it('one that is turned away three times is reported once, as released, and then the finalizer goes', async () => {
    const pod = await cluster.create(finalizedPods.pod(namespace, 'a'));
    await cluster.create(roster(namespace, 'team', ['a']));
    await cluster.delete(pod);
    const refusals = proxy.intercept(
      ({ method, path }) => method === 'PATCH' && path.includes('/rosters/'),
      (_request, { reply }) => reply(429, {}),
      { times: 3 },
    );
    const report = await reclaimer(proxy, [finalizedPods.ledger, finalizedPods.finalizer]).sweep({ namespace });
    expect([refusals.hits, report.counts, await cluster.exists(pod)]).toEqual([3, { checked: 2, released: 2 }, false]);
  });

  describe('under watch', () => {
    function startWatch(rules: object[], overrides: object, sweepEveryMs?: number) {
      const { runtime } = reclaimer(proxy, rules, overrides);
      const [stop, logs] = [new AbortController(), [] as Record<string, any>[]];
      const log = (_severity: string, message: string, fields: object) => void logs.push({ message, ...fields });
      const done = new Watcher({ runtime, log, signal: stop.signal, enforce: true }, { namespace }).run(sweepEveryMs);
      onTestFinished(async () => {
        stop.abort();
        await runtime.close();
        await done;
      });
      return { logs };
    }

    it("a silent cluster doesn't put off another's first sweep", async () => {
      const claim = await cluster.create(deadClaim(namespace, 'a'));
      proxy.intercept(
        () => true,
        (_request, { hang }) => hang(),
      );
      const clusters = [proxy.config({ name: 'silent' }), cluster.config()];
      startWatch([PROXIES_ONLY], { clusters, requestTimeout: '30m' }, 3_600_000);
      await gone(cluster, claim);
      proxy.reset();
      proxy.dropConnections();
    });

    it('a resourceVersion that went back is a gap, and leads to a sweep', async () => {
      const { owner, claim } = await tunnel(cluster, namespace, 'a');
      // The first list is from before the restore, so its version is one that the server has yet to reach.
      proxy.intercept(
        ({ path, query }) => path.endsWith('/httpproxies') && !query.watch,
        async (_request, { forward, reply }) => {
          const { status, body } = await forward();
          reply(status, { ...body, metadata: { resourceVersion: '999999999' } });
        },
        { times: 1 },
      );
      const watch = startWatch([PROXIES_ONLY], {});
      await logged(watch, 'watch');
      await cluster.delete(owner);
      proxy.dropConnections();
      await gone(cluster, claim);
      expect(watch.logs.map(({ message }) => message)).toContain('changes in lab may have been missed, so it is swept');
    });
  });
});
