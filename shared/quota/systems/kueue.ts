import { type GroupKind, qualifiedName } from '../../cluster/names.js';
import type { KubeObject } from '../../cluster/objects.js';
import { valueAt } from '../../format/path.js';
import { groupBy } from '../../group-by.js';
import type { QuotaHeld } from '../../report/report.js';
import { quotaHeldBy } from '../../rules/holds.js';
import type { Gap } from '../../rules/recount/recount.js';
import type { RuleConfig } from '../../rules/registry.js';
import { sumOfFigures } from '../figures.js';
import { type Dependent, dependentOf, holdingOf } from '../owners.js';
import { judge, presetConfig } from '../presets.js';
import type { QuotaReader } from '../reader.js';
import type { Holding } from '../report.js';
import { addUp, type CountedResource, type QuotaSystem } from '../system.js';

const CLUSTER_QUEUE: GroupKind = { group: 'kueue.x-k8s.io', kind: 'ClusterQueue' };
const LOCAL_QUEUE: GroupKind = { ...CLUSTER_QUEUE, kind: 'LocalQueue' };

interface Flavor {
  readonly name: string;
  readonly resources?: readonly { readonly name: string; readonly nominalQuota?: unknown; readonly total?: unknown }[];
}

interface KueueQueue extends KubeObject {
  readonly spec?: {
    readonly clusterQueue?: string;
    readonly resourceGroups?: readonly { readonly flavors?: readonly Flavor[] }[];
  };
  readonly status?: { readonly flavorsReservation?: readonly Flavor[] };
}

/** A Workload with a reservation. */
interface Reservation extends Dependent {
  readonly clusterQueue: string;
  /** With its namespace. */
  readonly localQueue: string;
  readonly holds: readonly QuotaHeld[];
  /** The Workload itself, if it has no ownerReference and only the preset can tell whose it is. */
  readonly orphan: KubeObject | undefined;
}

/** Kueue's quota for batch jobs. A ClusterQueue has the limits, and a namespace draws on it through a LocalQueue. */
export const kueue: QuotaSystem = {
  kinds: [LOCAL_QUEUE, CLUSTER_QUEUE],
  controller: 'Kueue',
  releaser: 'kueue-workloads',

  async read(reader) {
    const { namespace, only, holders } = reader.terms;
    const locals: readonly KueueQueue[] = await reader.quotas(LOCAL_QUEUE);
    if (namespace !== undefined && !only && locals.length === 0) return [];
    const all: readonly KueueQueue[] = await reader.quotas(CLUSTER_QUEUE);
    const isFed = ({ metadata }: KueueQueue): boolean =>
      locals.some(({ spec }) => spec?.clusterQueue === metadata.name);
    const shared = all.filter(
      (queue) => reader.isWanted(CLUSTER_QUEUE, queue) && (namespace === undefined || only || isFed(queue)),
    );
    const own = locals.filter((queue) => reader.isWanted(LOCAL_QUEUE, queue));
    if (shared.length + own.length === 0) return [];

    const config = presetConfig('kueue-workloads', 'claim');
    const pick = (workload: KubeObject): Reservation | undefined => reservationOf(config, workload, holders);
    const read = shared.length
      ? await reader.pickEverywhere(config.holder, pick)
      : await reader.pick(config.holder, namespace, pick);
    const holding = await holdingsOf(reader, config, holders ? read.items : []);
    const byLocal = groupBy(read.items, ({ localQueue }) => localQueue);
    const byCluster = groupBy(read.items, ({ clusterQueue }) => clusterQueue);
    const localGap = 'isLocal' in read ? undefined : read.gap;
    return [
      ...own.map((object) => {
        const { clusterQueue = '' } = object.spec ?? {};
        const limits = all.find(({ metadata }) => metadata.name === clusterQueue);
        const resources = resourcesOf(object, limits, byLocal.get(qualifiedName(object.metadata)), holding, localGap);
        return { object, label: `draws on ClusterQueue ${clusterQueue}`, resources };
      }),
      ...shared.map((object) => ({
        object,
        resources: resourcesOf(object, object, byCluster.get(object.metadata.name), holding, read.gap),
      })),
    ];
  },
};

/** Without the ClusterQueue that has the limits, they are those that the queue reports on. */
function resourcesOf(
  queue: KueueQueue,
  limits: KueueQueue | undefined,
  reservations: readonly Reservation[] | undefined,
  holding: (one: Reservation) => Holding,
  gap: Gap | undefined,
): CountedResource[] {
  const reserved = queue.status?.flavorsReservation ?? [];
  const offered = limits?.spec?.resourceGroups?.flatMap(({ flavors = [] }) => flavors) ?? reserved;
  return offered.flatMap(({ name: flavor, resources = [] }) =>
    resources.map(({ name, nominalQuota: hard }) => {
      const reported = reserved.find((it) => it.name === flavor)?.resources?.find((it) => it.name === name)?.total;
      const shares = (reservations ?? []).map((one) => ({
        holder: holding(one),
        amount: sumOfFigures(one.holds.filter((held) => held.resource === name && held.flavor === flavor)),
      }));
      return { name, flavor, hard, reported, ...addUp(shares), gap };
    }),
  );
}

function reservationOf(config: RuleConfig, workload: KubeObject, keepsOrphans: boolean): Reservation | undefined {
  const holds = quotaHeldBy(config, { holder: workload });
  if (holds.length === 0) return undefined;
  const dependent = dependentOf(workload);
  return {
    ...dependent,
    clusterQueue: String(valueAt(workload, ['status', 'admission', 'clusterQueue'])),
    localQueue: qualifiedName({ ...workload.metadata, name: String(valueAt(workload, ['spec', 'queueName'])) }),
    holds,
    orphan: keepsOrphans && dependent.owners.length === 0 ? workload : undefined,
  };
}

async function holdingsOf(
  reader: QuotaReader,
  config: RuleConfig,
  all: readonly Reservation[],
): Promise<(one: Reservation) => Holding> {
  const { terms } = reader;
  const isLocal = all.every(({ object }) => object.namespace === terms.namespace);
  const orphans = all.flatMap(({ orphan }) => orphan ?? []);
  const [topOf, decisions] = await Promise.all([
    reader.ancestry(isLocal ? terms.namespace : undefined).topOwners(all),
    judge(reader, config, orphans),
  ]);
  return (one) =>
    decisions.get(one.object.uid ?? '')?.outcome === 'due'
      ? { object: one.object, state: 'stale' }
      : holdingOf(one, topOf(one));
}
