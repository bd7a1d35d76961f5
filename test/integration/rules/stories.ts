import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import {
  batchJob,
  type Call,
  type Cluster,
  clusterQuota,
  configMap,
  crd,
  deviceClaim,
  eventually,
  jobPod,
  type KubeObject,
  ownCrds,
  pod,
  projectRoot,
  roleBinding,
  serviceAccount,
  systemCrds,
  volumeAttachment,
  workloadOf,
} from '../../sandbox/index.js';
import { deploymentNamed, namespaceNamed } from '../user-rules.js';

const read = (path: string) => readFileSync(join(projectRoot, path), 'utf8');

/** Every rule that the docs show, and the examples of example-rules.yaml. */
export const documented: any[] = [
  ...['rules', 'presets'].flatMap((page) =>
    Array.from(read(`docs/${page}.md`).matchAll(/```yaml\n(.*?)```/gs), ([, block]) => block),
  ),
  read('test/integration/rules/example-rules.yaml'),
].flatMap((text) => parse(text));

export const documentedRule = (name: string): any => documented.find((rule) => rule.name === name);

export const OPERATOR = 'storage.example.com';

export const storyCrds = [
  ...ownCrds,
  ...systemCrds,
  crd({ group: 'example.com', kind: 'Pool' }),
  crd({ group: OPERATOR, kind: 'Volume' }),
  crd({ group: OPERATOR, kind: 'Snapshot', version: 'v1beta1', status: true }),
  crd({ group: OPERATOR, kind: 'Engine', scope: 'Cluster' }),
];

export const example = (
  kind: string,
  namespace: string | undefined,
  name: string,
  { metadata, ...fields }: any = {},
): KubeObject => ({
  apiVersion: 'example.com/v1',
  kind,
  metadata: { namespace, name, ...metadata },
  ...fields,
});

export function poolUser(namespace: string, name: string, pool: string, metadata?: object): KubeObject {
  const deployment = deploymentNamed(namespace, name);
  return { ...deployment, metadata: { namespace, name, labels: { pool }, ...metadata } };
}

export const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }: KubeObject) => ({
  ownerReferences: [{ apiVersion, kind, name, uid }],
});

export const volumeClaim = (namespace: string, name: string, owner?: KubeObject): KubeObject => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { namespace, name, ...(owner && ownedBy(owner)) },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
});

export const teamMember = (name: string, team: string): KubeObject => ({
  ...namespaceNamed(name),
  metadata: { name, labels: { team } },
});

export const team = (name: string, namespaces: unknown): KubeObject =>
  example('Team', undefined, name, { spec: { hard: { namespaces: 5 } }, status: { used: { namespaces } } });

/** With no controller manager, a deleted namespace stays until someone finalizes it. */
export async function removeNamespace(cluster: Cluster, name: string): Promise<void> {
  await cluster.delete(namespaceNamed(name));
  const terminating = (await cluster.get(namespaceNamed(name)))!;
  await cluster.request('PUT', `/api/v1/namespaces/${name}/finalize`, { ...terminating, spec: { finalizers: [] } });
}

/** A cluster in which all is well, and the one change that leaves a record behind. */
export interface Plot {
  /** The first is the one that the change affects, and the others may be. */
  holders: KubeObject[];
  change(): Promise<unknown>;
  /** How an audit log tells of the change. */
  call: Call;
  /** The part of a holder that matters. By default, that it exists. */
  view?: (holder: KubeObject) => unknown;
  /** That of each holder in the end. Undefined for one that is gone. */
  after: unknown[];
}

export type Story = (cluster: Cluster, ns: string) => Promise<Plot>;

