import { type GroupKind, NAMESPACE, sameKind } from '../../cluster/names.js';
import type { KubeObject } from '../../cluster/objects.js';
import type { QuotaReader } from '../reader.js';
import type { Holding } from '../report.js';
import { addUp, type QuotaSystem } from '../system.js';

const CLUSTER_QUOTA: GroupKind = { group: 'quota.openshift.io', kind: 'ClusterResourceQuota' };
/** The same quota, as those see it who may read only one of its namespaces. */
const APPLIED_QUOTA: GroupKind = { ...CLUSTER_QUOTA, kind: 'AppliedClusterResourceQuota' };

type ByResource = Readonly<Record<string, unknown>>;

interface NamespaceShare {
  readonly namespace: string;
  readonly status?: { readonly used?: ByResource };
}

interface ClusterQuota extends KubeObject {
  readonly spec?: { readonly quota?: { readonly hard?: ByResource } };
  readonly status?: {
    readonly total?: { readonly used?: ByResource };
    readonly namespaces?: readonly NamespaceShare[] | null;
  };
}

/** OpenShift's quota over the namespaces that a selector picks. */
export const openshift: QuotaSystem = {
  kinds: [CLUSTER_QUOTA, APPLIED_QUOTA],
  controller: "OpenShift's quota controller",
  releaser: 'openshift-cluster-quota',

  async read(reader) {
    const { namespace, holders } = reader.terms;
    const entriesOf = (quota: ClusterQuota): readonly NamespaceShare[] => quota.status?.namespaces ?? [];
    const quotas = (await readQuotas(reader)).filter(
      (quota) => namespace === undefined || entriesOf(quota).some((entry) => entry.namespace === namespace),
    );
    const named = quotas.flatMap(entriesOf).map((entry) => ({ ...NAMESPACE, name: entry.namespace }));
    const read = await reader.sight(holders ? named : []);
    const holdingOf = (name: string): Holding => {
      const object = { ...NAMESPACE, name };
      const seen = read(object);
      if (seen.state === 'absent') return { object, state: 'stale' };
      return { object, state: seen.state === 'present' && seen.terminating ? 'terminating' : 'in-use' };
    };

    return quotas.map((object) => ({
      object,
      resources: Object.entries(object.spec?.quota?.hard ?? {}).map(([name, hard]) => ({
        name,
        hard,
        reported: object.status?.total?.used?.[name],
        ...addUp(entriesOf(object).map((it) => ({ holder: holdingOf(it.namespace), amount: it.status?.used?.[name] }))),
      })),
    }));
  },
};

async function readQuotas(reader: QuotaReader): Promise<ClusterQuota[]> {
  const { namespace, only } = reader.terms;
  const wanted = async (kind: GroupKind): Promise<KubeObject[]> =>
    (await reader.quotas(kind)).filter((quota) => reader.isWanted(kind, quota));
  if (only) return wanted(sameKind(only, APPLIED_QUOTA) ? APPLIED_QUOTA : CLUSTER_QUOTA);
  const isLocal = namespace !== undefined && (await reader.api.resolve(APPLIED_QUOTA));
  return wanted(isLocal ? APPLIED_QUOTA : CLUSTER_QUOTA);
}
