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
import { addUp, type CountedQuota, type QuotaSystem } from '../system.js';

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
  /** The ClusterQueue's name, and the LocalQueue's after its namespace. */
  readonly queues: readonly [cluster: string, local: string];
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
    const byQueue = [0, 1].map((side) => groupBy(read.items, ({ queues }) => queues[side]));

    const count = (
      object: KueueQueue,
      limits: KueueQueue | undefined,
      some: readonly Reservation[],
      gap?: Gap,
    ): CountedQuota => {
      const offered = limits?.spec?.resourceGroups?.flatMap(({ flavors = [] }) => flavors);
      const resources = (offered ?? object.status?.flavorsReservation ?? []).flatMap(
        ({ name: flavor, resources = [] }) =>
          resources.map(({ name, nominalQuota }) => {
            const reserved = object.status?.flavorsReservation?.find((it) => it.name === flavor)?.resources;
            const shares = some.map((it) => ({
              holder: holding(it),
              amount: sumOfFigures(it.holds.filter((held) => held.resource === name && held.flavor === flavor)),
            }));
            return {
              name,
              flavor,
              hard: nominalQuota,
              reported: reserved?.find((it) => it.name === name)?.total,
              ...addUp(shares),
              gap,
            };
          }),
      );
      return { object, resources };
    };
    return [
      ...own.map((queue) => {
        const limits = all.find(({ metadata }) => metadata.name === queue.spec?.clusterQueue);
        const some = byQueue[1]?.get(qualifiedName(queue.metadata)) ?? [];
        return {
          ...count(queue, limits, some, 'isLocal' in read ? undefined : read.gap),
          label: `draws on ClusterQueue ${queue.spec?.clusterQueue ?? ''}`,
        };
      }),
      ...shared.map((queue) => count(queue, queue, byQueue[0]?.get(queue.metadata.name) ?? [], read.gap)),
    ];
  },
};

function reservationOf(config: RuleConfig, workload: KubeObject, keepsOrphans: boolean): Reservation | undefined {
  const holds = quotaHeldBy(config, { holder: workload });
  if (holds.length === 0) return undefined;
  const dependent = dependentOf(workload);
  const local = qualifiedName({ ...workload.metadata, name: String(valueAt(workload, ['spec', 'queueName'])) });
  const queues = [String(valueAt(workload, ['status', 'admission', 'clusterQueue'])), local] as const;
  return { ...dependent, queues, holds, orphan: keepsOrphans && dependent.owners.length === 0 ? workload : undefined };
}

async function holdingsOf(
  reader: QuotaReader,
  config: RuleConfig,
  all: readonly Reservation[],
): Promise<(one: Reservation) => Holding> {
  const { api, terms } = reader;
  const isLocal = all.every(({ object }) => object.namespace === terms.namespace);
  const [topOf, decisions] = await Promise.all([
    reader.ancestry(isLocal ? terms.namespace : undefined).topOwners(all),
    judge(
      api,
      config,
      all.flatMap(({ orphan }) => orphan ?? []),
    ),
  ]);
  return (one) =>
    decisions.get(one.object.uid ?? '')?.outcome === 'due'
      ? { object: one.object, state: 'stale' }
      : holdingOf(one, topOf(one));
}
