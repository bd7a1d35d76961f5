import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { defineConfig } from '../../shared/config/load.js';
import { presetNames } from '../../shared/config/presets.js';
import { concerns } from '../../shared/rules/interest.js';
import { buildRules } from '../../shared/rules/registry.js';
import { gkeLogEntry, writeTemp, type GkeCall } from '../sandbox/index.js';
import { describeWith, describeWithData } from '../sandbox/suite.js';
import { compileFilter } from './log-filter.js';
import { copyCheckout, init, terraform } from './terraform.js';

const KINDS = {
  Pod: ['', 'pods'],
  ConfigMap: ['', 'configmaps'],
  Secret: ['', 'secrets'],
  Service: ['', 'services'],
  ServiceAccount: ['', 'serviceaccounts'],
  Node: ['', 'nodes'],
  ResourceQuota: ['', 'resourcequotas'],
  Event: ['', 'events'],
  Deployment: ['apps', 'deployments'],
  StatefulSet: ['apps', 'statefulsets'],
  Job: ['batch', 'jobs'],
  Ingress: ['networking.k8s.io', 'ingresses'],
  NetworkPolicy: ['networking.k8s.io', 'networkpolicies'],
  Lease: ['coordination.k8s.io', 'leases'],
  HTTPProxy: ['networking.datumapis.com', 'httpproxies'],
  HierarchyConfiguration: ['hnc.x-k8s.io', 'hierarchyconfigurations'],
  HierarchicalResourceQuota: ['hnc.x-k8s.io', 'hierarchicalresourcequotas'],
  PieProbe: ['pie.topolvm.io', 'pieprobes'],
  Person: ['example.com', 'people'],
} as const;
type Kind = keyof typeof KINDS;

const call = (kind: Kind, verb = 'delete', more?: GkeCall): GkeCall => {
  const [group, resource] = KINDS[kind];
  return { verb, group, resource, namespace: 'team', name: verb === 'deletecollection' ? undefined : 'a', ...more };
};
const eviction = call('Pod', 'create', { subresource: 'eviction' });
const holder = { group: 'example.com', kind: 'Seat' };
const ownedBy = (group: string, kind: string) => ({ group, kind, name: { cel: 'self.spec.name' } });
const userOf = (group: string, kind: string) => ({ group, kind, refs: '[object.metadata.name]' });
const namespaceCall = (verb: string): GkeCall => ({ verb, resource: 'namespaces', name: 'team' });
const totalOf = (members: object) => ({
  name: 'seats',
  type: 'total',
  holder,
  total: { path: 'status.used', keys: 'spec.hard' },
  members: { refs: '["a"]', amounts: '{"seats": 1}', ...members },
});

