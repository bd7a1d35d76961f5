import { randomUUID } from 'node:crypto';
import { beforeAll, beforeEach, expect, it } from 'vitest';
import { systemClock } from '../../../shared/clock.js';
import { defineConfig, type Problem } from '../../../shared/index.js';
import { createRuntime } from '../../../shared/reconcile/runtime.js';
import { scanFleet } from '../../../shared/scan/scan.js';
import {
  configMap,
  heldWidget,
  type KubeObject,
  namespaceObject,
  orphan,
  referenceTo,
  startProxy,
  webhookConfiguration,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { armAndSweep, chainsOf, reportOf, run, suggest, summaryOf } from './support.js';

const gone = (name = 'gone', overrides?: object) =>
  referenceTo(configMap('', name), { uid: randomUUID(), ...overrides });
const ownedBy = (...ownerReferences: object[]) => ({ metadata: { ownerReferences } });
const verdictOf = (problem: Problem) => ('flaw' in problem ? problem.flaw : problem.type);

const clusterRole = (name: string, ...ownerReferences: object[]): KubeObject => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRole',
  metadata: { name, ownerReferences },
});

/** A scan in this process, whose pauses for the garbage collector take no time. */
async function scanned(server: { config(): object }, options: object, sleep = async () => {}) {
  const runtime = createRuntime(defineConfig({ clusters: [server.config()] }), { ...systemClock, sleep });
  return (await scanFleet(runtime, { stuckFor: 0, ...options }).finally(runtime.close)).report;
}

