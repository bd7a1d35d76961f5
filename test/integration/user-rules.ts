import { gkeLogEntry, httpProxy, type KubeObject, pod } from '../sandbox/index.js';
import { AT_ONCE } from './harness.js';
import { entries, finalizers, type Scene } from './scenes.js';

const EXAMPLE = 'example.com/v1';

export const lease = (namespace: string, name: string, owner: string, metadata?: object): KubeObject => ({
  apiVersion: EXAMPLE,
  kind: 'SeatLease',
  metadata: { namespace, name, ...metadata },
  spec: { owner },
});

/** Claims that name their owner by a field, under a rule that is no preset. */
export const leases: Scene = {
  type: 'claim',
  rule: {
    ...AT_ONCE,
    name: 'leases',
    type: 'claim',
    holder: { group: 'example.com', kind: 'SeatLease' },
    owner: { group: 'networking.datumapis.com', kind: 'HTTPProxy', name: { cel: 'self.spec.owner' } },
    grace: { byName: '0s', byUid: '0s' },
  },
  holders: { apiVersion: EXAMPLE, kind: 'SeatLease', plural: 'seatleases' },
  owners: entries.owners,
  done: 'released',
  async arrange(cluster, namespace, dead = ['dead']) {
    await cluster.create(httpProxy(namespace, 'live'));
    return (await cluster.createAll([...dead, 'live'].map((name) => lease(namespace, name, name))))[0];
  },
  standing: async (cluster, namespace) =>
    (await cluster.list(EXAMPLE, 'SeatLease', namespace)).map(({ spec }) => spec.owner).sort(),
};

/** One scene for each type of rule that a user gives an `owner`. */
export const mapped = [leases, entries, finalizers];

/** The scene's rule, with these fields of its owner changed. */
export function withOwner({ rule }: { rule: any }, change: object): object {
  const changed = (parent: any) => ({ ...parent, owner: { ...parent.owner, ...change } });
  return rule.ledgers ? { ...rule, ledgers: rule.ledgers.map(changed) } : changed(rule);
}

/** The rule as a user would first write it: it needs proof, waits, and uses the memory. */
export const onDefaults = ({ trusted, confirmAfter, ...rule }: any): object => rule;

/** A rule that sees only the namespaces with this prefix, so that other tests' records prove nothing and don't count. */
export const confined = (rule: object, prefix: string): object => ({
  ...rule,
  when: `self.metadata.namespace.startsWith("${prefix}")`,
});

export const referenceTo = ({ apiVersion, kind, metadata: { name, uid = `uid-of-${name}` } }: KubeObject) => ({
  ownerReferences: [{ apiVersion, kind, name, uid }],
});

export const namespaceNamed = (name: string): KubeObject => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name },
});

export function deploymentNamed(namespace: string, name: string): KubeObject {
  const labels = { app: name };
  const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod('', '').spec } };
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { namespace, name }, spec };
}

export const numbered = (prefix: string, count: number): string[] =>
  Array.from({ length: count }, (_, index) => `${prefix}-${index}`);

/** An event that makes the scene's rule look at its record of `dead`. */
export const eventFor = ({ type }: Scene, namespace: string): object =>
  gkeLogEntry(type === 'rollup' ? { resource: 'namespaces', name: 'left' } : { namespace, name: 'dead' });

const FORGET = 'example.com/forget';

/** Pods that hold still until a ledger has forgotten them. The ledger is the `entries` scene's Roster. */
export const finalizedPods = {
  ledger: { ...entries.rule, ledgers: [{ path: 'status.members', owner: { kind: 'Pod', name: { cel: 'entry' } } }] },
  finalizer: { name: 'forget', type: 'finalizer', holder: { kind: 'Pod' }, finalizer: FORGET, releaseFirst: true },
  pod: (namespace: string, name: string, spec?: object) =>
    pod(namespace, name, { metadata: { finalizers: [FORGET] }, spec: { ...spec } }),
};

export const roster = (namespace: string, name: string, members: string[]): KubeObject => ({
  apiVersion: EXAMPLE,
  kind: 'Roster',
  metadata: { namespace, name },
  status: { members },
});
