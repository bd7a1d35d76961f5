import { beforeEach, describe, expect, it } from 'vitest';
import { bundleState, configMap, gkeLogEntry, httpProxy, type Match, pod, startProxy } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { isWrite, MINUTE } from '../harness.js';
import { claims, entries, finalizers, impatient, reads } from '../scenes.js';
import { eventFor, lease, leases, mapped, numbered, referenceTo, roster } from '../user-rules.js';

describeWith(['cluster'], 'what is doubted', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  const product = (...rules: object[]) =>
    impatient(
      proxy,
      rules.map((rule) => ({ ...rule, namespaces: { include: [namespace] } })),
    );

  describe('rule 2: a list that a get contradicts proves nothing', () => {
    const names = numbered('app', 10);
    const lists =
      (plural: string): Match =>
      ({ path, query }) =>
        path.endsWith(`/${plural}`) && !query.watch;
    const getsOwner: Match = (request) => reads('httpproxies')(request) && !request.path.endsWith('/httpproxies');
    const emptyLists = (plural: string) =>
      proxy.intercept(lists(plural), async (_request, { forward, reply }) =>
        reply(200, { ...(await forward()).body, items: null }),
      );

    describe.each(mapped)('in a rule of type $type', (scene) => {
      beforeEach(async () => void (await scene.arrange(cluster, namespace, names)));

      it('the owners that an empty list lacks are not gone, for a sweep or an event', async () => {
        await cluster.createAll(names.map((name) => httpProxy(namespace, name)));
        const lie = emptyLists('httpproxies');
        const warm = product(scene.rule);
        const event = gkeLogEntry({ verb: 'deletecollection', namespace });
        for (const report of [await warm.sweep({}, { force: true }), await warm.event(event)]) {
          expect(report.counts).toEqual({ checked: 11, live: 11 });
        }
        expect(lie.hits).toBeGreaterThan(1);
        expect(proxy.requests.filter(isWrite)).toEqual([]);
      });

      it('a list is checked by one get, however many owners it lacks', async () => {
        const report = await product({ ...scene.rule, confirmAfter: '0s' }).sweep({}, { apply: false });
        expect(report.counts.planned).toBe(10);
        expect(proxy.requests.filter(getsOwner)).toMatchObject([{ status: 404 }]);
      });

      it('a list whose check fails proves nothing either', async () => {
        proxy.intercept(getsOwner, (_request, { reply }) => reply(404, 'no such page'));
        expect((await product(scene.rule).sweep()).ok).toBe(false);
        expect(proxy.requests.filter(isWrite)).toEqual([]);
      });
    });

    it('each kind is checked on its own', async () => {
      const pods = await cluster.createAll(names.map((name) => pod(namespace, name)));
      await cluster.create(
        bundleState(namespace, 'shop', [...names.map((name) => configMap(namespace, name)), ...pods]),
      );
      emptyLists('pods');
      const { counts } = await product({ preset: 'resource-bundle-state' }).sweep();
      expect(counts.released).toBe(10);
      expect((await cluster.get(bundleState(namespace, 'shop')))?.status.podStatuses).toHaveLength(10);
    });

    it('nor does it when there are so many records that they are screened page by page', async () => {
      await cluster.createAll(names.map((name) => httpProxy(namespace, name)));
      await cluster.create(roster(namespace, 'roster', Array(501).fill(names).flat()));
      emptyLists('httpproxies');
      expect((await product(entries.rule).sweep({}, { force: true })).counts).toEqual({ checked: 5010, live: 5010 });
      expect(proxy.requests.filter(isWrite)).toEqual([]);
    });
  });

  describe("rule 7: ages are measured on the API server's clock", () => {
    const patientLeases = { ...leases.rule, grace: undefined };
    const cases = [
      { record: 'a claim by name', rule: patientLeases, arrange: () => leases.arrange(cluster, namespace) },
      {
        record: 'a claim by UID',
        rule: patientLeases,
        arrange: () => cluster.create(lease(namespace, 'a', 'dead', referenceTo(httpProxy(namespace, 'dead')))),
      },
      {
        record: 'a finalizer',
        rule: { ...finalizers.rule, stuckFor: '5m' },
        arrange: () => finalizers.arrange(cluster, namespace),
      },
    ];

    describe.each(cases)('$record that is seconds old', ({ rule, arrange }) => {
      beforeEach(async () => void (await arrange()));

      it('waits although the local clock is 6 minutes fast, for a sweep and an event', async () => {
        const fast = product(rule);
        fast.skew(6 * MINUTE);
        expect((await fast.sweep()).findings).toMatchObject([{ outcome: 'waiting' }]);
        expect((await fast.event(eventFor(claims, namespace))).findings).toMatchObject([{ outcome: 'waiting' }]);
      });

      it('waits although the local clock jumps under a warm instance', async () => {
        const warm = product(rule);
        await warm.sweep();
        warm.skew(6 * MINUTE);
        expect((await warm.sweep()).findings).toMatchObject([{ outcome: 'waiting' }]);
      });

      it("is released once the server's Date header says that it is old", async () => {
        proxy.intercept(
          ({ query }) => !query.watch,
          async (_request, { forward, reply }) => {
            const { status, body } = await forward();
            reply(status, body, { date: new Date(Date.now() + 6 * MINUTE).toUTCString() });
          },
        );
        expect((await product(rule).sweep()).findings).toMatchObject([{ outcome: 'released' }]);
      });
    });
  });
});
