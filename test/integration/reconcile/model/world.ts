import {
  bundleState,
  type Call,
  claimFor,
  type Cluster,
  configMap,
  hierarchy,
  hrq,
  httpProxy,
  type KubeObject,
  memberQuota,
  pieProbe,
  pod,
  QUOTA_API,
} from '../../../sandbox/index.js';
import { finalizedPods, lease, namespaceNamed } from '../../user-rules.js';
import { HOMES, NAMESPACES } from './operations.js';
import { keyOf, type ModelRecord, Oracle, type Owner, type Place, type Worker } from './oracle.js';

const HOLD = 'example.com/hold';
const PIE = 'pie.topolvm.io/pod';
const FORGET = finalizedPods.finalizer.finalizer;
/** No pod uses it, so the API server's quota admission leaves the figures alone. */
const STORAGE = 'requests.storage';
const HARD = { [STORAGE]: '100' };
const BUNDLE_API = 'k8splugin.io/v1alpha1';
const HNC_API = 'hnc.x-k8s.io/v1alpha2';

const KINDS = {
  HTTPProxy: { make: httpProxy, group: 'networking.datumapis.com', version: 'v1alpha', resource: 'httpproxies' },
  ConfigMap: { make: configMap, group: '', version: 'v1', resource: 'configmaps' },
  PieProbe: { make: pieProbe, group: 'pie.topolvm.io', version: 'v1alpha1', resource: 'pieprobes' },
};

/** Something that the cluster would log. */
export interface Happening extends Call {
  kind: string;
}

export function deletionOf({ kind, namespace, name }: Omit<Place, 'name'> & { name?: string }): Happening {
  const { group, version, resource } = KINDS[kind];
  return { verb: name ? 'delete' : 'deletecollection', group, version, resource, kind, namespace, name };
}

const podDeletion = (namespace: string, name: string): Happening => ({
  ...{ verb: 'delete', group: '', version: 'v1', resource: 'pods', kind: 'Pod' },
  ...{ namespace, name },
});

interface Birth {
  held?: boolean;
  unrecorded?: boolean;
  keep?: boolean;
  claims?: number;
}

const objectAt = ({ kind, namespace, name }: Place, overrides?: object) => KINDS[kind].make(namespace, name, overrides);

/** Tenants, and controllers that write records and never clean up. Each change is made on the server and in the oracle. */
export class World {
  readonly oracle = new Oracle();
  readonly undelivered: Happening[] = [];
  private serial = 0;
  private mostPods = 0;
  private readonly leftTooSoon: string[] = [];

  constructor(private readonly cluster: Cluster) {}

  /** Clears what an earlier history left. */
  async reset(): Promise<void> {
    const { cluster } = this;
    const types = [
      ...Object.values(KINDS).map(({ make }) => make('', '')),
      ...[pod('', ''), lease('', '', ''), bundleState('', ''), hierarchy(''), hrq('', '', {}), memberQuota('', {})],
      { apiVersion: QUOTA_API, kind: 'ResourceClaim' },
    ];
    const left = (await Promise.all(types.map(({ apiVersion, kind }) => cluster.list(apiVersion, kind)))).flat();
    const ours = left.filter(({ metadata }) => NAMESPACES.includes(metadata.namespace!));
    await Promise.all(ours.map((object) => this.destroy(object)));
    await Promise.all([...NAMESPACES, 'kube-system'].map((namespace) => this.setPaused(namespace, false)));

    await cluster.createAll([
      ...HOMES.map((namespace) => bundleState(namespace, 'bundle')),
      ...NAMESPACES.flatMap((namespace) => [
        hierarchy(namespace),
        hrq(namespace, 'budget', HARD, { [STORAGE]: '1' }),
        memberQuota(namespace, HARD, { [STORAGE]: '1' }),
      ]),
    ]);
    for (const namespace of NAMESPACES) this.oracle.members.set(namespace, { used: 1000, total: 1000 });
  }

  /** Replaces whatever has that name. */
  async create(place: Place, { held = false, unrecorded, keep, claims = 1 }: Birth) {
    const { kind, namespace, name } = place;
    while (this.oracle.owners.has(keyOf(place))) await this.delete(this.oracle.owners.get(keyOf(place))!);
    const stored = await this.cluster.create(objectAt(place, { metadata: { finalizers: held ? [HOLD] : null } }));
    const { uid } = stored.metadata;
    this.oracle.owners.set(keyOf(place), { kind, namespace, name, uid, held, terminating: false });
    const records = unrecorded ? 0 : kind === 'HTTPProxy' ? claims : 1;
    for (let made = 0; made < records; made++) await this.record({ kind, namespace, name }, stored, keep && made === 0);
  }