const CASES: Record<string, { rules: object[]; pass: GkeCall[]; drop: GkeCall[] }> = {
  'milo-quota': {
    rules: [{ preset: 'milo-quota' }],
    pass: [call('HTTPProxy'), call('Secret'), call('HTTPProxy', 'deletecollection'), eviction],
    drop: [call('HTTPProxy', 'create'), call('HTTPProxy', 'patch'), call('Lease'), call('Event', 'deletecollection')],
  },
  'hnc-quota': {
    rules: [{ preset: 'hnc-quota' }],
    pass: [
      ...['create', 'update', 'patch', 'delete'].map((verb) => call('HierarchyConfiguration', verb)),
      call('ResourceQuota'),
    ],
    drop: [call('HierarchicalResourceQuota', 'update'), call('ResourceQuota', 'update'), call('ConfigMap'), eviction],
  },
  'resource-bundle-state': {
    rules: [{ preset: 'resource-bundle-state' }],
    // resourceStatuses can name any kind.
    pass: [call('ConfigMap'), call('Job'), call('Person'), eviction],
    drop: [call('ConfigMap', 'update'), call('Lease'), call('Event', 'delete', { group: 'events.k8s.io' })],
  },
  'pie-probes': {
    rules: [{ preset: 'pie-probes' }],
    pass: [call('Pod'), call('Pod', 'deletecollection'), eviction, call('PieProbe')],
    drop: [call('Pod', 'create'), call('Pod', 'patch', { subresource: 'status' }), call('Secret'), call('Deployment')],
  },
  'dead-apiservices': {
    rules: [{ preset: 'dead-apiservices' }],
    pass: [call('Service')],
    drop: [call('Pod'), call('Person')],
  },
  'dra-reservations': { rules: [{ preset: 'dra-reservations' }], pass: [call('Pod'), eviction], drop: [call('Job')] },
  'job-pods': { rules: [{ preset: 'job-pods' }], pass: [call('Pod'), call('Job')], drop: [call('Deployment')] },
  'kueue-workloads': {
    rules: [{ preset: 'kueue-workloads' }],
    pass: [call('Job'), call('Pod')],
    drop: [call('Job', 'patch'), call('Secret')],
  },
  'openshift-cluster-quota': {
    rules: [{ preset: 'openshift-cluster-quota' }],
    pass: [namespaceCall('delete')],
    drop: [call('Pod')],
  },
  'rbac-subjects': {
    rules: [{ preset: 'rbac-subjects' }],
    pass: [call('ServiceAccount')],
    drop: [call('Service'), call('Secret')],
  },
  'volume-attachments': {
    rules: [{ preset: 'volume-attachments' }],
    pass: [call('Node', 'delete', { namespace: undefined }), call('Pod')],
    drop: [call('Node', 'patch'), call('Job')],
  },
  'node-leases': {
    rules: [{ preset: 'node-leases' }],
    pass: [call('Node', 'delete', { namespace: undefined })],
    drop: [call('Lease'), call('Lease', 'update')],
  },
  'cluster-rbac-subjects': {
    rules: [{ preset: 'cluster-rbac-subjects' }],
    pass: [call('ServiceAccount')],
    drop: [call('Secret')],
  },
  'resource-quota': { rules: [{ preset: 'resource-quota' }], pass: [namespaceCall('delete')], drop: [call('Pod')] },
  'a total': {
    rules: [totalOf({ group: 'apps', kind: 'Deployment' })],
    pass: [call('Deployment')],
    drop: [call('Deployment', 'patch')],
  },
  'a total whose members move': {
    rules: [totalOf({ kind: 'Namespace', moves: true })],
    pass: ['create', 'update', 'patch'].map(namespaceCall),
    drop: [call('ConfigMap', 'patch'), call('Pod')],
  },
  'a preset narrowed by ownerKinds': {
    rules: [{ preset: 'milo-quota', ownerKinds: ['HTTPProxy.networking.datumapis.com', 'Secret', 'Service.core'] }],
    pass: [call('HTTPProxy'), call('Secret'), call('Service')],
    drop: [call('ConfigMap'), call('Person'), eviction],
  },
  'a preset with part of its owner replaced': {
    rules: [{ preset: 'pie-probes', owner: { group: 'example.com' } }],
    pass: [call('Pod'), call('Person')],
    drop: [call('PieProbe')],
  },
  "a user's claim rule": {
    rules: [{ name: 'seats', type: 'claim', holder, owner: ownedBy('apps', 'Deployment') }],
    pass: [call('Deployment'), call('Deployment', 'delete', { group: 'extensions' })],
    drop: [
      call('StatefulSet'),
      call('StatefulSet', 'delete', { name: 'deployments' }),
      call('Deployment', 'delete', { group: 'apps.example.com' }),
      call('Deployment', 'patch'),
      eviction,
    ],
  },
  "a user's claim rule on ownerReferences alone": {
    rules: [{ name: 'seats', type: 'claim', holder }],
    pass: [call('Job'), call('Person'), call('ConfigMap', 'delete', { namespace: 'events', name: 'leases' })],
    drop: [call('Lease')],
  },
  "a user's ledgers": {
    rules: [
      {
        name: 'teams',
        type: 'entries',
        holder,
        ledgers: [
          { path: 'status.people', owner: ownedBy('example.com', 'Person') },
          { path: 'status.policies', owner: ownedBy('networking.k8s.io', 'NetworkPolicy') },
          { path: 'status.namespaces', owner: { kind: 'Namespace', name: { cel: 'entry' } } },
        ],
      },
    ],
    pass: [call('Person'), call('NetworkPolicy')],
    drop: [call('Ingress'), call('ConfigMap'), call('Person', 'delete', { group: 'example-com' })],
  },
  'a claim that other objects name': {
    rules: [{ name: 'pools', type: 'claim', holder, usedBy: [userOf('apps', 'Deployment'), userOf('', 'Pod')] }],
    pass: [call('Deployment'), call('Pod'), eviction],
    drop: [call('StatefulSet'), call('Person'), call('Deployment', 'patch')],
  },
  'a claim with an owner and users': {
    rules: [{ name: 'pools', type: 'claim', holder, owner: ownedBy('batch', 'Job'), usedBy: [userOf('', 'Service')] }],
    pass: [call('Job'), call('Service')],
    drop: [call('Pod'), call('Person')],
  },
  'users narrowed by ownerKinds': {
    rules: [
      {
        name: 'pools',
        type: 'claim',
        holder,
        ownerKinds: ['Service.core', 'Job.batch'],
        usedBy: [userOf('', 'Service'), userOf('', 'Pod')],
      },
    ],
    pass: [call('Job'), call('Service')],
    drop: [call('Pod')],
  },
  'finalizer patterns on every kind of a group': {
    rules: ['example.com', 'networking.k8s.io'].map((group, index) => ({
      name: `leftovers-${index}`,
      type: 'finalizer',
      holder: { group, kind: '*' },
      finalizer: ['example.com/*', 'cleanup.example.com'],
      usedBy: [userOf('apps', 'Deployment')],
      dangerous: true,
    })),
    pass: [call('Person'), call('Ingress'), call('NetworkPolicy', 'deletecollection'), call('Deployment')],
    drop: [call('Person', 'patch'), call('HTTPProxy'), call('Pod')],
  },
  'a rule that names Leases, beside one that hears any kind': {
    rules: [
      { preset: 'milo-quota' },
      { name: 'seats', type: 'claim', holder, owner: ownedBy('coordination.k8s.io', 'Lease') },
    ],
    pass: [call('Lease'), call('Job')],
    drop: [call('Lease', 'update'), call('Event')],
  },
};