// No garbage collector runs here, as it would delete most of these at once.
describeWith(['cluster'], 'a scan of ownerReferences', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let dependents: KubeObject[];

  beforeEach(() => proxy.reset());
  beforeAll(async () => {
    const [home, , owner, abroad] = await cluster.createAll([
      ...['home', 'abroad'].map((name) => namespaceObject(name)),
      configMap('home', 'owner'),
      configMap('abroad', 'foreigner'),
    ]);
    const references = {
      sound: [referenceTo(owner)],
      'lower-case': [referenceTo(owner, { kind: 'configmap' })],
      'of-namespace': [referenceTo(home)],
      dangling: [gone(), gone('also-gone')],
      restored: [gone('owner')],
      'half-dead': [referenceTo(owner), gone()],
      crossing: [referenceTo(abroad)],
      misnamed: [referenceTo(owner, { name: 'other' })],
      miskinded: [referenceTo(owner, { kind: 'Secret' })],
      uninstalled: [gone('x', { apiVersion: 'uninstalled.example.com/v1' })],
      outdated: [referenceTo(owner, { apiVersion: 'v1beta1' })],
      database: [gone()],
      slashed: [referenceTo(owner, { apiVersion: '/v1' })],
      impossible: [gone('My_Pod', { kind: 'Pod' })],
    };
    dependents = await cluster.createAll([
      ...Object.entries(references).map(([name, all]) => configMap('home', name, ownedBy(...all))),
      heldWidget('home', 'bucket', {
        metadata: { ownerReferences: [gone()], finalizers: ['finalizer.managedresource.crossplane.io'] },
      }),
      clusterRole('upward', referenceTo(owner)),
      clusterRole('stray', gone('gone', { kind: 'Namespace' })),
    ]);
    const database = dependents.find(({ metadata }) => metadata.name === 'database')!;
    await cluster.create({
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { namespace: 'home', name: 'data', ownerReferences: [referenceTo(database)] },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    });
  });

  const IN_HOME = {
    dangling: 'dangling-owner',
    restored: 'dangling-owner',
    database: 'dangling-owner',
    bucket: 'dangling-owner',
    impossible: 'impossible-name',
    'half-dead': 'gone',
    crossing: 'other-namespace',
    misnamed: 'other-name',
    miskinded: 'other-kind',
    uninstalled: 'unserved-kind',
    outdated: 'unserved-version',
  };

  it.each([
    [{}, { ...IN_HOME, upward: 'namespaced-owner', stray: 'dangling-owner' }],
    [{ namespace: 'home' }, IN_HOME],
  ])('reports each flaw that kubectl-check-ownerreferences knows, with %j', async (options, expected) => {
    const { ok, problems } = await scanned(cluster, options);
    expect(ok).toBe(true);
    expect(Object.fromEntries(problems.map((each) => [each.object.name, verdictOf(each)]))).toEqual(expected);
  });

  it('only counts what has not lasted', async () => {
    expect(await reportOf(cluster, 'scan', '--stuck-for', '1d')).toMatchObject({
      problems: [],
      younger: { length: 13 },
    });
  });

  it('takes no owner for gone whose kind cannot be read', async () => {
    const namespace = await cluster.namespace();
    const dependent = await cluster.create(configMap(namespace, 'c', ownedBy(gone('s', { kind: 'Secret' }))));
    proxy.intercept(
      ({ path }) => path.includes('/secrets'),
      (_request, { reply }) => reply(404, 'page not found'),
    );
    expect(await scanned(proxy, { namespace })).toMatchObject({
      ok: false,
      problems: [],
      errors: [{ cluster: 'lab', unread: 'Secret' }],
    });
    await cluster.delete(dependent);
  });

  it('finds an owner that was created after its kind was listed', async () => {
    const namespace = await cluster.namespace();
    const owner = await cluster.create(heldWidget(namespace, 'late'));
    await cluster.create(configMap(namespace, 'c', ownedBy(referenceTo(owner))));
    const early = proxy.intercept(
      ({ path }) => path.endsWith('/widgets'),
      async (_request, { forward, reply }) => reply(200, { ...(await forward()).body, items: [] }),
    );
    expect(await scanned(proxy, { namespace })).toMatchObject({ ok: true, problems: [] });
    expect(early.hits).toBeGreaterThan(0);
  });

  it('passes over a dependent that the garbage collector gets to meanwhile', async () => {
    const namespace = await cluster.namespace();
    const dependent = await cluster.create(configMap(namespace, 'next-in-line', ownedBy(gone())));
    const inThePause = async () => void (await cluster.delete(dependent));
    expect(await scanned(cluster, { namespace }, inThePause)).toMatchObject({ ok: true, problems: [], younger: [] });
  });

  it.each([
    ['in its own namespace', 'default'],
    ['in another namespace', 'abroad'],
  ])('only counts a dependent while the garbage collector works off a backlog %s', async (_where, busy) => {
    const waiting = await cluster.create(configMap('default', 'waiting', ownedBy(gone())));
    const backlog = await cluster.createAll(
      [1, 2, 3].map((number) => configMap(busy, `ahead-${number}`, ownedBy(gone()))),
    );
    // The collector takes one of them in each of the scan's pauses.
    const sleep = async () => void (await cluster.delete(backlog.pop()!));
    const report = await scanned(cluster, { namespace: 'default' }, sleep);
    await cluster.delete(waiting);
    expect(report).toMatchObject({ ok: true, problems: [], younger: [{ type: 'dangling-owner' }] });
  });

  it('reports a dependent while healthy ones come and go in other namespaces', async () => {
    const namespace = await cluster.namespace();
    const dependent = await cluster.create(configMap(namespace, 'left', ownedBy(gone())));
    const owner = await cluster.create(heldWidget('abroad', 'busy'));
    const healthy = await cluster.createAll(
      [1, 2, 3].map((number) => configMap('abroad', `passing-${number}`, ownedBy(referenceTo(owner)))),
    );
    const report = await scanned(cluster, { namespace }, async () => void (await cluster.delete(healthy.pop()!)));
    await cluster.delete(dependent);
    expect(report.problems.map(summaryOf)).toEqual(['dangling-owner ConfigMap/left']);
  });

  it('reports a dependent whose kind may be listed, but not read by name', async () => {
    const namespace = await cluster.namespace();
    const dependent = await cluster.create(configMap(namespace, 'left', ownedBy(gone('s', { kind: 'Secret' }))));
    proxy.intercept(
      ({ path }) => path.includes('/configmaps/'),
      (_request, { reply }) => reply(403),
    );
    const report = await scanned(proxy, { namespace });
    await cluster.delete(dependent);
    expect([report.errors, report.problems.map(summaryOf)]).toEqual([[], ['dangling-owner ConfigMap/left']]);
  });

  it('blames a dead webhook for the deletions that it selects, and for no others', async () => {
    const namespace = await cluster.namespace();
    const rules = [{ operations: ['DELETE'], apiGroups: [''], apiVersions: ['*'], resources: ['configmaps'] }];
    const objects = await cluster.createAll([
      webhookConfiguration('guard', namespace, { rules, objectSelector: { matchLabels: { guarded: 'yes' } } }),
      configMap(namespace, 'guarded', { metadata: { labels: { guarded: 'yes' }, ownerReferences: [gone()] } }),
      configMap(namespace, 'plain', ownedBy(gone())),
    ]);
    const { problems } = await scanned(cluster, { namespace });
    expect(problems.map((each) => [each.object.name, ...chainsOf(each)])).toEqual([
      ['guard'],
      ['guarded', 'ValidatingWebhookConfiguration/guard'],
      ['plain'],
    ]);
    await armAndSweep(cluster, await suggest(cluster, '-n', namespace));
    expect(await Promise.all(objects.map(cluster.exists))).toEqual([false, false, false]);
  });

  it('leaves to a preset the records that it knows', async () => {
    const namespace = await cluster.namespace();
    const claim = await orphan(cluster, namespace, 'kiosk');
    const { problems } = await scanned(cluster, { namespace });
    expect(problems.map(summaryOf)).toContain(`stale-record ResourceClaim/${claim.metadata.name}`);

    const suggested = await suggest(cluster, '-n', namespace);
    expect(suggested.text.match(/^ +(preset|type): .*/gm)).toEqual(['    preset: milo-quota']);
    expect(await armAndSweep(cluster, suggested)).toEqual([`ResourceClaim/${claim.metadata.name}`]);
  });

  it('suggests rules that do nothing until armed, and then delete only what plainly dangles', async () => {
    const suggested = await suggest(cluster);
    const latecomer = await cluster.create(configMap('home', 'latecomer', ownedBy(gone())));
    expect(await run(proxy, 'sweep', '--config', suggested.file, '--apply')).toMatchObject({ code: 0 });
    expect(proxy.requests.filter(({ method }) => method !== 'GET')).toEqual([]);

    expect((await armAndSweep(cluster, suggested)).sort()).toEqual(['ClusterRole/stray', 'ConfigMap/dangling']);
    for (const object of [...dependents, latecomer])
      expect(await cluster.get(object)).toEqual(
        ['stray', 'dangling'].includes(object.metadata.name) ? undefined : object,
      );
  });
});