/** By the preset's name. */
export const presetStories: Record<string, Story> = {
  async 'cluster-rbac-subjects'(cluster, ns) {
    const [dead] = await cluster.createAll([serviceAccount(ns, 'dead'), serviceAccount(ns, 'live')]);
    const subjects = ['dead', 'live'].map((name) => ({ kind: 'ServiceAccount', namespace: ns, name }));
    const binding = (name: string) => ({
      ...roleBinding(ns, name, subjects),
      kind: 'ClusterRoleBinding',
      metadata: { name },
    });
    return {
      holders: await cluster.createAll([binding(ns), binding(`system:${ns}`)]),
      change: () => cluster.delete(dead),
      call: { resource: 'serviceaccounts', namespace: ns, name: 'dead' },
      view: ({ subjects }) => subjects.map(({ name }: any) => name),
      after: [['live'], ['dead', 'live']],
    };
  },

  async 'dead-apiservices'(cluster, ns) {
    const group = `${ns}.example.com`;
    const service = await cluster.create({
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { namespace: ns, name: 'api' },
      spec: { ports: [{ port: 443 }] },
    });
    const holder = await cluster.create({
      apiVersion: 'apiregistration.k8s.io/v1',
      kind: 'APIService',
      metadata: { name: `v1.${group}` },
      spec: {
        group,
        version: 'v1',
        groupPriorityMinimum: 100,
        versionPriority: 1,
        service: { namespace: ns, name: 'api' },
      },
    });
    await eventually(async () => (await cluster.get(holder))!.status.conditions?.[0].status === 'False');
    const local = { ...holder, metadata: { name: 'v1.apps' } };
    return {
      holders: [holder, local],
      change: () => cluster.delete(service),
      call: { resource: 'services', namespace: ns, name: 'api' },
      after: [undefined, true],
    };
  },

  async 'dra-reservations'(cluster, ns) {
    const [dead, live] = await cluster.createAll([pod(ns, 'dead'), pod(ns, 'live')]);
    const other = { apiGroup: 'example.com', resource: 'simulations', name: 'dead', uid: 'uid-of-a-simulation' };
    const holders = await cluster.createAll([
      deviceClaim(ns, 'alone', [dead]),
      deviceClaim(ns, 'shared', [dead, live]),
      deviceClaim(ns, 'mixed', [dead], [other]),
    ]);
    const inUse = ({ status, metadata }: KubeObject) => ({
      allocation: status.allocation,
      finalizers: metadata.finalizers,
    });
    return {
      holders,
      change: () => cluster.delete(dead),
      call: { resource: 'pods', namespace: ns, name: 'dead' },
      view: ({ metadata: { finalizers }, status }) => ({
        finalizers,
        allocation: status.allocation,
        uids: status.reservedFor?.map(({ uid }: any) => uid),
      }),
      after: [{}, { ...inUse(holders[1]), uids: [live.metadata.uid] }, { ...inUse(holders[2]), uids: [other.uid] }],
    };
  },

  async 'job-pods'(cluster, ns) {
    const jobs = await cluster.createAll([batchJob(ns, 'again'), batchJob(ns, 'live')]);
    const holders = await cluster.createAll(jobs.map((job) => jobPod(job)));
    for (const holder of holders) await cluster.delete(holder);
    return {
      holders,
      async change() {
        await cluster.delete(jobs[0], { propagationPolicy: 'Background' });
        await cluster.create(batchJob(ns, 'again'));
      },
      call: { group: 'batch', resource: 'jobs', namespace: ns, name: 'again' },
      after: [undefined, true],
    };
  },

  async 'kueue-workloads'(cluster, ns) {
    const [dead, live, orphaning] = await cluster.createAll(
      ['dead', 'live-with-a-long-name', 'orphaning'].map((name) => batchJob(ns, name)),
    );
    await cluster.createAll([
      jobPod(dead, { status: { phase: 'Succeeded' } }),
      jobPod(orphaning, { metadata: { ownerReferences: null } }),
    ]);
    await cluster.delete(orphaning, { propagationPolicy: 'Background' });
    const ofAnotherKind = workloadOf({ ...dead, metadata: { namespace: ns, name: 'set', uid: 'uid-of-a-jobset' } });
    ofAnotherKind.metadata.name = 'jobset-set-1a2b3';
    return {
      holders: await cluster.createAll([...[dead, live, orphaning].map(workloadOf), ofAnotherKind]),
      change: () => cluster.delete(dead, { propagationPolicy: 'Background' }),
      call: { group: 'batch', resource: 'jobs', namespace: ns, name: 'dead' },
      after: [undefined, true, true, true],
    };
  },

  async 'node-leases'(cluster, ns) {
    const names = [`${ns}-dead`, `${ns}-live`];
    const [dead] = await cluster.createAll(
      names.map((name) => ({ apiVersion: 'v1', kind: 'Node', metadata: { name } })),
    );
    const lease = (name: string) => ({
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: { namespace: 'kube-node-lease', name },
      spec: { holderIdentity: name, renewTime: new Date().toISOString().replace('Z', '000Z') },
    });
    return {
      holders: await cluster.createAll(names.map(lease)),
      change: () => cluster.delete(dead),
      call: { resource: 'nodes', name: names[0] },
      after: [undefined, true],
    };
  },

  async 'openshift-cluster-quota'(cluster, ns) {
    const [second, third] = [await cluster.namespace(), await cluster.namespace()];
    return {
      holders: [await cluster.create(clusterQuota(ns, { [ns]: 1, [second]: 2, [third]: 3 }))],
      change: () => removeNamespace(cluster, second),
      call: { resource: 'namespaces', name: second },
      view: ({ status }) => status,
      after: [clusterQuota(ns, { [ns]: 1, [third]: 3 }).status],
    };
  },

  async 'rbac-subjects'(cluster, ns) {
    const [dead] = await cluster.createAll([serviceAccount(ns, 'dead'), serviceAccount(ns, 'live')]);
    const subjects = [
      { kind: 'ServiceAccount', namespace: ns, name: 'dead' },
      { kind: 'User', name: 'someone' },
      { kind: 'ServiceAccount', name: 'live' },
    ];
    return {
      holders: await cluster.createAll([
        roleBinding(ns, 'admins', subjects),
        roleBinding(await cluster.namespace(), 'guests', subjects.slice(0, 2)),
        roleBinding(ns, 'system:admins', subjects),
      ]),
      change: () => cluster.delete(dead),
      call: { resource: 'serviceaccounts', namespace: ns, name: 'dead' },
      view: ({ subjects }) => subjects.map(({ name }: any) => name),
      after: [['someone', 'live'], ['someone'], ['dead', 'someone', 'live']],
    };
  },

  async 'volume-attachments'(cluster, ns) {
    const nodes = await cluster.createAll(
      ['dead', 'live'].map((state) => ({ apiVersion: 'v1', kind: 'Node', metadata: { name: `${ns}-${state}` } })),
    );
    return {
      holders: await cluster.createAll(nodes.map(({ metadata }) => volumeAttachment(metadata.name))),
      change: () => cluster.delete(nodes[0]),
      call: { resource: 'nodes', name: `${ns}-dead` },
      after: [undefined, true],
    };
  },
};