const OWN_USERS = ['run@sandbox.iam.gserviceaccount.com', '101'];
const CLUSTERS = [
  { project: 'sandbox', location: 'us-central1', cluster: 'lab' },
  { project: 'sandbox', location: 'europe-west1', cluster: 'prod' },
  { project: 'example-project', location: 'us-central1-a', cluster: 'example-cluster' },
];

/** One of `Rule.interests`, as the module writes it. `*` stands for any group, or any kind. */
interface SinkInterest {
  group: string;
  kind: string;
  on: readonly string[];
}

const interestsOf = (rules: object[]): SinkInterest[] =>
  buildRules(defineConfig({ rules }).rules)
    .flatMap(({ interests }) => interests)
    .map(({ kind, on }) => ({ ...(kind === 'any' ? { group: '*', kind: '*' } : kind), on }));

interface SinkOutputs {
  filter: string;
  interests: SinkInterest[];
}

/** Runs the real filter module once for each named list of rules. */
async function sinksFor(rules: Record<string, object[]>): Promise<Record<string, SinkOutputs>> {
  const cwd = join(copyCheckout(), 'cases');
  const shared = { source: '../infra/modules/sink-filter', presets_dir: '../shared/config/presets' };
  const modules = Object.values(rules).map((list, index) => [
    `case${index}`,
    { ...shared, clusters: CLUSTERS, own_users: OWN_USERS, rules: list },
  ]);
  const sinks = Object.keys(rules).map((name, index) => [name, `\${module.case${index}}`]);
  const output = { sinks: { value: Object.fromEntries(sinks) } };
  writeTemp('main.tf.json', { module: Object.fromEntries(modules), output }, cwd);
  await init(cwd);
  await terraform(cwd, 'apply', '-auto-approve');
  return JSON.parse(await terraform(cwd, 'output', '-json')).sinks.value;
}

const RULES: Record<string, object[]> = Object.fromEntries([
  ...Object.entries(CASES).map(([name, { rules }]) => [name, rules]),
  ['every preset', presetNames().map((preset) => ({ preset }))],
]);

const inWords = (interests: SinkInterest[]) =>
  new Set(interests.flatMap(({ group, kind, on }) => on.map((change) => `${kind}.${group} ${change}`)));

