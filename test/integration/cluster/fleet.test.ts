import { afterEach, beforeAll, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { Watcher } from '../../../shared/controller/watch.js';
import {
  auditEvent,
  eventually,
  heldWidget,
  type KubeObject,
  orphan,
  project,
  type ProxiedRequest,
  reclaim,
  startProxy,
  writeTemp,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { gone, logged, serve, tunnel } from '../queue/events.support.js';
import { isWrite, reclaimer } from '../harness.js';

const SUSPENDED = { type: 'Suspended', reason: 'Billing', message: '', lastTransitionTime: '2026-01-01T00:00:00Z' };

describeWith(['cluster'], "Milo's projects", () => {
  // Two servers make three control planes: `plum` shares the root's store, so no test acts on both.
  const [root, orchard] = [useCluster(), useCluster()];
  const proxy = use(() => startProxy(root, { projects: (name) => (name === 'orchard' ? orchard : root) }));
  const milo = (cluster: object = {}, overrides: object = {}) =>
    reclaimer(proxy, ['milo-quota'], {
      clusters: [proxy.config({ name: 'milo', projects: 'milo', ...cluster })],
      ...overrides,
    });
  const projectsAsked = () => [...new Set(proxy.requests.flatMap(({ project }) => project ?? []))].sort();
  const hangPlum = () =>
    proxy.intercept(
      ({ project }) => project === 'plum',
      (_request, { hang }) => hang(),
    );
  let namespace: string;

  beforeAll(async () => {
    const leaving = project('leaving', { metadata: { finalizers: ['example.com/hold'] } });
    await root.createAll([project('orchard'), project('plum'), project('unready', { status: null }), leaving]);
    await root.delete(leaving);
  });

  beforeEach(async () => {
    proxy.reset();
    namespace = await root.namespace();
    await orchard.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
  });

  const twins = () => Promise.all([orphan(root, namespace, 'a'), orphan(orchard, namespace, 'a')]);
  const survivors = ([inRoot, inOrchard]: KubeObject[]) =>
    Promise.all([root.exists(inRoot!), orchard.exists(inOrchard!)]);
  const deletion = (project?: string, overrides?: object) => auditEvent({ namespace, name: 'a', project }, overrides);
  const annotated = (annotations: object) => deletion(undefined, { annotations });

  it.each<[string, () => object, Record<string, string>, boolean[]]>([
    ["a project's scope", () => deletion('orchard'), {}, [true, false]],
    ['a project in the attribute', () => deletion(), { cluster: 'milo/orchard' }, [true, false]],
    ['no scope', () => deletion(), {}, [false, true]],
    [
      "an organization's scope",
      () =>
        annotated({
          'platform.miloapis.com/scope.type': 'Organization',
          'platform.miloapis.com/scope.name': 'orchard',
        }),
      {},
      [false, true],
    ],
  ])('an event with %s acts in one control plane', async (_name, event, attributes, left) => {
    const claims = await twins();
    expect((await milo().event(event(), attributes)).counts).toEqual({ checked: 1, released: 1 });
    expect(await survivors(claims)).toEqual(left);
  });

  it("judges each claim by its own control plane's owners", async () => {
    await Promise.all([orphan(root, namespace, 'a'), tunnel(orchard, namespace, 'a')]);
    await Promise.all([tunnel(root, namespace, 'b'), orphan(orchard, namespace, 'b')]);

    const { findings } = await milo({ projectNames: { exclude: ['plum'] } }).sweep({ namespace }, { all: true });

    expect(findings.map(({ cluster, holder, outcome }) => `${cluster} ${holder.name} ${outcome}`).sort()).toEqual([
      'milo httpproxy-a released',
      'milo httpproxy-b live',
      'milo/orchard httpproxy-a live',
      'milo/orchard httpproxy-b released',
    ]);
    const discovery = proxy.requests.filter(({ path }) => /\/apis$|\/v1(alpha1?)?$/.test(path));
    expect(new Set(discovery.map(({ project }) => project ?? 'root'))).toEqual(new Set(['root']));
  });

  it.each(['absent', 'unready', 'leaving', 'plum', '', '*', 'orchard/../plum'])(
    'an event of the project "%s" causes no request to a project, and no write',
    async (name) => {
      await twins();
      const scope = { 'platform.miloapis.com/scope.type': 'Project', 'platform.miloapis.com/scope.name': name };
      const report = await milo({ projectNames: { exclude: ['plum'] } }).event(annotated(scope));
      expect(report).toMatchObject({ ok: true, counts: { checked: 0 } });
      expect(projectsAsked()).toEqual([]);
      expect(proxy.requests.filter(isWrite)).toEqual([]);
    },
  );

  it.each<[string | undefined, object | undefined, string[]]>([
    [undefined, undefined, ['milo', 'milo/orchard', 'milo/plum']],
    ['milo', undefined, ['milo']],
    ['milo/*', undefined, ['milo/orchard', 'milo/plum']],
    ['milo/orchard', undefined, ['milo/orchard']],
    [undefined, { include: ['or*'] }, ['milo', 'milo/orchard']],
  ])('the selector %s with projectNames %j sweeps %j', async (cluster, projectNames, expected) => {
    await twins();
    const report = await milo({ projectNames }).sweep({ cluster, namespace }, { apply: false });
    expect(report.findings.map(({ cluster }) => cluster)).toEqual(expected);
    expect(projectsAsked()).toEqual(expected.flatMap((name) => name.split('/').slice(1)));
  });

  it("a cluster's own dry-run holds in its projects, and in no other cluster", async () => {
    const claims = await twins();
    const clusters = [proxy.config({ name: 'milo', projects: 'milo', mode: 'dry-run' }), root.config()];
    const { event } = milo({}, { clusters });

    expect(await event(deletion('orchard'), { cluster: 'milo' })).toMatchObject({
      dryRun: true,
      counts: { planned: 1 },
    });
    expect(await event(deletion(), { cluster: 'lab' })).toMatchObject({ dryRun: false, counts: { released: 1 } });
    expect(await survivors(claims)).toEqual([false, true]);
  });

  it('a project that hangs, with more events than the server has slots, delays no other', async () => {
    const claim = await orphan(orchard, namespace, 'a');
    const hang = hangPlum();
    const { event, sweep } = milo({}, { concurrency: 4, requestTimeout: '10m' });
    const stuck = Array.from({ length: 8 }, () => event(deletion('plum')));
    await eventually(() => hang.hits > 0);

    expect((await event(deletion('orchard'))).counts.released).toBe(1);
    expect(await orchard.exists(claim)).toBe(false);
    const second = await orphan(orchard, namespace, 'b');
    const swept = sweep({ cluster: 'milo/*', namespace });
    await gone(orchard, second);

    hang.remove();
    proxy.dropConnections();
    await Promise.all([...stuck, swept]);
  });

  describe('a suspended project', () => {
    const setSuspended = (status: string) =>
      root.patch(
        project('orchard'),
        { status: { conditions: [...project('orchard').status.conditions, { ...SUSPENDED, status }] } },
        'status',
      );
    const readsProject = ({ path }: ProxiedRequest) => path.endsWith('/projects/orchard');
    afterEach(() => setSuspended('False'));

    it('keeps its records from events and forced sweeps, until it is reinstated', async () => {
      const claims = await twins();
      await setSuspended('True');
      const { event, sweep, advance, journal } = milo({ projectNames: { exclude: ['plum'] } });
      const waiting = { outcome: 'waiting', reason: expect.stringContaining('project orchard is suspended') };

      expect((await event(deletion('orchard'))).findings).toMatchObject([waiting]);
      expect(journal()).toEqual([]);
      expect((await sweep({ namespace }, { force: true })).counts).toEqual({ checked: 2, released: 1, waiting: 1 });
      expect(await survivors(claims)).toEqual([false, true]);

      await setSuspended('False');
      advance(10_000);
      expect((await event(deletion('orchard'))).counts.released).toBe(1);
    });

    it.each([
      ['is suspended', () => setSuspended('True'), 'waiting'],
      ["can't be read", () => proxy.intercept(readsProject, (_request, { reply }) => reply(403)), 'unknown'],
    ])('is written no more once it %s, though it was seen Ready 10 s before', async (_name, change, outcome) => {
      const { event, advance } = milo();
      await event(deletion('orchard'));
      await orphan(orchard, namespace, 'a');
      await change();
      advance(10_000);

      expect((await event(deletion('orchard'))).findings).toMatchObject([{ outcome }]);
      expect(proxy.requests.filter(isWrite)).toEqual([]);
    });

    it('costs a release no second read of the project', async () => {
      await orphan(orchard, namespace, 'a');
      expect((await milo().event(deletion('orchard'))).counts.released).toBe(1);
      expect(proxy.requests.filter(readsProject)).toHaveLength(1);
    });
  });

  it('a project that is down fails alone', async () => {
    const claims = await twins();
    proxy.intercept(
      ({ project }) => project === 'plum',
      (_request, { reply }) => reply(503),
    );
    const report = await milo().sweep({ namespace });
    expect(report).toMatchObject({ ok: false, errors: [{ cluster: 'milo/plum', retryable: true }] });
    expect(await survivors(claims)).toEqual([false, false]);
  });

  describe("while the projects can't be read", () => {
    const command = (...args: string[]) => {
      const clusters = [proxy.config({ name: 'milo', projects: 'milo' })];
      return reclaim([...args, '--config', writeTemp('reclaim.yaml', { clusters })]);
    };
    beforeEach(() => {
      proxy.intercept(
        ({ path, project }) => !project && /\/projects(\/orchard)?$/.test(path),
        (_request, { reply }) => reply(403),
      );
    });

    it.each([
      'explain namespace/shop',
      'explain namespace/default',
      'explain namespace/default --cluster milo/orchard',
      'fix',
    ])("%s says so, and doesn't take the root for the whole fleet", async (line) => {
      const stderr = expect.stringMatching(/^error: .*cannot read the projects/);
      expect(await command(...line.split(' '))).toMatchObject({ code: 1, stdout: '', stderr });
    });

    it('explain names the gap beside what it found in the root', async () => {
      await root.delete(await root.create(heldWidget(namespace, 'cart')));
      const { stdout } = await command('explain', 'widget/cart', '-n', namespace, '-o', 'json');
      expect(JSON.parse(stdout)).toMatchObject({
        problems: [{ type: 'stuck-finalizer' }],
        errors: [{ cluster: 'milo', message: expect.stringContaining('cannot read the projects') }],
      });
    });

    it("quota doesn't say that a namespace is nowhere", async () => {
      expect((await command('quota', '-n', 'shop')).stderr).not.toContain('there is no namespace');
    });

    it("rbac --scan prints the role for a project's server", async () => {
      const { code, stdout } = await command('rbac', '--scan', '--user', 'auditor', '--cluster', 'milo/orchard');
      expect([code, stdout]).toEqual([0, expect.stringContaining('kind: ClusterRole')]);
    });
  });

  it("the watch hears one project while another hangs, and doesn't put off its next look", async () => {
    const { owner, claim } = await tunnel(orchard, namespace, 'a');
    const namesake = await orphan(root, namespace, 'a');
    const hang = hangPlum();
    const { runtime, advance } = milo({}, { requestTimeout: '10m', watch: { rediscover: '200ms' } });
    const [stop, logs] = [new AbortController(), [] as Record<string, any>[]];
    const log = (_severity: string, _message: string, fields: object) => void logs.push(fields);
    const done = new Watcher({ runtime, log, signal: stop.signal, enforce: true }, { cluster: 'milo/*' }).run();
    onTestFinished(async () => void (await (stop.abort(), done)));
    await logged({ logs }, 'watch');

    await orchard.delete(owner);
    await logged({ logs }, 'run');
    expect(await survivors([namesake, claim])).toEqual([true, false]);

    // The hang ends in a fault an hour later.
    expect(hang.hits).toBeGreaterThan(0);
    advance(3_600_000);
    hang.remove();
    proxy.intercept(
      ({ project }) => project === 'plum',
      (_request, { reply }) => reply(503),
    );
    proxy.dropConnections();
    await eventually(
      () => logs.filter(({ event, cluster }) => event === 'error' && cluster === 'milo/plum').length > 1,
      { timeout: 90_000 },
    );
  });

  it("unblock asks about a tenant's rights in their project, and uses no path of one that doesn't exist", async () => {
    const claims = await twins();
    const subjects = [{ kind: 'User', name: 'tenant' }];
    const roleRef = { kind: 'ClusterRole', name: 'cluster-admin' };
    const metadata = { namespace, name: 'tenant' };
    await orchard.create({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'RoleBinding',
      metadata,
      subjects,
      roleRef,
    });
    const unblock = await serve('unblock', { config: milo().config });
    const headers = { authorization: `Bearer ${root.user('tenant').token}` };
    const ask = async (cluster: string) => (await unblock.post({ cluster, namespace }, { headers })).status;

    expect([await ask('milo/absent'), await ask('milo/*'), await ask('milo')]).toEqual([403, 403, 403]);
    expect(projectsAsked()).toEqual([]);
    expect([await ask('milo/plum'), await ask('milo/orchard')]).toEqual([403, 200]);
    expect(await survivors(claims)).toEqual([true, false]);
  });
});