  private async record({ kind, namespace, name }: Place, stored: KubeObject, keep?: boolean): Promise<void> {
    const { uid } = stored.metadata;
    const id = this.nextId();
    const metadata = { name: id, annotations: { 'kube-reclaim/keep': keep ? 'true' : null } };
    if (kind === 'HTTPProxy') await this.cluster.create(claimFor(stored, { metadata }));
    if (kind === 'PieProbe') {
      const probing = { ...metadata, labels: { 'pie-probe': name }, finalizers: [HOLD, PIE] };
      await this.cluster.create(pod(namespace, id, { metadata: probing }));
    }
    if (kind === 'ConfigMap')
      await Promise.all([this.enter('configMapStatuses', stored, id), this.seat(namespace, name)]);
    this.oracle.records.push({ id, owner: { kind, namespace, name }, uid, keep: keep && kind !== 'ConfigMap' });
  }

  /** A held owner is only marked. The second time its finalizer goes, which is logged as no deletion. */
  async delete(owner: Owner): Promise<void> {
    if (owner.terminating) await this.cluster.patch(objectAt(owner), { metadata: { finalizers: null } });
    else {
      await this.cluster.delete(objectAt(owner));
      this.undelivered.push(deletionOf(owner));
    }
    this.noteDeleted(owner, owner.terminating || !owner.held);
  }

  async deleteCollection({ kind, namespace }: Omit<Place, 'name'>): Promise<void> {
    const path = await this.cluster.pathOf(objectAt({ kind, namespace, name: 'any' }));
    const { status } = await this.cluster.request('DELETE', path.replace(/\/any$/, ''));
    if (status !== 200) throw new Error(`Deleting every ${kind} answered ${status}`);
    for (const owner of this.oracle.owners.values()) {
      if (owner.kind === kind && owner.namespace === namespace) this.noteDeleted(owner, !owner.held);
    }
    this.undelivered.push(deletionOf({ kind, namespace }));
  }

  /** The claim that admission writes before its owner is stored, which may never happen. */
  async claimAhead(namespace: string, name: string): Promise<void> {
    const id = this.nextId();
    await this.cluster.create(claimFor(httpProxy(namespace, name), { metadata: { name: id } }));
    this.oracle.records.push({ id, owner: { kind: 'HTTPProxy', namespace, name } });
  }

  /** Its ConfigMap may be there, or be yet to come, or never come. */
  async seat(namespace: string, name: string): Promise<void> {
    const id = this.nextId();
    await this.cluster.create(lease(namespace, id, name));
    this.oracle.records.push({ id, owner: { kind: 'ConfigMap', namespace, name }, seat: {} });
  }

  async deletePod(record: ModelRecord): Promise<void> {
    const { namespace } = record.owner;
    await this.cluster.delete(pod(namespace, record.id));
    record.podTerminating = true;
    this.undelivered.push(podDeletion(namespace, record.id));
  }

  async startWorker({ namespace, held, keep }: Pick<Worker, 'namespace' | 'held' | 'keep'>): Promise<void> {
    const [name, entry] = [this.nextId(), this.nextId()];
    const metadata = {
      finalizers: held ? [FORGET, HOLD] : [FORGET],
      annotations: { 'kube-reclaim/keep': String(keep) },
    };
    await this.enter('podStatuses', await this.cluster.create(pod(namespace, name, { metadata })), entry);
    const owner: Worker = { kind: 'Pod', namespace, name, held, keep, terminating: false };
    this.oracle.records.push({ id: name, owner }, { id: entry, owner });
  }

  /** The second time, somebody else's finalizer goes, which is logged as no deletion. */
  async stopWorker(worker: Worker): Promise<void> {
    const object = pod(worker.namespace, worker.name);
    if (worker.terminating) {
      await this.cluster.patch(object, { metadata: { finalizers: [FORGET] } });
      worker.held = false;
      return;
    }
    await this.cluster.delete(object);
    worker.terminating = true;
    this.undelivered.push(podDeletion(worker.namespace, worker.name));
  }

