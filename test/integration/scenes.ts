import {
  claimFor,
  hierarchy,
  hncNamespace,
  hrq,
  httpProxy,
  memberQuota,
  QUOTA_API,
  type Cluster,
  type KubeObject,
  type ProxiedRequest,
} from '../sandbox/index.js';
import { AT_ONCE, isWrite, reclaimer } from './harness.js';

/** The same small world for each type of rule: one record of a live owner, and some of dead ones. */
export interface Scene {
  type: string;
  rule: object;
  holders: { apiVersion: string; kind: string; plural: string };
  owners: { discovery: string; plural: string };
  /** The outcome of a release. */
  done: string;
  /** Returns the holder of the first dead record. */
  arrange(cluster: Cluster, namespace: string, dead?: string[]): Promise<KubeObject>;
  /** The owners whose records stand, in alphabetical order. */
  standing(cluster: Cluster, namespace: string): Promise<string[]>;
}

const PROXY = { group: 'networking.datumapis.com', kind: 'HTTPProxy' };
const proxies = { discovery: '/apis/networking.datumapis.com/v1alpha', plural: 'httpproxies' };
const EXAMPLE = 'example.com/v1';
const FINALIZER = 'example.com/cleanup';

export const deadClaim = (namespace: string, name: string, overrides?: object): KubeObject =>
  claimFor(httpProxy(namespace, name, { metadata: { uid: `uid-of-${name}` } }), { status: null, ...overrides });

export const claims: Scene = {
  type: 'claim',
  rule: { preset: 'milo-quota' },
  holders: { apiVersion: QUOTA_API, kind: 'ResourceClaim', plural: 'resourceclaims' },
  owners: proxies,
  done: 'released',
  async arrange(cluster, namespace, dead = ['dead']) {
    const live = claimFor(await cluster.create(httpProxy(namespace, 'live')), { status: null });
    return (await cluster.createAll([...dead.map((name) => deadClaim(namespace, name)), live]))[0];
  },
  standing: async (cluster, namespace) =>
    (await cluster.list(QUOTA_API, 'ResourceClaim', namespace)).map(({ spec }) => spec.resourceRef.name).sort(),
};

export const entries: Scene = {
  type: 'entries',
  rule: {
    ...AT_ONCE,
    name: 'members',
    type: 'entries',
    holder: { group: 'example.com', kind: 'Roster' },
    ledgers: [{ path: 'status.members', owner: { ...PROXY, name: { cel: 'entry' } } }],
  },
  holders: { apiVersion: EXAMPLE, kind: 'Roster', plural: 'rosters' },
  owners: proxies,
  done: 'released',
  async arrange(cluster, namespace, dead = ['dead']) {
    await cluster.create(httpProxy(namespace, 'live'));
    const metadata = { namespace, name: 'roster' };
    return cluster.create({ apiVersion: EXAMPLE, kind: 'Roster', metadata, status: { members: [...dead, 'live'] } });
  },
  standing: async (cluster, namespace) =>
    (await cluster.list(EXAMPLE, 'Roster', namespace)).flatMap(({ status }) => status.members).sort(),
};

export const finalizers: Scene = {
  type: 'finalizer',
  rule: {
    ...AT_ONCE,
    name: 'cleanup',
    type: 'finalizer',
    holder: { group: 'example.com', kind: 'Widget' },
    finalizer: FINALIZER,
    owner: { ...PROXY, name: { cel: 'self.spec.owner' } },
    stuckFor: '0s',
  },
  holders: { apiVersion: EXAMPLE, kind: 'Widget', plural: 'widgets' },
  owners: proxies,
  done: 'released',
  async arrange(cluster, namespace, dead = ['dead']) {
    await cluster.create(httpProxy(namespace, 'live'));
    const widgets = await cluster.createAll(
      [...dead, 'live'].map((name) => ({
        apiVersion: EXAMPLE,
        kind: 'Widget',
        metadata: { namespace, name, finalizers: [FINALIZER] },
        spec: { owner: name },
      })),
    );
    await Promise.all(widgets.map((widget) => cluster.delete(widget)));
    return widgets[0];
  },
  standing: async (cluster, namespace) =>
    (await cluster.list(EXAMPLE, 'Widget', namespace)).map(({ spec }) => spec.owner).sort(),
};

