import { beforeEach, describe, expect, it } from 'vitest';
import { auditEvent, claimFor, gkeLogEntry, httpProxy, reclaim, startProxy, writeTemp } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { configFlags } from '../cli/cli-stories.js';
import { isWrite } from '../harness.js';
import { claims, deadClaim, entries, impatient, type Scene } from '../scenes.js';
import { confined, finalizedPods, mapped, namespaceNamed, numbered, roster } from '../user-rules.js';

describeWith(['cluster'], 'rule 11: the brake counts the scope that the caller chose', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  const deletions = (names: string[]) => ({
    apiVersion: 'audit.k8s.io/v1',
    kind: 'EventList',
    items: names.map((name) => auditEvent({ namespace, name })),
  });

  describe.each([claims, ...mapped])('with 4 due records in $holders.plural, and a floor of 3', (scene) => {
    const dead = numbered('dead', 4);
    const product = () =>
      impatient(proxy, [{ ...scene.rule, brake: { count: 3 }, namespaces: { include: [`${namespace}*`] } }]);

    /** Records that no event points at. Their owners may be gone too: they count all the same. */
    async function elsewhere({ arrange }: Scene, count: number) {
      await cluster.create(namespaceNamed(`${namespace}-other`));
      await arrange(cluster, `${namespace}-other`, numbered('other', count - 1));
    }
    beforeEach(async () => void (await scene.arrange(cluster, namespace, dead)));

    describe.each([
      ['names them', () => deletions(dead)],
      ['covers their namespace', () => gkeLogEntry({ verb: 'deletecollection', namespace })],
    ])('an event that %s', (_name, event) => {
      it.each([
        [8, 'released'],
        [7, 'held'],
      ])('among %i records has them %s', async (all, outcome) => {
        await elsewhere(scene, all - 5);
        const { counts, findings } = await product().event(event());
        expect(counts).toHaveProperty(outcome, 4);
        expect(findings).toHaveLength(4);
      });
    });

    it('a sweep of their namespace is held, whatever lies outside it', async () => {
      await elsewhere(scene, 10);
      expect((await product().sweep({ namespace })).counts).toEqual({ checked: 5, live: 1, held: 4 });
    });

    it('nothing is written when the other records cannot be counted', async () => {
      await elsewhere(scene, 10);
      const { apiVersion, plural } = scene.holders;
      const fault = proxy.intercept(
        ({ path, query }) => path === `/apis/${apiVersion}/${plural}` && !query.fieldSelector,
        (_request, { reply }) => reply(503),
      );
      expect((await product().event(deletions(dead))).ok).toBe(false);
      expect([fault.hits > 0, proxy.requests.filter(isWrite)]).toEqual([true, []]);
    });
  });

  it('reclaim replay of 150 deletions among 1,000 claims releases them, but not within a namespace of their own', async () => {
    const [dead, other] = [numbered('dead', 150), `${namespace}-other`];
    await cluster.createAll([
      namespaceNamed(other),
      ...dead.map((name) => deadClaim(namespace, name)),
      ...numbered('young', 850).map((name) => claimFor(httpProxy(other, name), { status: null })),
    ]);
    const flags = configFlags(cluster, [{ preset: 'milo-quota', namespaces: { include: [`${namespace}*`] } }]);
    const replay = async (...more: string[]) => {
      const log = writeTemp('audit.json', deletions(dead));
      return JSON.parse((await reclaim(['replay', log, '--apply', '-o', 'json', ...flags, ...more])).stdout).counts;
    };
    expect(await replay('-n', namespace)).toEqual({ checked: 150, held: 150 });
    expect(await replay()).toEqual({ checked: 150, released: 150 });
  });

  describe('with releaseFirst', () => {
    const product = (brake?: object) =>
      impatient(proxy, [
        confined({ ...finalizedPods.ledger, brake }, namespace),
        confined(finalizedPods.finalizer, namespace),
      ]);

    async function leave(count: number, among: number) {
      const names = numbered('pod', among);
      await cluster.create(roster(namespace, 'roster', names));
      const pods = await cluster.createAll(names.map((name) => finalizedPods.pod(namespace, name)));
      await Promise.all(pods.slice(0, count).map((leaving) => cluster.delete(leaving)));
    }
    const left = async () => [
      (await cluster.list('v1', 'Pod', namespace)).length,
      (await entries.standing(cluster, namespace)).length,
    ];

    it('120 of 600 pods go, with their entries', async () => {
      await leave(120, 600);
      expect(await product().sweep({ namespace })).toMatchObject({ ok: true, counts: { released: 240 } });
      expect(await left()).toEqual([480, 480]);
    });

    it('4 of 8 go in the run of an event', async () => {
      await leave(4, 8);
      await product({ count: 3 }).event(gkeLogEntry({ verb: 'deletecollection', resource: 'pods', namespace }));
      expect(await left()).toEqual([4, 4]);
    });

    it('4 of 7 stay, as their entries are held', async () => {
      await leave(4, 7);
      expect(await product({ count: 3 }).sweep({ namespace })).toMatchObject({ ok: false, counts: { held: 4 } });
      expect(await left()).toEqual([7, 7]);
    });
  });
});
