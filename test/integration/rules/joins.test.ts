import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, describe, expect, it } from 'vitest';
import { gkeLogEntry, httpProxy, startFunction, startProxy } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { configFor, isWrite, MINUTE, outcomes, reclaimer } from '../harness.js';
import { impatient, joins, reads, type Scene, summed, used, userOf, writes } from '../scenes.js';
import { confined, numbered, referenceTo } from '../user-rules.js';
import { documentedRule, example, removeNamespace, team, teamMember } from './stories.js';

describeWith(['cluster'], 'objects that name a holder', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  /** The scene's rule in this test's namespace, with these fields of its join changed. */
  function product({ rule }: { rule: any }, join: object = {}, more: object = {}, settings: object = {}) {
    const joined = rule.usedBy
      ? { usedBy: [{ ...rule.usedBy[0], ...join }] }
      : { members: { ...rule.members, ...join } };
    return impatient(proxy, [{ ...confined({ ...rule, ...joined }, namespace), ...more }], settings);
  }
  const all = async (sweeper: ReturnType<typeof product>) => outcomes(await sweeper.sweep({}, { all: true }));
  const standing = (scene: Scene) => scene.standing(cluster, namespace);
  const lists = () => proxy.requests.filter((it) => reads('httpproxies')(it) && !it.query.watch);

  describe('usedBy', () => {
    beforeEach(() => used.arrange(cluster, namespace).then(() => undefined));

    it('is kept by a terminating user, and names it', async () => {
      const user = userOf(namespace, 'dead', 'leaving');
      await cluster.delete(
        await cluster.create({ ...user, metadata: { ...user.metadata, finalizers: ['example.com/hold'] } }),
      );
      const { findings } = await product(used).sweep({}, { all: true });
      await cluster.patch(user, { metadata: { finalizers: null } });
      expect(findings[0]).toMatchObject({ outcome: 'live', reason: `HTTPProxy ${namespace}/leaving uses it` });
    });

    it.each([
      [false, 'released'],
      [true, 'live'],
    ])('with allNamespaces: %s, a user in another namespace leaves it %s', async (allNamespaces, dead) => {
      const user = await cluster.create(userOf(await cluster.namespace(), 'dead'));
      expect(await all(product(used, { allNamespaces }))).toEqual({ dead, live: 'live' });
      await cluster.delete(user);
      await product(used, { allNamespaces }).event(gkeLogEntry({ namespace: user.metadata.namespace, name: 'dead' }));
      expect(await standing(used)).toEqual(['live']);
    });

    it('looks everywhere for the users of a cluster-scoped holder', async () => {
      const [, , user] = await cluster.createAll([
        example('Team', undefined, `${namespace}-a`),
        example('Team', undefined, `${namespace}-b`),
        userOf(namespace, `${namespace}-a`),
        userOf('default', `${namespace}-b`),
      ]);
      await cluster.delete(user);
      const teams = product(
        used,
        {},
        { holder: { group: 'example.com', kind: 'Team' }, when: `self.metadata.name.startsWith("${namespace}")` },
      );
      const { counts } = await teams.event(gkeLogEntry({ namespace, name: user.metadata.name }));
      expect(counts).toEqual({ checked: 2, live: 1, released: 1 });
    });

    it.each([
      ['when', { when: 'object.metadata.name != "ignored"' }],
      ['labelSelector', { labelSelector: 'uses!=dead' }],
    ])('is not kept by what its %s leaves out', async (_field, join) => {
      await cluster.create(userOf(namespace, 'dead', 'ignored'));
      expect(await all(product(used, join))).toEqual({ dead: 'released', live: 'live' });
    });

    it.each([
      ['refs fails on an object', {}, 'no such key: labels'],
      ['refs yields a number', { refs: '[object.metadata.?labels.?uses.orValue(1)]' }, 'not a string'],
      [
        "the holder's key fails",
        { key: 'self.metadata.name == "live" ? "live" : self.spec.key' },
        "cannot tell the holder's key",
      ],
      [
        'when fails on a user',
        {
          when: 'object.metadata.name == "live" || object.nothing',
          refs: '[object.metadata.name == "live" ? "live" : "dead"]',
        },
        'no such key: nothing',
      ],
    ])('is unknown if %s, unless a user is found', async (_name, join, why) => {
      await cluster.create(httpProxy(namespace, 'odd'));
      const report = await product(used, join).sweep({}, { all: true });
      expect(outcomes(report)).toEqual({ dead: 'unknown', live: 'live' });
      expect(report.findings[0].reason).toContain(why);
      await cluster.delete(httpProxy(namespace, 'odd'));
    });

    it('is not put in doubt by an odd object that could not have kept it', async () => {
      const odd = await cluster.create(httpProxy(await cluster.namespace(), 'odd'));
      expect(await all(product(used))).toEqual({ dead: 'released', live: 'live' });
      await cluster.delete(odd);
    });

    it('is one owner among others, known by name', async () => {
      const owner = await cluster.create(userOf(namespace, 'nothing'));
      await cluster.create(example('SeatLease', namespace, 'owned', { metadata: referenceTo(owner) }));
      const sweeper = product(used, {}, { grace: { byUid: '0s' } });
      expect(await all(sweeper)).toEqual({ dead: 'waiting', live: 'live', owned: 'live' });
      sweeper.advance(6 * MINUTE);
      expect(await all(sweeper)).toEqual({ dead: 'released', live: 'live', owned: 'live' });
    });

    it('is unknown where its kind is not served', async () => {
      expect(await all(product(used, { kind: 'Gateway' }))).toEqual({ dead: 'unknown', live: 'unknown' });
    });

    it('needs proof for each item that has objects to get wrong', async () => {
      const [right] = (used.rule as any).usedBy;
      const withItem = async (item: object) =>
        outcomes(
          await product(used, {}, { trusted: false, usedBy: [right, { ...right, ...item }] }).sweep(
            {},
            { apply: false },
          ),
        );
      expect(await withItem({ refs: '[object.metadata.uid]' })).toMatchObject({ dead: 'held' });
      expect(await withItem({ kind: 'Connector', labelSelector: 'typo' })).toMatchObject({ dead: 'held' });
      expect(await withItem({ kind: 'Connector' })).toMatchObject({ dead: 'planned' });
    });

    it('gives a user that appears during the delete its claim back', async () => {
      proxy.intercept(writes('seatleases'), () => cluster.create(userOf(namespace, 'dead')), { times: 1 });
      const { findings } = await product(used).sweep();
      expect(findings).toMatchObject([
        { outcome: 'restored', reason: expect.stringContaining(`${namespace}/dead uses it`) },
      ]);
      expect(await standing(used)).toEqual(['dead', 'live']);
    });

    it('puts a claim back with the ownerReferences that the rule ignores', async () => {
      const metadata = referenceTo(await cluster.create(userOf(namespace, 'pool')));
      const claim = await cluster.create(example('SeatLease', namespace, 'drawn', { metadata }));
      proxy.intercept(writes('seatleases'), () => cluster.create(userOf(namespace, 'drawn')), { times: 1 });
      const sweeper = product(used, {}, { ignoreOwners: ['HTTPProxy.networking.datumapis.com'] });
      expect(outcomes(await sweeper.sweep({ name: 'drawn' }))).toEqual({ drawn: 'restored' });
      expect((await cluster.get(claim))!.metadata).toMatchObject(metadata);
    });

    it('is spared by a user that appears during confirmAfter', async () => {
      const sweeper = product(used, {}, { confirmAfter: '5s' });
      sweeper.time.meanwhile = () => cluster.create(userOf(namespace, 'dead'));
      expect(await all(sweeper)).toEqual({ dead: 'live', live: 'live' });
      expect(proxy.requests.filter(isWrite)).toEqual([]);
    });

    it("is a tenant's to unblock only where its users can lie in their namespace alone", async () => {
      const metadata = { namespace, name: 'tenant' };
      const RBAC = 'rbac.authorization.k8s.io/v1';
      await cluster.create({
        apiVersion: RBAC,
        kind: 'Role',
        metadata,
        rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['delete'] }],
      });
      await cluster.create({
        apiVersion: RBAC,
        kind: 'RoleBinding',
        metadata,
        subjects: [{ kind: 'User', name: 'tenant' }],
        roleRef: { kind: 'Role', name: 'tenant' },
      });
      await used.arrange(cluster, await cluster.namespace());
      await cluster.create(example('Team', undefined, namespace));
      const [join] = (used.rule as any).usedBy;
      const rules = [
        used.rule,
        { ...used.rule, name: 'anywhere', usedBy: [{ ...join, allNamespaces: true }] },
        {
          ...used.rule,
          name: 'teams',
          holder: { group: 'example.com', kind: 'Team' },
          usedBy: [{ kind: 'Node', refs: '[]' }],
        },
      ];
      const unblock = await startFunction('unblock', { config: configFor(cluster, rules) });
      const headers = { authorization: `Bearer ${cluster.user('tenant').token}` };
      const { body } = await unblock.post({ cluster: 'lab', namespace }, { headers }).finally(() => unblock.stop());
      expect(body.counts).toEqual({ checked: 2, live: 1, released: 1 });
      expect(await standing(used)).toEqual(['live']);
    });
  });

  describe.each(joins)('in a rule of type $type', (scene) => {
    const label = 'object.metadata.labels.uses';

    it.each([
      [`[${label}]`, true],
      [`[object.kind == "HTTPProxy" ? ${label} : ""]`, false],
    ])('%s reads metadata only: %s', async (refs, metadataOnly) => {
      await scene.arrange(cluster, namespace);
      await product(scene, { refs }).sweep();
      expect(await standing(scene)).toEqual(['live']);
      expect(new Set(lists().map(({ headers }) => headers.accept?.includes('PartialObjectMetadata')))).toEqual(
        new Set([metadataOnly]),
      );
    });

    it('a wrong field is held until the rule is trusted', async () => {
      await scene.arrange(cluster, namespace);
      const wrong = { refs: '[object.metadata.uid]' };
      const { findings } = await product(scene, wrong, { trusted: false }).sweep();
      expect(findings[0]).toMatchObject({
        outcome: 'held',
        reason: expect.stringMatching(/(usedBy|members) is unproven/),
      });
      expect(proxy.requests.filter(isWrite)).toEqual([]);
      expect((await product(scene, wrong, { trusted: true }).sweep()).counts).toHaveProperty(scene.done);
    });

    it('a pause is heeded', async () => {
      await scene.arrange(cluster, namespace);
      await cluster.patch(
        { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
        { metadata: { annotations: { 'kube-reclaim/paused': 'restoring' } } },
      );
      expect((await product(scene).sweep({}, { force: true })).findings).toMatchObject([{ outcome: 'waiting' }]);
      expect(await standing(scene)).toEqual(['dead', 'live']);
    });

    it('a list whose second page is cut off proves nothing', async () => {
      await scene.arrange(cluster, namespace);
      proxy.intercept(reads('httpproxies'), async ({ query }, { forward, reply, drop }) =>
        query.continue ? drop() : reply(200, { ...(await forward()).body, items: [], metadata: { continue: 'next' } }),
      );
      const { ok, counts } = await product(scene).sweep({}, { force: true });
      expect({ ok, unknown: counts.unknown }).toEqual({ ok: false, unknown: counts.checked });
      expect(proxy.requests.filter(isWrite)).toEqual([]);
    });

    it('holders in many namespaces share each list', async () => {
      const spaces = await Promise.all(numbered(namespace, 12).map((prefix) => cluster.namespace(prefix)));
      await Promise.all(spaces.map((space) => scene.arrange(cluster, space)));
      const { counts } = await product(scene, {}, { confirmAfter: '0s' }).sweep({}, { apply: false });
      expect([counts.planned, lists().length]).toEqual([12, 1]);
    });
  });

  describe('a total', () => {
    const figures = { spec: { hard: { proxies: 5 } }, status: { used: { proxies: 9 } } };
    const usedIn = async () => (await cluster.get(example('Roster', namespace, 'total')))!.status.used;

    it.each([
      [
        'exact quantities',
        '{"cpu": "100m", "memory": quantity("512Mi")}',
        { cpu: '1', memory: '2Gi' },
        { cpu: '9', memory: '0' },
        { cpu: '300m', memory: '1536Mi' },
      ],
      [
        '0 for a key that is spelled out and that no member has, and other keys as they are',
        'object.kind == "" ? {"b": 1} : {"a": {"pods": 1}["pods"], "c": 1}',
        { a: 5, b: 5, pods: 2 },
        { a: 1, b: 1, pods: 2, other: 7 },
        { a: 3, b: 0, pods: 2, other: 7 },
      ],
      [
        'a figure that is right, as it is spelled',
        '{"a": "1k", "b": 1}',
        { a: '5k', b: '5' },
        { a: '3000', b: '1' },
        { a: '3000', b: '3' },
      ],
      ["a first figure in its limit's type", '{"a": 1000}', { a: '5000' }, undefined, { a: '3000' }],
      ["the members' keys, without total.keys", '{"a": 1}', undefined, { b: 1, note: 'x' }, { a: 3, b: 1, note: 'x' }],
    ])('has %s', async (_name, amounts, hard, stated, expected) => {
      await cluster.createAll([
        ...numbered('member', 3).map((name) => userOf(namespace, 'total', name)),
        example('Roster', namespace, 'total', { spec: { hard }, status: { used: stated } }),
      ]);
      const sweeper = product(summed, { amounts }, hard ? {} : { total: { path: 'status.used' } });
      expect(await sweeper.sweep()).toMatchObject({
        ok: true,
        findings: [{ outcome: 'corrected', total: { count: 3 } }],
      });
      expect(await usedIn()).toEqual(expected);
      expect(sweeper.journal()).toMatchObject([{ action: 'setTotal' }]);
      expect(await all(sweeper)).toEqual({ total: 'live' });
    });

    it('has 0 for a computed key that only a member in another namespace has, and leaves one that none has', async () => {
      const [used, hard] = [1, 5].map((figure) => ({ here: figure + 1, [namespace]: figure, pods: figure }));
      await cluster.createAll([
        userOf(namespace, 'total', 'here'),
        userOf(await cluster.namespace(), 'total', namespace),
        example('Roster', namespace, 'total', { spec: { hard }, status: { used } }),
      ]);
      await product(summed, { amounts: '{object.metadata.name: 1}' }).sweep();
      expect(await usedIn()).toEqual({ here: 1, [namespace]: 0, pods: 1 });
    });

    it('is kept if the rule computes none of its keys', async () => {
      await summed.arrange(cluster, namespace);
      const { findings } = await product(summed, { amounts: '{"proxys": 1}' }).sweep();
      expect(findings).toMatchObject([{ outcome: 'kept', reason: expect.stringContaining('proxies') }]);
    });

    it("is unknown if a member's amounts can't be told, and the others are corrected", async () => {
      await summed.arrange(cluster, namespace);
      await cluster.createAll([example('Roster', namespace, 'other', figures), userOf(namespace, 'other', 'odd')]);
      const amounts = '{"proxies": object.metadata.name == "odd" ? "many" : "1"}';
      expect(await all(product(summed, { amounts }))).toEqual({ total: 'corrected', other: 'unknown' });
    });

    it('waits while its members come and go, even if the sum stays', async () => {
      await summed.arrange(cluster, namespace);
      const sweeper = product(summed);
      sweeper.time.meanwhile = async () => {
        await cluster.delete(httpProxy(namespace, 'live'));
        await cluster.create(userOf(namespace, 'total', 'live'));
      };
      expect(await all(sweeper)).toEqual({ total: 'waiting' });
      expect(sweeper.time.waits).toEqual([5000]);
      expect(proxy.requests.filter(isWrite)).toEqual([]);
    });

    it('is stamped when it is reverted, then contested, and its members are never written', async () => {
      const holder = await summed.arrange(cluster, namespace);
      const sweeper = product(summed);
      sweeper.time.meanwhile = () => cluster.patch(holder, { status: holder.status }, 'status');
      expect(await all(sweeper)).toEqual({ total: 'waiting' });
      expect((await cluster.get(holder))!.metadata.annotations).toHaveProperty(['kube-reclaim/last-attempt']);
      expect(await all(sweeper)).toEqual({ total: 'waiting' });
      expect(sweeper.journal()).toHaveLength(1);

      sweeper.advance(3 * MINUTE);
      expect(await all(sweeper)).toEqual({ total: 'contested' });
      expect(proxy.requests.filter(writes('httpproxies'))).toEqual([]);

      await cluster.patch(holder, { status: { used: { proxies: 1 } } }, 'status');
      expect(await all(sweeper)).toEqual({ total: 'live' });
      expect((await cluster.get(holder))!.metadata.annotations).toBeUndefined();
    });

    it('is not written from a stale sum when a member goes during a long run', async () => {
      const names = numbered('roster', 210);
      await cluster.createAll([
        ...names.map((name) => example('Roster', namespace, name, figures)),
        userOf(namespace, 'all'),
      ]);
      let [count, wait] = [0, undefined as Promise<unknown> | undefined];
      proxy.intercept(writes('rosters'), () => {
        // By the 20th write a watch has taken over from the reads.
        if (++count === 1) wait = sleep(1000);
        if (count === 20) wait = cluster.delete(httpProxy(namespace, 'all')).then(() => sleep(3000));
        return wait;
      });
      const { members, ...rule } = summed.rule as any;
      const changed = { ...confined(rule, namespace), confirmAfter: '0s', members: { ...members, key: '"all"' } };
      await reclaimer(proxy, [changed], { concurrency: 2 }).sweep({}, { force: true });
      const stale = (await cluster.list('example.com/v1', 'Roster', namespace)).filter(
        ({ status }) => status.used.proxies === 1,
      );
      expect(stale.length).toBeLessThanOrEqual(30);
    });

    it('hears only deletions unless it says moves', async () => {
      const [leaving] = await cluster.createAll([
        teamMember(`${namespace}-a`, namespace),
        teamMember(`${namespace}-b`, namespace),
        team(namespace, 3),
      ]);
      const rule = documentedRule('team-seats');
      const sweeper = impatient(proxy, [{ ...rule, members: { ...rule.members, moves: false } }]);
      const call = { resource: 'namespaces', name: leaving.metadata.name };
      expect((await sweeper.event(gkeLogEntry({ ...call, verb: 'patch' }))).counts.checked).toBe(0);
      await removeNamespace(cluster, leaving.metadata.name);
      await sweeper.event(gkeLogEntry(call));
      expect((await cluster.get(team(namespace, 0)))!.status.used).toEqual({ namespaces: 1 });
    });

    it('warns of a total.keys that no holder has', async () => {
      await summed.arrange(cluster, namespace);
      const { warnings } = await product(summed, {}, { total: { path: 'status.used', keys: 'spec.limits' } }).sweep();
      expect(warnings).toMatchObject([{ message: 'no Roster has the path spec.limits; check the rule' }]);
    });
  });
});
