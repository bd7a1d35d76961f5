import { randomBytes } from 'node:crypto';
import {
  type Cluster,
  gkeLogEntry,
  hierarchy,
  hncNamespace,
  hrq,
  memberQuota,
  type Quantities,
} from '../../sandbox/index.js';

export interface Member {
  parent?: string;
  /** A number stands for that many ConfigMaps. Without it, the namespace has no ResourceQuota. */
  uses?: number | Quantities;
  /** Gives the namespace a HierarchicalResourceQuota that reports this. */
  reports?: number | Quantities;
  namespace?: object;
}

const figures = (value: number | Quantities): Quantities =>
  typeof value === 'number' ? { configmaps: String(value) } : value;

/** Namespaces under short names. Each tree has a prefix of its own, and its rule sees no other tree's totals. */
export async function plant(
  cluster: Cluster,
  members: Record<string, Member>,
  hard: Quantities = { configmaps: '100' },
) {
  const prefix = `t${randomBytes(3).toString('hex')}-`;
  const ns = (name: string) => prefix + name;
  const budget = (name: string) => hrq(ns(name), 'budget', hard);
  await cluster.createAll(
    Object.entries(members).flatMap(([name, { parent, uses, reports, namespace }]) => [
      hncNamespace(ns(name), [], namespace),
      ...(parent ? [hierarchy(ns(name), ns(parent))] : []),
      ...(uses === undefined ? [] : [memberQuota(ns(name), hard, figures(uses))]),
      ...(reports === undefined ? [] : [hrq(ns(name), 'budget', hard, figures(reports))]),
    ]),
  );

  return {
    ns,
    budget,
    rule: (overrides = {}) => ({
      preset: 'hnc-quota',
      confirmAfter: '10ms',
      namespaces: { include: [`${prefix}*`] },
      ...overrides,
    }),
    used: async (name: string) => (await cluster.get(budget(name)))?.status.used,
    /** Moves a namespace, and returns the one audit entry that the move leaves. */
    async move(name: string, parent?: string) {
      const link = hierarchy(ns(name), parent && ns(parent));
      const existed = await cluster.exists(link);
      await (existed ? cluster.patch(link, { spec: { parent: link.spec.parent ?? null } }) : cluster.create(link));
      const call = {
        group: 'hnc.x-k8s.io',
        version: 'v1alpha2',
        resource: 'hierarchyconfigurations',
        ...link.metadata,
      };
      return gkeLogEntry({ ...call, verb: existed ? 'patch' : 'create' });
    },
  };
}
