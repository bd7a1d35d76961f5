import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { get } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeEach, expect, it } from 'vitest';
import {
  bundleState,
  type Cluster,
  configMap,
  gkeLogEntry,
  type KubeObject,
  pod,
  startProxy,
  tempDir,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { AT_ONCE, isWrite, reclaimer } from '../harness.js';

const LISTS = {
  podStatuses: ['', 'pods'],
  serviceStatuses: ['', 'services'],
  configMapStatuses: ['', 'configmaps'],
  secretStatuses: ['', 'secrets'],
  deploymentStatuses: ['apps', 'deployments'],
  daemonSetStatuses: ['apps', 'daemonsets'],
  statefulSetStatuses: ['apps', 'statefulsets'],
  jobStatuses: ['batch', 'jobs'],
  ingressStatuses: ['networking.k8s.io', 'ingresses'],
  csrStatuses: ['certificates.k8s.io', 'certificatesigningrequests'],
};

describeWith(['cluster'], 'ResourceBundleState', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  beforeEach(() => proxy.reset());

  /** One object for each typed list, in the order of LISTS. */
  function members(namespace: string, name: string): Promise<KubeObject[]> {
    const metadata = { namespace, name };
    const labels = { app: name };
    const template = { metadata: { labels }, spec: pod(namespace, name).spec };
    const workload = (kind: string) => ({
      apiVersion: 'apps/v1',
      kind,
      metadata,
      spec: { selector: { matchLabels: labels }, template },
    });
    const backend = { service: { name, port: { number: 80 } } };
    return cluster.createAll([
      pod(namespace, name),
      { apiVersion: 'v1', kind: 'Service', metadata, spec: { clusterIP: 'None' } },
      configMap(namespace, name),
      { apiVersion: 'v1', kind: 'Secret', metadata },
      ...['Deployment', 'DaemonSet', 'StatefulSet'].map(workload),
      {
        apiVersion: 'batch/v1',
        kind: 'Job',
        metadata,
        spec: { template: { spec: { ...template.spec, restartPolicy: 'Never' } } },
      },
      { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', metadata, spec: { defaultBackend: backend } },
      {
        apiVersion: 'certificates.k8s.io/v1',
        kind: 'CertificateSigningRequest',
        metadata: { name: `${namespace}-${name}` },
        spec: { signerName: 'example.com/signer', usages: ['client auth'], request: signingRequest() },
      },
    ]);
  }

  const remove = (object: KubeObject) => cluster.delete(object, { propagationPolicy: 'Background' });

  it("removes the dead entry of every list of ONAP's shape in one write, and nothing else", async () => {
    const namespace = await cluster.namespace();
    const [first, dead, last] = [
      await members(namespace, 'first'),
      await members(namespace, 'dead'),
      await members(namespace, 'last'),
    ];
    const extra = { status: { ready: true, resourceCount: 7 } };
    const bundle = await cluster.create(bundleState(namespace, 'app', [...first, ...dead, ...last], extra));
    await Promise.all(dead.map(remove));
    const bundles = reclaimer(proxy, ['resource-bundle-state']);

    const report = await bundles.sweep({ namespace });

    expect(report.counts).toEqual({ checked: 30, live: 20, released: 10 });
    const after = await cluster.get(bundle);
    expect(after?.status).toEqual(bundleState(namespace, 'app', [...first, ...last], extra).status);
    expect(after?.spec).toEqual(bundle.spec);
    expect(proxy.requests.filter(({ method }) => method === 'PATCH').map(({ path }) => path)).toEqual([
      `${await cluster.pathOf(bundle)}/status`,
    ]);
    const { ready, resourceCount, ...lists } = bundle.status;
    const before = { metadata: { uid: bundle.metadata.uid }, status: lists };
    expect(bundles.journal()).toMatchObject([{ action: 'removeEntries', before, removed: { length: 10 } }]);

    proxy.reset();
    await bundles.sweep({ namespace });
    expect(proxy.requests.filter(isWrite)).toEqual([]);
  });

  it("hears the deletion of each list's kind, in EMCO's shape, where an entry may be only a name", async () => {
    const namespace = await cluster.namespace();
    const objects = await members(namespace, 'app');
    const lists = Object.keys(LISTS);
    const status = Object.fromEntries(
      lists.map((list, index) => [list, [{ metadata: { name: objects[index].metadata.name }, spec: {} }]]),
    );
    const bundle = await cluster.create({ ...bundleState(namespace, 'app'), status });
    await Promise.all(objects.map(remove));
    const bundles = reclaimer(cluster, ['resource-bundle-state']);

    for (const [index, [list, [group, resource]]] of Object.entries(LISTS).entries()) {
      const report = await bundles.event(gkeLogEntry({ group, resource, ...objects[index].metadata }));
      expect(report.findings).toMatchObject([{ outcome: 'released', entry: `status.${list}[0]` }]);
      expect((await cluster.get(bundle))?.status).toEqual(Object.assign(status, { [list]: [] }));
    }
  });

  it('reads resourceStatuses of any kind, and takes absent and null lists as empty', async () => {
    const namespace = await cluster.namespace();
    await cluster.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace, name: 'here' } });
    const entry = (group: string, kind: string, name: string, more = {}) => ({
      group,
      version: 'v1',
      kind,
      name,
      res: 'e30=',
      ...more,
    });
    const staying = [
      entry('', 'ServiceAccount', 'here', { namespace }),
      entry('rbac.authorization.k8s.io', 'ClusterRole', 'system:node'),
      entry('absent.example.com', 'Gadget', 'a'),
    ];
    const dead = [
      entry('', 'ServiceAccount', 'gone'),
      entry('rbac.authorization.k8s.io', 'ClusterRole', 'system:gone'),
    ];
    const bundle = await cluster.create({
      ...bundleState(namespace, 'app'),
      status: { podStatuses: null, resourceStatuses: [dead[0], ...staying, dead[1]] },
    });

    const report = await reclaimer(cluster, ['resource-bundle-state']).sweep({ namespace });

    expect(report.counts).toEqual({ checked: 5, live: 2, released: 2, unknown: 1 });
    expect((await cluster.get(bundle))?.status).toEqual({ ...bundle.status, resourceStatuses: staying });
  });

  it('keeps an entry whose object was re-created, since the monitor goes on using it', async () => {
    const namespace = await cluster.namespace();
    const old = await cluster.create(configMap(namespace, 'a'));
    await cluster.create(bundleState(namespace, 'app', [old]));
    await cluster.delete(old);
    await cluster.create(configMap(namespace, 'a'));
    expect((await reclaimer(cluster, ['resource-bundle-state']).sweep({ namespace })).counts).toEqual({
      checked: 1,
      kept: 1,
    });
  });

  it('loses nothing of a writer that reorders and extends the ledger between our read and our write', async () => {
    const namespace = await cluster.namespace();
    const [dead, live, added] = await cluster.createAll(
      ['dead', 'live', 'added'].map((name) => configMap(namespace, name)),
    );
    const bundle = await cluster.create(bundleState(namespace, 'app', [dead, live]));
    await cluster.delete(dead);
    const race = proxy.intercept(
      ({ method }) => method === 'PATCH',
      () =>
        cluster.patch(
          bundle,
          { status: { ...bundleState(namespace, 'app', [live, added, dead]).status, resourceCount: 3 } },
          'status',
        ),
      { times: 1 },
    );

    const report = await reclaimer(proxy, ['resource-bundle-state']).sweep({ namespace });

    expect(race.hits).toBe(1);
    expect(report).toMatchObject({ ok: true, counts: { released: 1 } });
    expect((await cluster.get(bundle))?.status).toEqual({
      ...bundleState(namespace, 'app', [live, added]).status,
      resourceCount: 3,
    });
  });

  const roster = (ledgers: object[], more = {}) => ({
    name: 'rosters',
    type: 'entries',
    holder: { group: 'example.com', kind: 'Roster' },
    ...AT_ONCE,
    ledgers,
    ...more,
  });
  const owner = { kind: 'ConfigMap', name: { cel: 'entry' } };
  const rosterObject = (namespace: string, fields: object) => ({
    apiVersion: 'example.com/v1',
    kind: 'Roster',
    metadata: { namespace, name: 'r' },
    ...fields,
  });

  it('handles ledgers and counts on both sides of the status subresource', async () => {
    const namespace = await cluster.namespace();
    await cluster.create(configMap(namespace, 'live'));
    const holder = await cluster.create(
      rosterObject(namespace, { spec: { wanted: ['dead', 'live'] }, status: { seen: ['live', 'dead', 'dead'] } }),
    );
    const rule = roster([
      { path: 'spec.wanted', owner, count: 'status.sizes.wanted' },
      { path: 'status.seen', owner, count: 'status.sizes.seen' },
    ]);

    expect(await reclaimer(cluster, [rule]).sweep({ namespace })).toMatchObject({ ok: true, counts: { released: 3 } });
    const { spec, status } = (await cluster.get(holder))!;
    expect({ spec, status }).toEqual({
      spec: { wanted: ['live'] },
      status: { seen: ['live'], sizes: { wanted: 1, seen: 1 } },
    });
  });

  it.each([3, 600])('leaves 64-bit integers exact when it removes %i entries', async (dead) => {
    const namespace = await cluster.namespace();
    await cluster.create(configMap(namespace, 'live'));
    const items = [
      ...Array.from({ length: dead }, (_, index) => ({ name: `dead-${index}` })),
      { name: 'live', bytes: 'HUGE' },
    ];
    const body = JSON.stringify(rosterObject(namespace, { spec: { items } })).replace('"HUGE"', '9007199254740993');
    const path = `/apis/example.com/v1/namespaces/${namespace}/rosters`;
    await cluster.request('POST', path, body);
    const rosters = reclaimer(cluster, [
      roster([{ path: 'spec.items', owner: { kind: 'ConfigMap', name: { cel: 'entry.name' } } }]),
    ]);

    expect((await rosters.sweep({ namespace }, { force: true })).counts.released).toBe(dead);

    expect((await cluster.request('GET', `${path}/r`)).body.spec.items).toHaveLength(1);
    expect(await rawText(cluster, `${path}/r`)).toContain('"bytes":9007199254740993');
    expect(readFileSync(rosters.config.journal.file, 'utf8')).toContain('"bytes":9007199254740993');
  });

  it("releases a superseded entry only when its own ledger has the namesake's", async () => {
    const namespace = await cluster.namespace();
    const { uid } = (await cluster.create(configMap(namespace, 'a'))).metadata;
    const [old, current] = [
      { name: 'a', uid: 'old' },
      { name: 'a', uid },
    ];
    const holder = await cluster.create(rosterObject(namespace, { spec: { both: [old, current], alone: [old] } }));
    const pinned = { kind: 'ConfigMap', name: { cel: 'entry.name' }, uid: { cel: 'entry.uid' } };
    const rule = roster(
      [
        { path: 'spec.both', owner: pinned },
        { path: 'spec.alone', owner: pinned },
      ],
      { releaseSuperseded: true },
    );

    await reclaimer(cluster, [rule]).sweep({ namespace });

    expect((await cluster.get(holder))?.spec).toEqual({ both: [current], alone: [old] });
  });

  it('reports a path that leads to neither a list nor a map', async () => {
    const namespace = await cluster.namespace();
    await cluster.create(rosterObject(namespace, { spec: { wanted: 'a,b' } }));
    const report = await reclaimer(cluster, [roster([{ path: 'spec.wanted', owner }])]).sweep({ namespace });
    expect(report).toMatchObject({
      ok: false,
      findings: [{ outcome: 'unknown', reason: 'spec.wanted is neither a list nor a map' }],
    });
  });
});

function signingRequest(): string {
  const args = ['req', '-new', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-subj', '/CN=app'];
  return execFileSync('openssl', [...args, '-keyout', join(tempDir(), 'key.pem')], { stdio: 'pipe' }).toString(
    'base64',
  );
}

/** The sandbox's client would round what it parses. */
function rawText({ url, caFile, token }: Cluster, path: string): Promise<string> {
  const options = { ca: readFileSync(caFile), headers: { authorization: `Bearer ${token}` } };
  return new Promise((resolve, reject) =>
    get(url + path, options, (reply) => resolve(text(reply))).on('error', reject),
  );
}