  async setPaused(namespace: string, paused: boolean): Promise<void> {
    const annotations = { 'kube-reclaim/paused': paused ? 'a drill' : null };
    await this.cluster.patch(namespaceNamed(namespace), { metadata: { annotations } });
    this.oracle.paused[paused ? 'add' : 'delete'](namespace);
  }

  async move(namespace: string, parent: string | undefined): Promise<void> {
    await this.cluster.patch(hierarchy(namespace), { spec: { parent: parent ?? null } });
    this.oracle.members.get(namespace)!.parent = parent;
    const [group, version] = HNC_API.split('/');
    const type = { group, version, resource: 'hierarchyconfigurations', kind: 'HierarchyConfiguration' };
    this.undelivered.push({ verb: 'patch', ...type, namespace, name: 'hierarchy' });
  }

  async use(namespace: string, used: number | undefined): Promise<void> {
    const status = { used: { [STORAGE]: used === undefined ? null : `${used}m` } };
    await this.cluster.patch(memberQuota(namespace, HARD), { status }, 'status');
    this.oracle.members.get(namespace)!.used = used;
  }

  async noteIfStillListed(podName: string): Promise<void> {
    const bundles = await this.cluster.list(BUNDLE_API, 'ResourceBundleState');
    const entries: KubeObject[] = bundles.flatMap(({ status }) => status.podStatuses);
    if (entries.some(({ metadata }) => metadata.name === podName)) this.leftTooSoon.push(podName);
  }

  /** What the server holds now. `damage` is whatever changed beside the records. */
  async observe(): Promise<{ ids: Set<string>; totals: Map<string, number>; damage: string[] }> {
    const [seats, claims, bundles, pods, quotas] = await Promise.all([
      this.cluster.list('example.com/v1', 'SeatLease'),
      this.cluster.list(QUOTA_API, 'ResourceClaim'),
      this.cluster.list(BUNDLE_API, 'ResourceBundleState'),
      this.cluster.list('v1', 'Pod'),
      this.cluster.list(HNC_API, 'HierarchicalResourceQuota'),
    ]);
    const ledgers: string[][] = bundles
      .flatMap(({ status }) => [status.configMapStatuses, status.podStatuses])
      .map((ledger) => ledger.map(({ metadata }: KubeObject) => metadata.labels.id));
    const carrying = (finalizer: string) => pods.filter(({ metadata }) => metadata.finalizers?.includes(finalizer));
    const holders = [...seats, ...claims, ...carrying(PIE), ...carrying(FORGET)];
    const isProbe = ({ metadata }: KubeObject) => metadata.labels?.['pie-probe'] !== undefined;
    const intactPods = carrying(HOLD).filter(isProbe);
    this.mostPods = Math.max(this.mostPods, pods.filter(isProbe).length);
    return {
      ids: new Set([...holders.map(({ metadata }) => metadata.name), ...ledgers.flat()]),
      totals: new Map(quotas.map(({ metadata, status }) => [metadata.namespace!, thousandths(status.used[STORAGE])])),
      damage: [
        ...this.leftTooSoon.map((name) => `${name} lost its finalizer before its entry`),
        ...ledgers.filter((ids) => ids.join() !== ids.toSorted().join()).map((ids) => `${ids} are out of order`),
        ...(intactPods.length < this.mostPods ? ["a pod lost somebody else's finalizer"] : []),
      ],
    };
  }

  private async enter(ledger: string, { metadata: { namespace, name, uid } }: KubeObject, id: string): Promise<void> {
    const append = [{ op: 'add', path: `/status/${ledger}/-`, value: { metadata: { name, uid, labels: { id } } } }];
    await this.cluster.patch(bundleState(namespace!, 'bundle'), append, 'status');
  }

  private nextId(): string {
    return `record-${String(++this.serial).padStart(3, '0')}`;
  }

  private noteDeleted(owner: Owner, isGone: boolean): void {
    if (isGone) this.oracle.owners.delete(keyOf(owner));
    else owner.terminating = true;
  }

  private async destroy(object: KubeObject): Promise<void> {
    if (object.metadata.finalizers) await this.cluster.patch(object, { metadata: { finalizers: null } });
    await this.cluster.delete(object);
  }
}

const thousandths = (text: string) => (text.endsWith('m') ? Number(text.slice(0, -1)) : Number(text) * 1000);