describeWith(['terraform'], 'the sink filter', () => {
  let sinks: Record<string, SinkOutputs>;
  beforeAll(async () => {
    sinks = await sinksFor(RULES);
  });

  it.each(Object.entries(RULES))('has the same interests as the code for %s', (name, rules) => {
    expect(inWords(sinks[name]!.interests)).toEqual(inWords(interestsOf(rules)));
  });

  it("takes under a fifth of Logging's 20,000 characters with every preset, leaving the rest for clusters", () => {
    expect(sinks['every preset']!.filter.length).toBeLessThan(4000);
  });

  it('is refused for a preset that does not exist', async () => {
    await expect(sinksFor({ typo: [{ preset: 'milo-qouta' }] })).rejects.toThrow(/unknown preset/);
  });

  describeWithData('gke-audit', 'on entries that GKE really wrote', (samples) => {
    it('sorts them', () => {
      const passing = (name: string) =>
        readdirSync(samples)
          .filter((file) => compileFilter(sinks[name]!.filter)(JSON.parse(readFileSync(join(samples, file), 'utf8'))))
          .map((file) => file.replace(/^delete-|\.json$/g, ''));
      expect(passing('milo-quota')).toEqual(['clusterrole', 'configmap', 'deployment', 'namespace', 'serviceaccount']);
      expect(passing("a user's claim rule")).toEqual(['deployment', 'namespace']);
    });
  });

  describe.each(Object.entries(CASES))('for %s', (name, { rules, pass, drop }) => {
    const passes = (entry: GkeCall, overrides?: object) =>
      compileFilter(sinks[name]!.filter)(gkeLogEntry(entry, overrides));

    it('passes what the rules need', () => expect(pass.filter((entry) => !passes(entry))).toEqual([]));

    it('drops the rest', () => expect(drop.filter((entry) => passes(entry))).toEqual([]));

    it("passes both ends of a namespace's deletion, and its other writes only for a total's moves", () => {
      const namespace = { resource: 'namespaces', name: 'team' };
      expect(passes(namespace)).toBe(true);
      expect(passes({ ...namespace, verb: 'update', subresource: 'finalize' })).toBe(true);
      expect(passes({ ...namespace, verb: 'update', subresource: 'status' })).toBe(false);
      expect(passes({ ...namespace, verb: 'create' })).toBe(name === 'a total whose members move');
    });

    it('drops failures, dry runs, its own writes and other logs', () => {
      const ownAgent = { protoPayload: { requestMetadata: { callerSuppliedUserAgent: 'kube-reclaim/0.1.0' } } };
      for (const entry of pass) {
        expect(passes(entry, { protoPayload: { status: { code: 0 } } })).toBe(true);
        expect(passes({ ...entry, code: 5 })).toBe(false);
        expect(passes(entry, { labels: { 'command.gke.io/dryRun': 'All' } })).toBe(false);
        for (const user of OWN_USERS) expect(passes({ ...entry, user })).toBe(false);
        expect(passes(entry, ownAgent)).toBe(false);
        expect(passes(entry, { logName: 'projects/sandbox/logs/cloudaudit.googleapis.com%2Fdata_access' })).toBe(false);
        expect(passes(entry, { resource: { type: 'gke_cluster' } })).toBe(false);
      }
    });

    it('tells clusters apart by all three labels', () => {
      const prod = { ...pass[0], cluster: 'prod', location: 'europe-west1' };
      expect(passes(prod)).toBe(true);
      expect(passes({ ...prod, location: 'us-central1' })).toBe(false);
      expect(passes({ ...prod, cluster: 'other' })).toBe(false);
      expect(passes({ ...prod, projectId: 'other' })).toBe(false);
    });

    it('agrees with what the code listens for', () => {
      const interests = buildRules(defineConfig({ rules }).rules).flatMap((rule) => rule.interests);
      for (const kind of Object.keys(KINDS) as Kind[]) {
        const [group] = KINDS[kind];
        const heard = (transition: 'deleted' | 'written') =>
          interests.some((interest) => concerns(interest, { group, kind }, transition));
        expect(passes(call(kind, 'update')), `an update of ${kind}`).toBe(heard('written'));
        // A custom group's deletions pass as a whole, and Service's stem fits ServiceAccount's plural too.
        const mayBeWider = (group.includes('.') && !group.endsWith('.k8s.io')) || kind === 'ServiceAccount';
        if (heard('deleted') || !mayBeWider) expect(passes(call(kind)), `a deletion of ${kind}`).toBe(heard('deleted'));
      }
    });
  });
});
