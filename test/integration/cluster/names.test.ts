import { describe, expect, it } from 'vitest';
import {
  auditEvent,
  claimFor,
  configMap,
  eventually,
  gkeLogEntry,
  hncNamespace,
  httpProxy,
  type KubeObject,
  orphan,
  pushEnvelope,
  reclaim,
  startFunction,
  startProxy,
  writeTemp,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { AT_ONCE, configFor, isWrite, MINUTE, outcomes, reclaimer } from '../harness.js';

const RBAC = 'rbac.authorization.k8s.io';

/** A Role may really be called any of these. Read as syntax, most would name the Role `a` instead. */
const ODD = ['a?watch=true', 'a#b', 'a,metadata.name=a', 'a=b', 'a&b', 'a\\', 'a b', 'a+b', 'a~1b', '...', '__proto__'];
const IMPOSSIBLE = ['..', '.', '../a', 'a/', 'a/status', '%2e%2e', 'a%2Fb', '%61'];
const CONTROL = ['a\nerror: forged', 'a\x1b[2J', 'a\x1b]0;title\x07', 'a\x9b2J', 'a\r', 'a\u202eb', 'a\u2028b'];
const UNPRINTABLE = /(?!\n)[\p{Cc}\u202e\u2028]|^error: forged/mu;

const role = (namespace: string, name: string, metadata?: object): KubeObject => ({
  apiVersion: `${RBAC}/v1`,
  kind: 'Role',
  metadata: { namespace, name, ...metadata },
});
const roster = (namespace: string, status: object): KubeObject => ({
  apiVersion: 'example.com/v1',
  kind: 'Roster',
  metadata: { namespace, name: 'roster' },
  status,
});
const rosterRule = (ledger: object) => ({
  ...{ name: 'rosters', type: 'entries', ...AT_ONCE },
  holder: { group: 'example.com', kind: 'Roster' },
  ledgers: [ledger],
});

describeWith(['cluster'], 'hostile names', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));

  it.each(ODD)('an owner called %j is found by that name, in URLs and selectors', async (name) => {
    const namespace = await cluster.namespace();
    const owner = await cluster.create(role(namespace, name));
    await cluster.create(claimFor(owner, { metadata: { name: 'claim' } }));
    const milo = reclaimer(proxy, ['milo-quota']);
    const event = auditEvent({ group: RBAC, resource: 'roles', namespace, name });

    expect((await milo.event(event)).counts).toEqual({ checked: 1, live: 1 });

    await cluster.create(role(namespace, 'a'));
    await cluster.delete(owner);
    proxy.reset();
    expect(outcomes(await milo.event(event))).toEqual({ claim: 'released' });
    expect(proxy.requests.find(({ query }) => query.fieldSelector)?.status).toBe(200);
  });

  it('a holder with such a name is deleted, and its lookalike is not', async () => {
    const namespace = await cluster.namespace();
    const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'gone', uid: 'gone' }];
    await cluster.createAll([role(namespace, 'a'), ...ODD.map((name) => role(namespace, name, { ownerReferences }))]);
    const roles = reclaimer(cluster, [
      { name: 'roles', type: 'claim', holder: { group: RBAC, kind: 'Role' }, dangerous: true },
    ]);
    roles.advance(2 * MINUTE);

    for (const name of ODD) expect(outcomes(await roles.sweep({ namespace, name }))).toEqual({ [name]: 'released' });
    expect(await cluster.list(`${RBAC}/v1`, 'Role', namespace)).toMatchObject([{ metadata: { name: 'a' } }]);
  });

  it.each(['name', 'namespace', 'kind', 'apiGroup'])(
    'an impossible %s is unknown, and reaches no URL',
    async (field) => {
      const namespace = await cluster.namespace();
      const texts = [...IMPOSSIBLE, ...CONTROL.slice(0, 5), ...(field === 'name' ? [] : ODD)];
      await cluster.createAll(
        texts.map((text, at) =>
          claimFor(role(namespace, 'a'), { metadata: { name: `c${at}` }, spec: { resourceRef: { [field]: text } } }),
        ),
      );
      const milo = reclaimer(proxy, ['milo-quota']);
      milo.advance(10 * MINUTE);
      proxy.reset();

      expect((await milo.sweep({ namespace })).counts).toEqual({ checked: texts.length, unknown: texts.length });
      expect(proxy.requests.filter(({ path }) => /roles|%|\/\./.test(path))).toEqual([]);
    },
  );

  it('an event about such a name releases nothing else', async () => {
    const namespace = await cluster.namespace();
    await orphan(cluster, namespace, 'a');
    const milo = reclaimer(proxy, ['milo-quota']);
    proxy.reset();

    for (const text of [...ODD, ...IMPOSSIBLE, ...CONTROL]) {
      for (const call of [{ name: text }, { namespace: `${namespace}${text}` }, { group: text, version: 'v1' }]) {
        const event = auditEvent({ namespace, name: 'a', resource: 'httpproxies', ...call });
        expect(await milo.event(event), JSON.stringify(call)).toMatchObject({ counts: { checked: 0 } });
      }
    }
    expect(proxy.requests.filter((request) => isWrite(request) || /%|\/\./.test(request.path))).toEqual([]);
    expect(outcomes(await milo.event(gkeLogEntry({ namespace, name: 'a' })))).toEqual({ 'httpproxy-a': 'released' });
  });

  describe('as keys', () => {
    const KEYS = [...ODD, ...IMPOSSIBLE, ...CONTROL, 'constructor', 'toString', '~', '~0', '/', 'a/b', '-', '0', ''];
    const byEntry = { kind: 'ConfigMap', name: { cel: 'entry' } };

    it.each([
      ['even', 0, 0],
      ['odd', 1, 0],
      ['even, among too many to remove singly', 0, 600],
      ['odd, among too many to remove singly', 1, 600],
    ])('of a ledger are removed and restored exactly: the %s', async (_name, parity, filler) => {
      const namespace = await cluster.namespace();
      await cluster.create(configMap(namespace, 'alive'));
      const all = [
        ...KEYS.map((key, at) => [key, at % 2 === parity ? 'dead' : 'alive']),
        ...Array.from({ length: filler }, (_, at) => [`filler-${at}`, 'dead']),
      ];
      const holder = await cluster.create(roster(namespace, { members: Object.fromEntries(all) }));
      const stored = async () => Object.entries((await cluster.get(holder))!.status.members).sort();
      const product = reclaimer(cluster, [rosterRule({ path: 'status.members', owner: byEntry })]);

      expect(await product.sweep({ namespace }, { force: true })).toMatchObject({ ok: true });
      expect(await stored()).toEqual(all.filter(([, owner]) => owner === 'alive').sort());

      const config = writeTemp('reclaim.json', product.config);
      const restored = await reclaim(['restore', product.config.journal.file, '--config', config, '--apply']);
      expect(restored.code, restored.stderr).toBe(0);
      expect(restored.stdout + restored.stderr).not.toMatch(UNPRINTABLE);
      expect(await stored()).toEqual(all.sort());
    });

    it("on a ledger's path and its count's are followed, and inherited ones are not", async () => {
      const [namespace, bare] = [await cluster.namespace(), await cluster.namespace()];
      await cluster.create(configMap(namespace, 'alive'));
      const holder = await cluster.create(roster(namespace, { ['__proto__']: { 'a/b.~1': ['dead', 'alive'] } }));
      await cluster.create(roster(bare, { other: 1 }));
      const ledger = { path: 'status.__proto__.a/b\\.~1', count: 'status.constructor.name', owner: byEntry };
      const product = reclaimer(cluster, [rosterRule(ledger)]);

      expect((await product.sweep({ namespace })).counts).toEqual({ checked: 2, live: 1, released: 1 });
      expect(JSON.stringify((await cluster.get(holder))!.status)).toBe(
        '{"__proto__":{"a/b.~1":["alive"]},"constructor":{"name":1}}',
      );
      expect(await product.sweep({ namespace: bare })).toMatchObject({ ok: true, counts: { checked: 0 } });
    });

    it('of labels name an owner only where they are present', async () => {
      const namespace = await cluster.namespace();
      await cluster.createAll([
        httpProxy(namespace, 'constructor'),
        configMap(namespace, 'live', { metadata: { labels: { constructor: 'constructor' } } }),
        configMap(namespace, 'dead', { metadata: { labels: { constructor: 'gone' } } }),
        configMap(namespace, 'unlabelled', { metadata: { labels: { other: 'gone' } } }),
      ]);
      const name = { cel: 'self.metadata.labels.constructor' };
      const owner = { group: 'networking.datumapis.com', kind: 'HTTPProxy', name };
      const product = reclaimer(cluster, [
        { name: 'constructor', type: 'claim', ...AT_ONCE, holder: { kind: 'ConfigMap' }, owner },
      ]);
      product.advance(10 * MINUTE);

      const report = await product.sweep({ namespace }, { all: true });
      expect(outcomes(report)).toEqual({ live: 'live', dead: 'released', unlabelled: 'unknown' });
    });

    it('of a total are summed', async () => {
      const namespace = 'constructor';
      const figures = (amount: string) => ({ ['__proto__']: amount, constructor: amount, 'a/b': amount });
      await cluster.createAll([hncNamespace(namespace), roster(namespace, { used: figures('2') })]);
      const holder = await cluster.create({
        ...roster(namespace, { used: { 'a/b': '7' } }),
        kind: 'Widget',
        spec: { hard: figures('9') },
      });
      const members = { group: 'example.com', kind: 'Roster', name: 'roster' };
      const rule = { preset: 'hnc-quota', holder: { group: 'example.com', kind: 'Widget' }, members };

      expect(outcomes(await reclaimer(cluster, [rule]).sweep({ namespace }))).toEqual({ roster: 'corrected' });
      expect(Object.entries((await cluster.get(holder))!.status.used).sort()).toEqual(
        Object.entries(figures('2')).sort(),
      );
    });
  });

  describe('with control characters', () => {
    /** Each text is a holder's name and a ledger's key, and both are reported. */
    async function arrange() {
      const namespace = await cluster.namespace();
      const members = Object.fromEntries(CONTROL.map((key) => [key, 'dead']));
      await cluster.createAll([roster(namespace, { members }), ...CONTROL.map((name) => role(namespace, name))]);
      const config = configFor(cluster, [
        rosterRule({ path: 'status.members', owner: { kind: 'ConfigMap', name: { cel: 'entry' } } }),
        { name: 'roles', type: 'claim', holder: { group: RBAC, kind: 'Role' }, dangerous: true },
      ]);
      return { namespace, config };
    }

    it.each([
      ['sweep', '--all'],
      ['sweep', '-o', 'json'],
      ['explain', 'Roster/roster'],
    ])('are spelled out by reclaim %s %s', async (...args) => {
      const { namespace, config } = await arrange();
      const { stdout, stderr } = await reclaim([...args, '-n', namespace, '--config', writeTemp('c.json', config)]);
      expect(stdout).toContain('a\\u001b[2J');
      expect(stdout + stderr).not.toMatch(UNPRINTABLE);
    });

    it("are spelled out in a config's errors", async () => {
      const config = { ...configFor(cluster, []), ...Object.fromEntries(CONTROL.map((key) => [key, 1])) };
      const { code, stderr } = await reclaim(['sweep', '--config', writeTemp('c.json', config)]);
      expect([code, stderr]).toEqual([2, expect.stringContaining('a\\u001b[2J')]);
      expect(stderr).not.toMatch(UNPRINTABLE);
    });

    it("forge no line in a function's log", async ({ onTestFinished }) => {
      const { namespace, config } = await arrange();
      const served = await startFunction('reconcile', { config });
      onTestFinished(served.stop);

      await served.post(pushEnvelope(auditEvent({ resource: 'configmaps', namespace }), { cluster: CONTROL.join('') }));
      await served.post(
        pushEnvelope({
          version: 1,
          type: 'shard',
          sweepId: 's',
          cluster: 'lab',
          rule: 'roles',
          namespace,
          apply: false,
        }),
      );
      await eventually(() => served.logs.some(({ trigger }) => trigger === 'shard'));

      expect(served.logs.flatMap(({ holder }) => holder?.name ?? []).sort()).toEqual(CONTROL.toSorted());
      expect(served.logs[0]).toMatchObject({ event: 'dead-letter', message: expect.stringContaining('a\\u001b[2J') });
      expect(served.output).not.toMatch(UNPRINTABLE);
    });
  });
});