/** The tree uses 4 ConfigMaps, and a total of 6 still counts a namespace that has left. */
export const totals: Scene = {
  type: 'rollup',
  rule: { preset: 'hnc-quota' },
  holders: {
    apiVersion: 'hnc.x-k8s.io/v1alpha2',
    kind: 'HierarchicalResourceQuota',
    plural: 'hierarchicalresourcequotas',
  },
  owners: { discovery: '/api/v1', plural: 'resourcequotas' },
  done: 'corrected',
  async arrange(cluster, namespace) {
    const [child, hard] = [`${namespace}-child`, { configmaps: '10' }];
    const [holder] = await cluster.createAll([
      hrq(namespace, 'total', hard, { configmaps: '6' }),
      hncNamespace(child, [namespace]),
      hierarchy(child, namespace),
      memberQuota(child, hard, { configmaps: '4' }),
    ]);
    return holder;
  },
  async standing(cluster, namespace) {
    const { used } = (await cluster.get(hrq(namespace, 'total', {})))!.status;
    return { 6: ['dead', 'live'], 4: ['live'] }[used.configmaps as 4 | 6] ?? [];
  },
};

export const scenes = [claims, entries, finalizers, totals];

/** An HTTPProxy that names a holder in a label. */
export const userOf = (namespace: string, holder: string, name = holder): KubeObject =>
  httpProxy(namespace, name, { metadata: { labels: { uses: holder } } });

const USES = { ...PROXY, refs: '[object.metadata.labels.uses]' };

export const used: Scene = {
  type: 'claim with usedBy',
  rule: {
    ...AT_ONCE,
    name: 'used',
    type: 'claim',
    holder: { group: 'example.com', kind: 'SeatLease' },
    usedBy: [USES],
    grace: { byName: '0s' },
  },
  holders: { apiVersion: EXAMPLE, kind: 'SeatLease', plural: 'seatleases' },
  owners: proxies,
  done: 'released',
  async arrange(cluster, namespace, dead = ['dead']) {
    await cluster.create(userOf(namespace, 'live'));
    const leases = [...dead, 'live'].map((name) => ({
      apiVersion: EXAMPLE,
      kind: 'SeatLease',
      metadata: { namespace, name },
    }));
    return (await cluster.createAll(leases))[0];
  },
  standing: async (cluster, namespace) =>
    (await cluster.list(EXAMPLE, 'SeatLease', namespace)).map(({ metadata }) => metadata.name).sort(),
};

/** A total of 2 still counts a member that has gone. */
export const summed: Scene = {
  type: 'total',
  rule: {
    name: 'summed',
    type: 'total',
    holder: { group: 'example.com', kind: 'Roster' },
    when: 'self.metadata.name == "total"',
    total: { path: 'status.used', keys: 'spec.hard' },
    members: { ...USES, amounts: '{"proxies": 1}' },
  },
  holders: entries.holders,
  owners: proxies,
  done: 'corrected',
  async arrange(cluster, namespace) {
    await cluster.create(userOf(namespace, 'total', 'live'));
    const figures = { spec: { hard: { proxies: 5 } }, status: { used: { proxies: 2 } } };
    return cluster.create({ apiVersion: EXAMPLE, kind: 'Roster', metadata: { namespace, name: 'total' }, ...figures });
  },
  async standing(cluster, namespace) {
    const [{ status }] = await cluster.list(EXAMPLE, 'Roster', namespace);
    return { 2: ['dead', 'live'], 1: ['live'] }[status.used.proxies as 1 | 2] ?? [];
  },
};

/** The rules that find what names a holder. */
export const joins = [used, summed];

/** The owner of the dead entry exists, and has finished. */
export const finished: Scene = {
  ...entries,
  type: 'entries with goneWhen',
  rule: {
    ...entries.rule,
    ledgers: [{ path: 'status.members', owner: { ...PROXY, name: { cel: 'entry' }, goneWhen: 'has(owner.finished)' } }],
  },
  async arrange(cluster, namespace, dead = ['dead']) {
    await cluster.createAll(dead.map((name) => httpProxy(namespace, name, { finished: true })));
    return entries.arrange(cluster, namespace, dead);
  },
};

type Match = (request: ProxiedRequest) => boolean;

export const reads =
  (plural: string): Match =>
  ({ method, path }) =>
    method === 'GET' && path.split('/').includes(plural);

export const writes =
  (plural: string): Match =>
  (request) =>
    isWrite(request) && request.path.split('/').includes(plural);

export const status = (code: number, reason: string, more?: object) => ({
  apiVersion: 'v1',
  kind: 'Status',
  status: 'Failure',
  code,
  reason,
  ...more,
});

let edits = 0;

/** An edit that matters to no rule, and gives the object a new resourceVersion. */
export const touch = (cluster: Cluster, object: KubeObject) =>
  cluster.patch(object, { metadata: { annotations: { 'example.com/edit': String(++edits) } } });

/** A `reclaimer` that notes each wait instead of waiting. `meanwhile` is what happens during one. */
export function impatient(...args: Parameters<typeof reclaimer>) {
  const product = reclaimer(...args);
  const time = { waits: [] as number[], meanwhile: undefined as (() => Promise<unknown>) | undefined };
  product.runtime.clock.sleep = async (ms) => {
    time.waits.push(ms);
    await time.meanwhile?.();
  };
  return { ...product, time };
}
