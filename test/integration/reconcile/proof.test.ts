import { beforeEach, describe, expect, it } from 'vitest';
import { run } from '../../../shared/reconcile/run.js';
import {
  auditEvent,
  bundleState,
  claimFor,
  configMap,
  gkeLogEntry,
  httpProxy,
  type Match,
  project,
  reclaim,
  startProxy,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { configFlags, strandedPod } from '../cli/cli-stories.js';
import { isWrite, MINUTE, outcomes } from '../harness.js';
import { entries, finalizers, impatient, type Scene, status } from '../scenes.js';
import {
  confined,
  finalizedPods,
  deploymentNamed,
  lease,
  leases,
  mapped,
  namespaceNamed,
  numbered,
  onDefaults,
  referenceTo,
  roster,
  withOwner,
} from '../user-rules.js';

describeWith(['cluster'], 'rule 15: a rule must have been seen to be right', () => {
  const cluster = useCluster();
  const orchard = useCluster();
  const proxy = use(() => startProxy(cluster, { projects: { orchard } }));
  let namespace: string;
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  /** Without the scenes' `trusted`, and without rule 18, which would hold the same records for a reason of its own. */
  function untrusting(rules: any[], overrides?: object) {
    const own = rules.map(({ trusted, ...rule }) => confined(rule, namespace));
    const product = impatient(proxy, own, overrides);
    for (const { config } of product.runtime.rules) Object.assign(config, { mustBeSeenLive: false, remembers: false });
    return product;
  }
  const product = (rule: object) => untrusting([rule]);
  const sweep = (rule: object) => product(rule).sweep({ namespace });
  const listsEverywhere =
    ({ holders }: Scene): Match =>
    ({ path }) =>
      path.endsWith(`/v1/${holders.plural}`);

  /** The records of `dead` and `live` are right, and both owners are gone, so nothing shows that they are. */
  async function allGone(scene: Scene, where = cluster) {
    const holder = await scene.arrange(where, namespace);
    await where.delete(httpProxy(namespace, 'live'));
    return holder;
  }

  /** A record of a live owner, in a namespace that isn't swept. */
  async function witness(scene: Scene) {
    const { name } = (await cluster.create(namespaceNamed(`${namespace}-other`))).metadata;
    return scene.arrange(cluster, name, []);
  }

  describe.each(mapped)('a rule of type $type', (scene) => {
    describe.each([
      ['field', { name: { cel: 'self.metadata.uid' } }],
      ['kind', { kind: 'Connector' }],
      ['namespace', { namespace: 'default' }],
    ])('that reads the wrong %s', (_what, mistake) => {
      const wrong = withOwner(scene, mistake);
      beforeEach(async () => void (await scene.arrange(cluster, namespace)));

      it('is held, and told how to go on', async () => {
        const mistaken = product(wrong);
        for (const apply of [false, true]) {
          const report = await mistaken.sweep({}, { apply });
          expect(report).toMatchObject({ ok: false, counts: { checked: 2, held: 2 } });
          expect(report.findings[0].reason).toMatch(/trusted/);
        }
        expect(proxy.requests.filter(isWrite)).toEqual([]);
        expect(mistaken.journal()).toEqual([]);
      });
    });

    it('is proven by one live owner, with no warning', async () => {
      await scene.arrange(cluster, namespace);
      const report = await sweep(scene.rule);
      expect(report.counts).toEqual({ checked: 2, live: 1, released: 1 });
      expect(report.warnings).toBeUndefined();
    });

    it('is proven by an owner that is terminating', async () => {
      await scene.arrange(cluster, namespace);
      await cluster.delete(await cluster.patch(httpProxy(namespace, 'live'), { metadata: { finalizers: ['a.io/b'] } }));
      expect((await sweep(scene.rule)).counts).toEqual({ checked: 2, waiting: 1, released: 1 });
    });

    it('is proven by a record in another namespace, which is not reported', async () => {
      await allGone(scene);
      const warm = product(scene.rule);
      expect((await warm.sweep({ namespace })).counts).toEqual({ checked: 2, held: 2 });
      await witness(scene);
      warm.advance(10 * MINUTE);
      expect((await warm.sweep({ namespace })).counts).toEqual({ checked: 2, released: 2 });
    });

    it('is not proven in one control plane by a record in another', async () => {
      if (!(await cluster.exists(project('orchard')))) await cluster.create(project('orchard'));
      await orchard.create(namespaceNamed(namespace));
      await Promise.all([scene.arrange(cluster, namespace), allGone(scene, orchard)]);
      const clusters = [proxy.config({ projects: 'milo' })];
      const fleet = untrusting([scene.rule], { clusters });
      expect((await fleet.sweep({ cluster: 'lab' })).counts.released).toBe(1);
      expect((await fleet.sweep({ cluster: 'lab/orchard' })).counts).toEqual({ checked: 2, held: 2 });
    });

    it('looks for no proof while nothing is due', async () => {
      await allGone(scene);
      const keep = { metadata: { annotations: { 'kube-reclaim/keep': 'true' } } };
      const { apiVersion, kind } = scene.holders;
      for (const holder of await cluster.list(apiVersion, kind, namespace)) await cluster.patch(holder, keep);
      expect((await sweep(scene.rule)).counts).toEqual({ checked: 2, kept: 2 });
      expect(proxy.requests.filter(listsEverywhere(scene))).toEqual([]);
    });

    it.each([403, 503])('stays unproven when the search for proof gets %i', async (code) => {
      await Promise.all([allGone(scene), witness(scene)]);
      const fault = proxy.intercept(listsEverywhere(scene), (_request, { reply }) => reply(code, status(code, 'No')));
      expect((await sweep(scene.rule)).ok).toBe(false);
      expect(fault.hits).toBeGreaterThan(0);
      expect(proxy.requests.filter(isWrite)).toEqual([]);
    });

    it('needs no proof with trusted: true', async () => {
      await allGone(scene);
      const report = await impatient(proxy, [confined(scene.rule, namespace)]).sweep({ namespace });
      expect(report.counts).toEqual({ checked: 2, released: 2 });
      expect(report.warnings).toBeUndefined();
    });

    it('needs no proof with force, for that run only', async () => {
      await allGone(scene);
      const warm = product(scene.rule);
      expect((await warm.sweep({}, { force: true, apply: false })).counts).toEqual({ checked: 2, planned: 2 });
      expect((await warm.sweep()).counts).toEqual({ checked: 2, held: 2 });
      expect((await warm.sweep({}, { force: true })).counts).toEqual({ checked: 2, released: 2 });
    });

    it('needs no proof for the owner that an event names, which proves nothing for the others', async () => {
      await allGone(scene);
      const warm = product(scene.rule);
      expect((await warm.event(gkeLogEntry({ namespace, name: 'dead' }))).counts).toEqual({ checked: 1, released: 1 });
      expect((await warm.sweep()).counts).toEqual({ checked: 1, held: 1 });
    });

    it.each([
      ['a whole collection', () => ({ verb: 'deletecollection', namespace })],
      ['a namespace', () => ({ resource: 'namespaces', name: namespace })],
    ])('needs proof when the event is about %s', async (_what, call) => {
      await allGone(scene);
      expect((await product(scene.rule).event(gkeLogEntry(call()))).counts).toEqual({ checked: 2, held: 2 });
    });

    it('needs proof for the other owners in a batch that names one', async () => {
      await allGone(scene);
      const items = [auditEvent({ namespace, name: 'dead' }), auditEvent({ verb: 'deletecollection', namespace })];
      const report = await product(scene.rule).event({ apiVersion: 'audit.k8s.io/v1', kind: 'EventList', items });
      expect(report.counts).toEqual({ checked: 2, released: 1, held: 1 });
      expect(await scene.standing(cluster, namespace)).toEqual(['live']);
    });
  });

  it('an event about the holder of a finalizer names no owner', async () => {
    await finalizers.arrange(cluster, namespace);
    const deletion = gkeLogEntry({ group: 'example.com', resource: 'widgets', namespace, name: 'live' });
    const report = await product(withOwner(finalizers, { kind: 'Connector' })).event(deletion);
    expect(report.counts).toEqual({ checked: 1, held: 1 });
  });

  it("a finalizer's holder that is not terminating is proof too", async () => {
    const { apiVersion, kind, metadata } = await allGone(finalizers);
    await cluster.create(httpProxy(namespace, 'busy'));
    const busy = { namespace, name: 'busy', finalizers: metadata.finalizers };
    await cluster.create({ apiVersion, kind, metadata: busy, spec: { owner: 'busy' } });
    expect((await sweep(finalizers.rule)).counts).toEqual({ checked: 3, live: 1, released: 2 });
  });

  it("a finalizer's holder that is not terminating is no proof for that alone", async () => {
    const { apiVersion, kind, metadata } = await allGone(finalizers);
    const busy = { namespace, name: 'busy', finalizers: metadata.finalizers };
    await cluster.create({ apiVersion, kind, metadata: busy, spec: { owner: 'nobody' } });
    expect((await sweep(finalizers.rule)).counts).toEqual({ checked: 3, live: 1, held: 2 });
  });

  it('one ledger proves nothing for another, even in the same holder', async () => {
    const holder = await entries.arrange(cluster, namespace);
    await cluster.patch(holder, { status: { guests: ['live'] } }, 'status');
    const [right] = (entries.rule as any).ledgers;
    const wrong = { path: 'status.guests', owner: { ...right.owner, namespace: 'default' } };
    const report = await sweep({ ...entries.rule, ledgers: [right, wrong] });
    expect(report.counts).toEqual({ checked: 3, live: 1, released: 1, held: 1 });
    expect((await cluster.get(holder))?.status).toEqual({ members: ['live'], guests: ['live'] });
  });

  it('one rule proves nothing for another', async () => {
    await Promise.all([leases.arrange(cluster, namespace), cluster.create(roster(namespace, 'roster', ['dead']))]);
    const rules = [leases.rule, entries.rule];
    expect(outcomes(await untrusting(rules).sweep())).toEqual({
      dead: 'released',
      roster: 'held',
    });
  });

  it('the object that a releaseFirst finalizer holds is its own proof', async () => {
    await cluster.create(roster(namespace, 'roster', ['leaving']));
    await cluster.delete(await cluster.create(finalizedPods.pod(namespace, 'leaving')));
    const rules = [finalizedPods.ledger, finalizedPods.finalizer];
    const report = await untrusting(rules).sweep();
    expect(report.counts).toEqual({ checked: 2, released: 2 });
  });

  describe('an ownerReference', () => {
    it.each([
      ['alone', { ...leases.rule, owner: undefined }],
      ['that the rule names too', leases.rule],
    ])('%s needs no proof', async (_name, rule) => {
      await cluster.create(lease(namespace, 'a', 'dead', referenceTo(httpProxy(namespace, 'dead'))));
      expect((await sweep(rule)).counts).toEqual({ checked: 1, released: 1 });
    });

    it("to another object neither excuses the rule's owner nor proves it", async () => {
      const parent = await cluster.create(configMap(namespace, 'parent'));
      await cluster.createAll([
        lease(namespace, 'adopted', 'x', referenceTo(parent)),
        lease(namespace, 'abandoned', 'y', referenceTo(configMap(namespace, 'gone'))),
      ]);
      expect((await sweep(leases.rule)).counts).toEqual({ checked: 2, live: 1, held: 1 });
    });
  });

  describe.each([
    {
      preset: 'milo-quota',
      arrange: () => cluster.create(claimFor(httpProxy(namespace, 'dead'))),
      override: { owner: { name: { cel: 'self.metadata.name' } } },
    },
    {
      preset: 'pie-probes',
      arrange: () => strandedPod(cluster, namespace),
      override: { owner: { namespace: 'default' } },
    },
    {
      preset: 'resource-bundle-state',
      arrange: () => cluster.create(bundleState(namespace, 'a', [configMap(namespace, 'dead')])),
      override: { ledgers: [{ path: 'status.configMapStatuses', owner: { kind: 'Pod', name: 'dead' } }] },
    },
  ])('the preset $preset', ({ preset, arrange, override }) => {
    it('needs proof only for a mapping that the user has overridden', async () => {
      await arrange();
      const counts = async (fields: object) => {
        const later = impatient(proxy, [{ preset, ...fields }]);
        later.advance(11 * MINUTE);
        return (await later.sweep({ namespace })).counts;
      };
      expect(await counts(override)).toEqual({ checked: 1, held: 1 });
      expect(await counts({ brake: { count: 5 } })).toEqual({ checked: 1, released: 1 });
    });
  });

  it("a tenant's request, which names kinds and no owner, needs proof", async () => {
    await allGone(leases);
    const hints = [{ transition: 'deleted', group: 'networking.datumapis.com', kind: 'HTTPProxy', namespace } as const];
    const report = await run(product(leases.rule).runtime, [{ hints, exclusive: true }], { apply: true });
    expect(report.counts).toEqual({ checked: 2, held: 2 });
  });

  describe('with 20 seats of live Deployments', () => {
    const seats = (owner: object) => confined({ ...onDefaults(leases.rule), owner }, namespace);
    const right = { group: 'apps', kind: 'Deployment', name: { cel: 'self.spec.owner' } };
    const wrong = { ...right, name: { cel: 'self.metadata.name' } };
    const call = (command: string[], owner: object) => reclaim([...command, ...configFlags(cluster, [seats(owner)])]);
    beforeEach(async () => {
      const names = numbered('app', 20);
      await cluster.createAll(
        names.flatMap((it) => [deploymentNamed(namespace, it), lease(namespace, `of-${it}`, it)]),
      );
    });

    it('reclaim sweep --apply deletes none for a wrong field, and exits 1', async () => {
      expect(await call(['sweep', '--apply'], wrong)).toMatchObject({ code: 1, stdout: expect.stringMatching(/held/) });
      expect(await leases.standing(cluster, namespace)).toHaveLength(20);
    });

    it('a name without {cel: …} is a wrong call', async () => {
      const exit = await call(['sweep'], { ...right, name: 'self.spec.owner' });
      expect(exit).toMatchObject({ code: 2, stderr: expect.stringContaining('cel:') });
    });

    const complaints = async (owner: object) =>
      JSON.parse((await call(['doctor', '-o', 'json'], owner)).stdout).checks.filter((it: any) => it.status !== 'pass');

    it('reclaim doctor finds the wrong field, and passes the right one', async () => {
      expect(await complaints(wrong)).toMatchObject([{ fix: expect.stringContaining('trusted') }]);
      expect(await complaints(right)).toEqual([]);
    });

    it('reclaim doctor suggests the group of a bare Deployment', async () => {
      const found = JSON.stringify(await complaints({ ...right, group: undefined }));
      expect(found).toContain('group: apps');
      expect(found).not.toContain('CRD');
    });
  });

  describe('a rule that finds holders and no record in any', () => {
    const [ledger] = (entries.rule as any).ledgers;
    const typos: [string, Scene, object][] = [
      ['status.memebrs', entries, { ledgers: [{ ...ledger, path: 'status.memebrs' }] }],
      ['example.com/claenup', finalizers, { finalizer: 'example.com/claenup' }],
    ];

    it.each(typos)('warns that none has %s', async (typo, scene, fields) => {
      const rule = { ...scene.rule, ...fields };
      expect((await sweep(rule)).warnings).toBeUndefined();
      await scene.arrange(cluster, namespace);
      const warnings = [{ message: expect.stringContaining(typo) }];
      expect(await sweep(rule)).toMatchObject({ ok: true, counts: { checked: 0 }, warnings });
    });

    it("says nothing for a preset, or for an event that is about none of a rule's records", async () => {
      await Promise.all([cluster.create(bundleState(namespace, 'empty')), entries.arrange(cluster, namespace)]);
      expect((await sweep({ preset: 'resource-bundle-state' })).warnings).toBeUndefined();
      expect((await product(entries.rule).event(gkeLogEntry({ namespace, name: 'other' }))).warnings).toBeUndefined();
    });
  });
});