/** By the name of a rule in the docs. */
export const ruleStories: Record<string, Story> = {
  async 'finished-seats'(cluster, ns) {
    const [first] = await cluster.createAll([pod(ns, 'again'), pod(ns, 'live')]);
    return {
      holders: await cluster.createAll(
        ['again', 'live'].map((name) => example('SeatLease', ns, name, { metadata: { labels: { pod: name } } })),
      ),
      async change() {
        await cluster.delete(first);
        await cluster.create(pod(ns, 'again', { status: { phase: 'Failed' } }));
      },
      call: { resource: 'pods', namespace: ns, name: 'again' },
      after: [undefined, true],
    };
  },

  async shifts(cluster, ns) {
    const [dead] = await cluster.createAll([pod(ns, 'dead'), pod(ns, 'live')]);
    const worker = (name: string, cpu: string, kind = 'Pod') => ({ kind, name, requests: { cpu, seats: 1 } });
    const [gone, live, robot] = [worker('dead', '1'), worker('live', '250m'), worker('dead', '250m', 'Robot')];
    const shifts = [
      { name: 'early', workers: [live, gone, robot], size: 3 },
      { name: 'late', workers: [gone], size: 1, lead: 'dead' },
    ];
    return {
      holders: [
        await cluster.create(example('Roster', ns, 'week', { status: { shifts, used: { cpu: '2500m', seats: 4 } } })),
      ],
      change: () => cluster.delete(dead),
      call: { resource: 'pods', namespace: ns, name: 'dead' },
      view: ({ status }) => status,
      after: [
        {
          shifts: [
            { name: 'early', workers: [live, robot], size: 2 },
            { name: 'late', workers: [], size: 0 },
          ],
          used: { cpu: '500m', seats: 2 },
        },
      ],
    };
  },

  async 'unused-pools'(cluster, ns) {
    const [last] = await cluster.createAll([
      poolUser(ns, 'web', 'small'),
      poolUser(ns, 'db', 'large'),
      poolUser(await cluster.namespace(), 'web', 'small'),
    ]);
    return {
      holders: await cluster.createAll(['small', 'large'].map((name) => example('Pool', ns, name))),
      change: () => cluster.delete(last),
      call: { group: 'apps', resource: 'deployments', namespace: ns, name: 'web' },
      after: [undefined, true],
    };
  },

  async 'settings-in-use'(cluster, ns) {
    const mounting = (name: string) =>
      pod(ns, name, {
        spec: {
          volumes: [
            { name: 'a', emptyDir: {} },
            { name: 'b', configMap: { name } },
          ],
        },
      });
    const [dead] = await cluster.createAll([mounting('dead'), mounting('live'), pod(ns, 'bare')]);
    const holders = await cluster.createAll(
      ['dead', 'live'].map((name) => configMap(ns, name, { metadata: { finalizers: ['example.com/in-use'] } })),
    );
    for (const holder of holders) await cluster.delete(holder);
    return {
      holders,
      change: () => cluster.delete(dead),
      call: { resource: 'pods', namespace: ns, name: 'dead' },
      after: [undefined, true],
    };
  },

  async 'storage-uninstalled'(cluster, ns) {
    const left = [`${OPERATOR}/replicas`, 'detach.example.com'];
    const snapshot = (name: string, finalizers: string[]) => ({
      apiVersion: `${OPERATOR}/v1beta1`,
      kind: 'Snapshot',
      metadata: { namespace: ns, name, finalizers },
    });
    const holders = await cluster.createAll([
      snapshot('a', [...left, 'backup.example.com/hold']),
      snapshot('in-use', left),
    ]);
    return {
      holders,
      change: () => cluster.delete(holders[0]),
      call: { group: OPERATOR, version: 'v1beta1', resource: 'snapshots', namespace: ns, name: 'a' },
      view: ({ metadata }) => metadata.finalizers,
      after: [['backup.example.com/hold'], left],
    };
  },

  async 'team-seats'(cluster, ns) {
    const [from, to] = [`${ns}-from`, `${ns}-to`];
    const [moving] = await cluster.createAll([
      teamMember(`${ns}-a`, from),
      teamMember(`${ns}-b`, from),
      teamMember(`${ns}-c`, to),
    ]);
    return {
      holders: await cluster.createAll([team(from, 2), team(to, 1)]),
      change: () => cluster.patch(moving, { metadata: { labels: { team: to } } }),
      call: { verb: 'patch', resource: 'namespaces', name: `${ns}-a` },
      view: ({ status }) => status.used,
      after: [{ namespaces: 1 }, { namespaces: 2 }],
    };
  },
};
