import { afterEach, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import {
  gkeLogEntry,
  type Handler,
  httpProxy,
  type Match,
  memberQuota,
  project,
  reclaim,
  startProxy,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { applyRbac, configFlags } from '../cli/cli-stories.js';
import { isWrite, MINUTE, outcomes } from '../harness.js';
import { claims, deadClaim, entries, impatient, reads, scenes, status, totals, writes } from '../scenes.js';
import {
  confined,
  finalizedPods,
  deploymentNamed,
  eventFor,
  lease,
  leases,
  namespaceNamed,
  numbered,
  roster,
  withOwner,
} from '../user-rules.js';

const PAUSED = 'kube-reclaim/paused';
const TEN_SECONDS = 10_000;

describeWith(['cluster'], 'rule 16: anyone who runs the cluster can stop it', () => {
  const cluster = useCluster();
  const orchard = useCluster();
  const proxy = use(() => startProxy(cluster, { projects: { orchard } }));
  let namespace: string;
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  const pause = (name: string, reason: string | null = 'restoring a backup') =>
    cluster.patch(namespaceNamed(name), { metadata: { annotations: { [PAUSED]: reason } } });
  const resume = (name: string) => pause(name, null);
  afterEach(() => resume('kube-system'));

  const product = (rule: object, overrides?: object) =>
    impatient(proxy, [{ ...rule, namespaces: { include: [`${namespace}*`] } }], overrides);
  const readsNamespaces: Match = ({ method, path }) =>
    method === 'GET' && /^\/api\/v1\/namespaces(\/[^/]+)?$/.test(path);
  const written = () => proxy.requests.filter(isWrite);

  describe.each(scenes)('a rule of type $type', (scene) => {
    describe.each([
      ["the holder's namespace", () => namespace],
      ['kube-system', () => 'kube-system'],
    ])('with a pause on %s', (_name, where) => {
      it('waits in a dry run, a forced sweep and an event, and goes on afterwards', async () => {
        await scene.arrange(cluster, namespace);
        await pause(where());
        const warm = product(scene.rule);
        const findings = [{ outcome: 'waiting', reason: expect.stringContaining('restoring a backup') }];

        expect(await warm.sweep({ namespace }, { apply: false })).toMatchObject({ ok: true, findings });
        expect(await warm.sweep({}, { force: true })).toMatchObject({ ok: true, findings });
        expect(await warm.event(eventFor(scene, namespace))).toMatchObject({ ok: true, findings });
        expect([written(), warm.journal()]).toEqual([[], []]);

        await resume(where());
        warm.advance(TEN_SECONDS);
        expect((await warm.sweep()).findings).toMatchObject([{ outcome: scene.done }]);
      });

      it('is stopped within 10 s in a warm instance', async () => {
        await scene.arrange(cluster, namespace);
        const warm = product(scene.rule);
        expect((await warm.sweep({}, { apply: false })).counts.planned).toBe(1);
        await pause(where());
        warm.advance(TEN_SECONDS);
        expect((await warm.sweep()).findings).toMatchObject([{ outcome: 'waiting' }]);
      });
    });

    it('is stopped by a pause that comes during confirmAfter', async () => {
      await scene.arrange(cluster, namespace);
      const patient = product({ ...scene.rule, confirmAfter: '10s' });
      patient.time.meanwhile = () => pause(namespace).then(() => patient.advance(TEN_SECONDS));
      expect((await patient.sweep()).findings).toMatchObject([{ outcome: 'waiting' }]);
      expect(written()).toEqual([]);
    });

    it('is stopped before it tries again after a conflict', async () => {
      const holder = await scene.arrange(cluster, namespace);
      const running = product(scene.rule);
      const meddle = async () => {
        await Promise.all([pause(namespace), cluster.patch(holder, { metadata: { labels: { edited: 'yes' } } })]);
        running.advance(TEN_SECONDS);
      };
      proxy.intercept(writes(scene.holders.plural), meddle, { times: 1 });
      expect((await running.sweep()).findings).toMatchObject([{ outcome: 'waiting' }]);
      expect(await scene.standing(cluster, namespace)).toEqual(['dead', 'live']);
    });
  });

  it.each([
    ['its namespace', () => namespace],
    ['kube-system', () => 'kube-system'],
  ])('a running sweep is stopped by a pause on %s', async (_name, where) => {
    await claims.arrange(cluster, namespace, numbered('dead', 40));
    const running = product(claims.rule, { concurrency: 1 });
    const meddle = () => pause(where()).then(() => running.advance(TEN_SECONDS));
    proxy.intercept(writes('resourceclaims'), meddle, { times: 1 });
    const { counts } = await running.sweep();
    // A few writes may already be queued behind the one that is held up.
    expect(counts.released).toBeLessThanOrEqual(5);
    expect(counts.waiting).toBe(40 - counts.released!);
    expect(await claims.standing(cluster, namespace)).toHaveLength(counts.waiting! + 1);
  });

  it('a pause that comes during a slow last read of the owner stops the write', async () => {
    await claims.arrange(cluster, namespace);
    const running = product(claims.rule);
    const { journal } = running.runtime;
    const append = journal!.append.bind(journal);
    journal!.append = async (record) => {
      await append(record);
      running.advance(TEN_SECONDS);
      // The pause is read again, and that takes long enough for the owner to need another read.
      proxy.intercept(
        readsNamespaces,
        () => {
          running.advance(1000);
          const meddle = () => pause(namespace).then(() => running.advance(TEN_SECONDS));
          proxy.intercept(reads('httpproxies'), meddle, { times: 1 });
        },
        { times: 1 },
      );
    };
    expect((await running.sweep()).findings).toMatchObject([{ outcome: 'waiting' }]);
    expect(written()).toEqual([]);
  });

  it('a pause needs no reason', async () => {
    await Promise.all([claims.arrange(cluster, namespace), pause(namespace, '')]);
    expect((await product(claims.rule).sweep()).findings).toMatchObject([{ outcome: 'waiting' }]);
  });

  it.each([2, 30])('among %i namespaces, only the paused one waits', async (count) => {
    const names = numbered(namespace, count);
    await cluster.createAll(names.flatMap((name) => [namespaceNamed(name), deadClaim(name, 'dead')]));
    await pause(names[1]);
    const { counts, findings } = await product(claims.rule).sweep();
    expect(counts).toEqual({ checked: count, released: count - 1, waiting: 1 });
    expect(findings.find(({ outcome }) => outcome === 'waiting')?.holder.namespace).toBe(names[1]);
  });

  it('a holder without a namespace waits for kube-system', async () => {
    const team = { apiVersion: 'example.com/v1', kind: 'Team', metadata: { name: namespace } };
    await cluster.create({ ...team, status: { members: ['default', 'gone'] } });
    const ledgers = [{ path: 'status.members', owner: { kind: 'Namespace', name: { cel: 'entry' } } }];
    const rule = { ...entries.rule, holder: { group: 'example.com', kind: 'Team' }, ledgers };
    await pause('kube-system');
    expect((await impatient(proxy, [rule]).sweep()).counts).toEqual({ checked: 2, live: 1, waiting: 1 });
    await resume('kube-system');
    expect((await impatient(proxy, [rule]).sweep()).counts).toEqual({ checked: 2, live: 1, released: 1 });
  });

  it('a record whose owner lies in a paused namespace waits, wherever its holder is', async () => {
    const home = await cluster.namespace();
    await Promise.all([cluster.create(lease(namespace, 'a', 'dead')), pause(home)]);
    const { findings } = await product(withOwner(leases, { namespace: home })).sweep();
    expect(findings).toMatchObject([{ outcome: 'waiting', reason: expect.stringContaining(home) }]);
  });

  it('a backup that brings claims before their owners loses none', async () => {
    const names = numbered('app', 5);
    const warm = product(leases.rule);
    await pause(namespace);
    await cluster.createAll(names.map((name) => lease(namespace, name, name)));
    warm.advance(10 * MINUTE);
    expect((await warm.sweep()).counts).toEqual({ checked: 5, waiting: 5 });
    await cluster.createAll(names.map((name) => httpProxy(namespace, name)));
    await resume(namespace);
    warm.advance(TEN_SECONDS);
    expect((await warm.sweep()).counts).toEqual({ checked: 5, live: 5 });
  });

  it('a claim is put back although its namespace has just been paused', async () => {
    await claims.arrange(cluster, namespace);
    const running = product(claims.rule);
    proxy.intercept(
      ({ method }) => method === 'DELETE',
      async () => {
        await Promise.all([pause(namespace), cluster.create(httpProxy(namespace, 'dead'))]);
        running.advance(TEN_SECONDS);
      },
    );
    expect(outcomes(await running.sweep())).toEqual({ 'httpproxy-dead': 'restored' });
  });

  it.each([
    ['the ledger', () => `${namespace}-books`],
    ['the pod', () => namespace],
  ])('a releaseFirst finalizer and its entry both stay while the namespace of %s is paused', async (_name, where) => {
    await cluster.createAll([namespaceNamed(`${namespace}-books`), roster(`${namespace}-books`, 'roster', ['a'])]);
    await cluster.delete(await cluster.create(finalizedPods.pod(namespace, 'a')));
    await pause(where());
    const ledgers = [{ path: 'status.members', owner: { kind: 'Pod', namespace, name: { cel: 'entry' } } }];
    const rules = [{ ...finalizedPods.ledger, ledgers }, finalizedPods.finalizer].map((rule) =>
      confined(rule, namespace),
    );
    expect(outcomes(await impatient(proxy, rules).sweep())).toEqual({ a: 'waiting', roster: 'waiting' });
    expect(written()).toEqual([]);
  });

  describe('the steps after a reverted total', () => {
    const revert = () =>
      proxy.intercept(writes(totals.holders.plural), async ({ path }, { forward }) => {
        await forward();
        await cluster.request('PATCH', path, { status: { used: { configmaps: '6' } } });
      });

    it('nudge no member in a paused namespace', async () => {
      await totals.arrange(cluster, namespace);
      await pause(`${namespace}-child`);
      const reverts = revert();
      await product(totals.rule).sweep();
      expect(reverts.hits).toBeGreaterThan(0);
      const { annotations } = (await cluster.get(memberQuota(`${namespace}-child`, {})))!.metadata;
      expect(Object.keys(annotations)).not.toContain('kube-reclaim/nudged-at');
    });

    it('restart no controller in a paused namespace', async () => {
      await totals.arrange(cluster, namespace);
      const home = await cluster.namespace();
      const controller = await cluster.create(deploymentNamed(home, 'hnc'));
      await pause(home);
      revert();
      const warm = product({ ...totals.rule, restart: { namespace: home, deployment: 'hnc' } });
      await warm.sweep();
      warm.advance(3 * MINUTE);
      expect((await warm.sweep()).counts).toEqual({ checked: 1, contested: 1 });
      expect(await cluster.get(controller)).toEqual(controller);
    });
  });

  describe('when a Namespace is not to be had', () => {
    const answer =
      (code: number, body?: unknown): Handler =>
      (_request, { reply }) =>
        reply(code, body);

    it('an identity that may not read it writes nothing, even with force', async () => {
      await claims.arrange(cluster, namespace, ['a', 'b']);
      proxy.intercept(readsNamespaces, answer(403, status(403, 'Forbidden')));
      const report = await product(claims.rule).sweep({}, { force: true });
      expect(report).toMatchObject({ ok: false, counts: { unknown: 2 } });
      expect(report.findings[0].reason).toMatch(/paused/);
      expect(proxy.requests.filter(isWrite)).toEqual([]);
    });

    it('an identity that may get Namespaces and not list them still sees every pause', async () => {
      const names = numbered(namespace, 30);
      await cluster.createAll(names.flatMap((name) => [namespaceNamed(name), deadClaim(name, 'dead')]));
      await pause(names[7]);
      proxy.intercept(({ path }) => path === '/api/v1/namespaces', answer(403, status(403, 'Forbidden')));
      expect((await product(claims.rule).sweep()).counts).toEqual({ checked: 30, released: 29, waiting: 1 });
    });

    it('one that does not exist is not paused', async () => {
      await claims.arrange(cluster, namespace);
      const details = { name: 'kube-system', kind: 'namespaces' };
      proxy.intercept(({ path }) => path === '/api/v1/namespaces', answer(403, status(403, 'Forbidden')));
      const gone = proxy.intercept(
        ({ path }) => path.endsWith('/kube-system'),
        answer(404, status(404, 'NotFound', { details })),
      );
      const report = await product(claims.rule).sweep();
      expect([gone.hits > 0, report.counts.released, report.warnings]).toEqual([true, 1, undefined]);
    });

    it.each([
      ['a 500', answer(500)],
      ['a 401', answer(401)],
      ['a 404 that names nothing', answer(404, 'not found')],
      ['a login page', answer(200, '<html>')],
      ['a lost connection', ((_request, { drop }) => drop()) as Handler],
    ])('%s means no write, and is not remembered', async (_name, fault) => {
      await claims.arrange(cluster, namespace);
      const injected = proxy.intercept(readsNamespaces, fault);
      const warm = product(claims.rule);
      expect((await warm.sweep({}, { force: true })).ok).toBe(false);
      expect(written()).toEqual([]);
      injected.remove();
      expect((await warm.sweep()).counts.released).toBe(1);
    });
  });

  it.each([
    [5, 'while the last read of the pause holds', 6000],
    [6, 'once the pause must be read again', TEN_SECONDS],
  ])('a warm event costs %i requests %s, also in another namespace', async (requests, _when, later) => {
    const other = `${namespace}-other`;
    await cluster.createAll([namespaceNamed(other), deadClaim(namespace, 'dead'), deadClaim(other, 'dead')]);
    const warm = product(claims.rule);
    let now = Date.now();
    warm.runtime.clock.now = () => now;
    await warm.event(gkeLogEntry({ namespace, name: 'dead' }));
    proxy.reset();
    now += later;
    expect((await warm.event(gkeLogEntry({ namespace: other, name: 'dead' }))).counts.released).toBe(1);
    expect(proxy.requests).toHaveLength(requests);
  });

  describe('on the command line', () => {
    const call = (...args: string[]) => reclaim(args, { env: { KUBECONFIG: cluster.kubeconfig } });
    const annotationsOf = async (name: string) => (await cluster.get(namespaceNamed(name)))!.metadata.annotations ?? {};

    it('pause and resume set and clear the annotation of one namespace, and touch no other', async () => {
      await cluster.patch(namespaceNamed(namespace), { metadata: { annotations: { team: 'shop' } } });
      expect((await call('pause', '-n', namespace, '--reason', 'a drill')).code).toBe(0);
      expect(await annotationsOf(namespace)).toEqual({ team: 'shop', [PAUSED]: 'a drill' });
      expect(await annotationsOf('kube-system')).toEqual({});
      expect((await call('resume', '-n', namespace)).code).toBe(0);
      expect(await annotationsOf(namespace)).toEqual({ team: 'shop' });
    });

    it('without a namespace they cover the control plane, and resuming twice is no error', async () => {
      expect((await call('pause', '--reason', 'a drill')).code).toBe(0);
      expect(await annotationsOf('kube-system')).toEqual({ [PAUSED]: 'a drill' });
      expect([(await call('resume')).code, (await call('resume')).code]).toEqual([0, 0]);
      expect(await annotationsOf('kube-system')).toEqual({});
    });

    it("a Milo root's pause leaves its projects running and says so, and one without --cluster stops both", async () => {
      await Promise.all([cluster.create(project('orchard')), orchard.create(namespaceNamed(namespace))]);
      await Promise.all([claims.arrange(cluster, namespace), claims.arrange(orchard, namespace)]);
      const milo = { clusters: [proxy.config({ projects: 'milo' })] };
      const flags = ['--reason', 'a drill', ...configFlags(proxy, ['milo-quota'], milo)];
      const plan = async () => {
        const { findings } = await product(claims.rule, milo).sweep({}, { apply: false });
        return Object.fromEntries(findings.map(({ cluster, outcome }) => [cluster, outcome]));
      };

      expect((await call('pause', '--cluster', 'lab', ...flags)).stderr).toContain("--cluster 'lab/*'");
      expect(await plan()).toEqual({ lab: 'waiting', 'lab/orchard': 'planned' });
      expect(await call('pause', ...flags)).toMatchObject({ code: 0, stderr: '' });
      expect(await plan()).toEqual({ lab: 'waiting', 'lab/orchard': 'waiting' });
    });

    it('pause works where the config allows only dry runs', async () => {
      const dry = { mode: 'dry-run', clusters: [cluster.config({ mode: 'dry-run' })] };
      const flags = configFlags(cluster, ['milo-quota'], dry);
      expect((await call('pause', '-n', namespace, '--reason', 'a drill', ...flags)).code).toBe(0);
      expect(await annotationsOf(namespace)).toEqual({ [PAUSED]: 'a drill' });
    });

    it('a pause that did not happen never exits 0', async () => {
      const stranger = ['--kubeconfig', cluster.user('stranger').kubeconfig];
      expect((await call('pause')).code).toBe(2);
      expect((await call('pause', '-n', 'no-such', '--reason', 'a drill')).code).not.toBe(0);
      expect((await call('pause', '--reason', 'a drill', ...stranger)).code).toBe(1);
      expect(await annotationsOf('kube-system')).toEqual({});
    });

    it.each([[[]], [['--read-only']]])('rbac %j grants the read', async (flags: string[]) => {
      await Promise.all([claims.arrange(cluster, namespace), pause(namespace)]);
      const user = flags.length ? 'reader' : 'reclaimer';
      const identity = { config: () => cluster.config({ tokenFile: cluster.user(user).tokenFile }) };
      const { stdout } = await call('rbac', '--user', user, ...flags, ...configFlags(cluster, ['milo-quota']));
      const revoke = await applyRbac(cluster, stdout);
      onTestFinished(async () => void (await revoke()));

      const report = await impatient(identity, ['milo-quota']).sweep({ namespace }, { apply: !flags.length });
      expect([outcomes(report), report.warnings]).toEqual([{ 'httpproxy-dead': 'waiting' }, undefined]);
    });

    it('doctor says so when the identity may not read Namespaces', async () => {
      const identity = { config: () => cluster.config({ tokenFile: cluster.user('stranger').tokenFile }) };
      const { stdout } = await call('doctor', '-o', 'json', ...configFlags(identity, ['milo-quota']));
      const complaints = JSON.parse(stdout).checks.filter((check: any) => check.status !== 'pass');
      expect(JSON.stringify(complaints)).toMatch(/namespaces/);
    });
  });
});
