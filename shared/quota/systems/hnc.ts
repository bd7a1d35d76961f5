import { type GroupKind, NAMESPACE } from '../../cluster/names.js';
import { formatQuantity, ZERO } from '../../format/quantity.js';
import { valueAt } from '../../format/path.js';
import { amountsIn } from '../../rules/amounts.js';
import { RESOURCE_QUOTA } from '../../rules/recount/recount.js';
import { type Hierarchy, ownUsage } from '../../rules/rollup/hierarchy.js';
import { readHierarchy } from '../../rules/rollup/read.js';
import { presetConfig } from '../presets.js';
import { addUp, type CountedResource, type QuotaSystem } from '../system.js';

const HIERARCHICAL_QUOTA: GroupKind = { group: 'hnc.x-k8s.io', kind: 'HierarchicalResourceQuota' };

/** The Hierarchical Namespace Controller's quota, which limits a namespace together with its descendants. */
export const hnc: QuotaSystem = {
  kinds: [HIERARCHICAL_QUOTA],
  controller: 'HNC',
  corrector: 'hnc-quota',

  async read(reader) {
    const { namespace, only } = reader.terms;
    const listed = await reader.pickEverywhere(HIERARCHICAL_QUOTA, (quota) => quota);
    const quotas = reader.itemsIn(listed).filter((it) => reader.isWanted(HIERARCHICAL_QUOTA, it));
    if (quotas.length === 0) return [];

    const config = presetConfig('hnc-quota', 'rollup');
    const members = namespace === undefined && !only ? await reader.quotas(RESOURCE_QUOTA) : undefined;
    const tree = await readHierarchy(reader.api, config, members).then(
      (hierarchy) => ({ hierarchy, gap: undefined }),
      (error: unknown) => ({ hierarchy: undefined, gap: { why: 'cannot read the hierarchy', error } }),
    );

    const mayLieAbove =
      !only && quotas.some(({ metadata }) => metadata.namespace !== (namespace ?? metadata.namespace));
    if (tree.gap && mayLieAbove) reader.unread.push(tree.gap);

    return quotas.flatMap((object) => {
      const root = object.metadata.namespace ?? '';
      const below = Array.from(tree.hierarchy?.subtree(root) ?? [], ({ node }) => node.namespace);
      if (namespace !== undefined && !(only ? [root] : [root, ...below]).includes(namespace)) return [];
      const gap = config.when?.({ self: object }) === false ? { why: 'it has a scope, which is not known' } : tree.gap;
      const resources = Array.from(amountsIn(valueAt(object, config.total.keys)).keys(), (name): CountedResource => ({
        name,
        hard: valueAt(object, [...config.total.keys, name]),
        reported: valueAt(object, [...config.total.path, name]),
        ...(gap || !tree.hierarchy ? { sum: ZERO, charges: [], gap } : countOf(tree.hierarchy, root, name)),
      }));
      return { object, resources };
    });
  },
};

function countOf(hierarchy: Hierarchy, root: string, key: string): Pick<CountedResource, 'sum' | 'charges' | 'gap'> {
  const shares = Array.from(hierarchy.subtree(root), ({ node }) => {
    const own = ownUsage(node, key);
    const holder = { object: { ...NAMESPACE, name: node.namespace }, state: 'in-use' } as const;
    return { holder, amount: 'unknown' in own ? undefined : formatQuantity(own) };
  });
  const sum = hierarchy.sum(root, key);
  return { ...addUp(shares), ...('unknown' in sum && { gap: { why: sum.unknown } }) };
}
