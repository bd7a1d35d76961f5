import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, describe, expect, it } from 'vitest';
import {
  claimFor,
  eventually,
  type Handler,
  httpProxy,
  type KubeObject,
  type Match,
  startProxy,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { MINUTE, outcomes, reclaimer } from '../harness.js';
import { claims, deadClaim, entries, finalizers, reads, type Scene, status, writes } from '../scenes.js';
import { eventFor, lease, leases, mapped, numbered, referenceTo, roster } from '../user-rules.js';

/** Longer than the second within which a run must notice, with room for a busy machine. */
const LONG_ENOUGH_MS = 3000;

describeWith(['cluster'], 'an owner that returns', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  const comeBack = () => cluster.create(httpProxy(namespace, 'dead'));
  const product = (rule: object, overrides?: object) =>
    reclaimer(proxy, [{ ...rule, confirmAfter: '0s', namespaces: { include: [namespace] } }], overrides);

  /** Holds every write to the holders until `meddle` has run, once, from the first of them. */
  function beforeWrites({ holders }: Scene, meddle: () => Promise<unknown>) {
    let done: Promise<unknown> | undefined;
    return proxy.intercept(writes(holders.plural), () => (done ??= meddle()));
  }

  /** That many holders, each with one record of `dead`. */
  async function crowd(scene: Scene, count: number): Promise<void> {
    const names = numbered('holder', count);
    if (scene === entries) {
      await cluster.createAll(names.map((name) => roster(namespace, name, ['dead'])));
      return;
    }
    const metadata = scene === finalizers ? { finalizers: ['example.com/cleanup'] } : {};
    const { kind } = scene.holders;
    const holders = await cluster.createAll(
      names.map((name) => ({ ...lease(namespace, name, 'dead', metadata), kind })),
    );
    if (scene === finalizers) await Promise.all(holders.map((holder) => cluster.delete(holder)));
  }

  describe('rule 3: the proof stays fresh while a long run writes', () => {
    const watchesOwners: Match = (request) => reads('httpproxies')(request) && 'watch' in request.query;
    const slowReturn = () => comeBack().then(() => sleep(LONG_ENOUGH_MS));
    const concurrency = 2;
    /** Writes that were in flight, or queued behind those, when the owner returned. */
    const BEYOND_RECALL = 5 * concurrency;

    async function expectSpared(scene: Scene, count: number) {
      const accepted = proxy.requests.filter((it) => writes(scene.holders.plural)(it) && it.method !== 'POST');
      expect(accepted.length).toBeLessThanOrEqual(BEYOND_RECALL);
      const standing = await scene.standing(cluster, namespace);
      expect(standing).toHaveLength(scene === leases ? count : count - accepted.length);
    }

    it.each(mapped)('the remaining records of a rule of type $type are spared', async (scene) => {
      await crowd(scene, 60);
      beforeWrites(scene, slowReturn);
      const report = await product(scene.rule, { concurrency }).sweep();
      await expectSpared(scene, 60);
      expect(report).toMatchObject({ ok: true, counts: { checked: 60 } });
    });

    it("its record is spared although another owner's read took long", async () => {
      const ledger = await cluster.create(roster(namespace, 'team', ['dead', 'slow']));
      proxy.intercept(
        ({ path }) => path.endsWith('/httpproxies/slow'),
        () => sleep(300).then(slowReturn),
        { times: 1 },
      );
      await product(entries.rule).sweep();
      expect((await cluster.get(ledger))!.status.members).toEqual(['dead']);
    });

    it('and so they are in the run of an event', async () => {
      await crowd(entries, 60);
      beforeWrites(entries, slowReturn);
      await product(entries.rule, { concurrency }).event(eventFor(entries, namespace));
      await expectSpared(entries, 60);
    });

    it('and although the local clock is set back meanwhile', async () => {
      await crowd(entries, 60);
      const running = product(entries.rule, { concurrency });
      beforeWrites(entries, () => slowReturn().then(() => running.skew(-10 * MINUTE)));
      await running.sweep();
      await expectSpared(entries, 60);
    });

    it('a write that the server has turned away is not sent again', async () => {
      await crowd(entries, 1);
      const running = product(entries.rule);
      const busy: Handler = async (_request, { reply }) => {
        await comeBack();
        running.advance(LONG_ENOUGH_MS);
        reply(429, status(429, 'TooManyRequests'));
      };
      proxy.intercept(writes('rosters'), busy, { times: 1 });
      expect((await running.sweep()).counts).toEqual({ checked: 1, live: 1 });
      expect(proxy.requests.filter(writes('rosters'))).toHaveLength(1);
    });

    describe('among so many holders that the owners are watched', () => {
      const HOLDERS = 200;
      /** By this write the watch is open, and has taken over from the reads. */
      const LATER = 20;
      const expired = JSON.stringify({ type: 'ERROR', object: status(410, 'Expired') });
      const sweep = () => product(entries.rule, { concurrency }).sweep({}, { force: true });
      beforeEach(() => crowd(entries, HOLDERS));

      function inMidRun(meddle: () => Promise<unknown>) {
        let [count, wait] = [0, undefined as Promise<unknown> | undefined];
        proxy.intercept(writes('rosters'), () => {
          if (++count === 1) wait = sleep(1000);
          if (count === LATER) wait = meddle();
          return wait;
        });
      }

      it.each<[string, Handler]>([
        ['works', () => undefined],
        ['is forbidden', (_request, { reply }) => reply(403, status(403, 'Forbidden'))],
        ['is never answered', (_request, { hang }) => hang()],
        ['ends at once', (_request, { reply }) => reply(200, '')],
        ['has expired', (_request, { reply }) => reply(200, `${expired}\n`)],
      ])('one is noticed when a watch %s', async (_name, fault) => {
        const watches = proxy.intercept(watchesOwners, fault);
        inMidRun(slowReturn);
        const { counts } = await sweep();
        expect(watches.hits).toBeGreaterThan(0);
        expect(counts.released).toBeLessThanOrEqual(LATER + BEYOND_RECALL);
        expect(await entries.standing(cluster, namespace)).toHaveLength(HOLDERS - counts.released!);
      });

      it('one is noticed that returned between the list and the watch', async () => {
        // With one owner there would be no list.
        await cluster.createAll(numbered('other', 4).map((name) => roster(namespace, name, [name])));
        const readsPauses: Match = ({ path }) => path === '/api/v1/namespaces';
        proxy.intercept(readsPauses, comeBack, { times: 1 });
        beforeWrites(entries, () => sleep(LONG_ENOUGH_MS));
        const { counts } = await sweep();
        expect(proxy.requests.filter(watchesOwners)).not.toEqual([]);
        expect(counts.released).toBeLessThanOrEqual(4 + BEYOND_RECALL);
        const asked = proxy.requests.filter(reads('httpproxies')).map(({ query }) => query.limit);
        expect(asked, 'the watch needs no version of its own').not.toContain('1');
      });

      it('the watch is one of the requests that concurrency allows, and only while it is open', async () => {
        const warm = product(entries.rule, { concurrency });
        const { connection } = warm.runtime.fleet.rootOf('lab')!;
        let spare: unknown = 'the watch was never opened';
        proxy.intercept(watchesOwners, () => void (spare = connection.reserve(1)), { times: 1 });
        expect((await warm.sweep({}, { force: true })).counts.released).toBe(HOLDERS);
        expect(spare).toBeUndefined();
        await eventually(async () => connection.reserve(1) !== undefined);
      });

      it('one is noticed when a watch falls silent', async () => {
        inMidRun(() => {
          proxy.intercept(watchesOwners, (_request, { hang }) => hang());
          proxy.silenceWatches();
          return slowReturn();
        });
        expect((await sweep()).counts.released).toBeLessThanOrEqual(LATER + BEYOND_RECALL);
      });

      it('one is noticed when the process was suspended, and its watch has yet to time out', async () => {
        const running = product(entries.rule, { concurrency });
        inMidRun(async () => {
          proxy.intercept(watchesOwners, (_request, { hang }) => hang());
          proxy.silenceWatches();
          await comeBack();
          running.advance(LONG_ENOUGH_MS);
        });
        const { counts } = await running.sweep({}, { force: true });
        expect(counts.released).toBeLessThanOrEqual(LATER + BEYOND_RECALL);
      });

      it('the writes stop when the owners can be neither watched nor read again', async () => {
        inMidRun(async () => {
          proxy.intercept(reads('httpproxies'), (_request, { reply }) => reply(403));
          await sleep(LONG_ENOUGH_MS);
        });
        const { ok, counts } = await sweep();
        expect(ok).toBe(false);
        expect(counts.released).toBeLessThanOrEqual(LATER + BEYOND_RECALL);
      });
    });

    it('an owner of 2,400 due claims loses none', async () => {
      await crowd(leases, 2400);
      beforeWrites(leases, comeBack);
      const report = await product(leases.rule).sweep({}, { force: true });
      expect(await leases.standing(cluster, namespace)).toHaveLength(2400);
      expect(report.ok).toBe(true);
      expect(report.counts).not.toHaveProperty('released');
    });
  });

  describe('rule 10: each claim is put back', () => {
    const dead = () => httpProxy(namespace, 'dead');
    const three = numbered('due', 3);
    const allRestored = Object.fromEntries(three.map((name) => [name, 'restored']));
    const rule = { ...leases.rule, grace: { byUid: '0s' } };
    const dueLeases = () => cluster.createAll(three.map((name) => lease(namespace, name, 'dead', referenceTo(dead()))));

    it.each([
      ['a sweep', () => product(rule).sweep()],
      ['an event', () => product(rule).event(eventFor(leases, namespace))],
    ])('by %s, although the owner has a young claim too', async (_name, act) => {
      await Promise.all([dueLeases(), cluster.create(lease(namespace, 'young', 'dead'))]);
      beforeWrites(leases, comeBack);
      expect(outcomes(await act())).toEqual({ ...allRestored, young: 'waiting' });
      expect(await leases.standing(cluster, namespace)).toHaveLength(4);
    });

    it('although the new owner has a claim of its own, unless the rule says releaseSuperseded', async () => {
      await dueLeases();
      beforeWrites(leases, async () => cluster.create(lease(namespace, 'own', 'dead', referenceTo(await comeBack()))));
      expect(outcomes(await product(rule).sweep())).toEqual(allRestored);
    });

    it("under releaseSuperseded too, if the owner's other claim was not made for the new owner", async () => {
      const old = { name: 'old', annotations: { 'kube-reclaim/keep': 'true' }, ownerReferences: null };
      await cluster.createAll([deadClaim(namespace, 'dead'), deadClaim(namespace, 'dead', { metadata: old })]);
      beforeWrites(claims, comeBack);
      const later = product(claims.rule);
      later.advance(600_000);
      expect(outcomes(await later.sweep())).toEqual({ 'httpproxy-dead': 'restored', old: 'kept' });
    });

    it('under releaseSuperseded not, if a claim was made for the new owner', async () => {
      await cluster.create(deadClaim(namespace, 'dead'));
      beforeWrites(claims, async () => cluster.create(claimFor(await comeBack(), { metadata: { name: 'own' } })));
      expect(outcomes(await product(claims.rule).sweep())).toEqual({ 'httpproxy-dead': 'released' });
    });

    it.each<[string, object]>([
      ['has no owner field', { ...rule, owner: undefined }],
      ['names another object', { ...rule, owner: { kind: 'ConfigMap', name: 'gone' }, grace: { byName: '0s' } }],
    ])('but not for the namesake of an ownerReference, when the rule %s', async (_name, byReference) => {
      const claim: KubeObject = await cluster.create(lease(namespace, 'a', 'dead', referenceTo(dead())));
      const raced = beforeWrites(leases, comeBack);
      expect(await product(byReference).sweep()).toMatchObject({ ok: true, counts: { released: 1 } });
      expect([raced.hits, await cluster.exists(claim)]).toEqual([1, false]);
    });

    it('and one that a finalizer keeps terminating, which nothing can undo, has failed', async () => {
      await cluster.create(lease(namespace, 'a', 'dead', { finalizers: ['example.com/slow'] }));
      beforeWrites(leases, comeBack);
      expect(await product(leases.rule).sweep()).toMatchObject({ ok: false, counts: { failed: 1 } });
    });
  });
});
