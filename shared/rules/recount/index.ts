import type { KubeObject } from '../../cluster/objects.js';
import { valueAt } from '../../format/path.js';
import { formatQuantity } from '../../format/quantity.js';
import { correctingRule, CORRECTS } from '../correction/rule.js';
import { type Members, type Source, unread } from '../correction/source.js';
import { namedNamespaces } from '../holders.js';
import type { RuleType } from '../rule.js';
import { DEVICE_CLASS } from './evaluators/device-claims.js';
import { EVALUATORS } from './evaluators/index.js';
import { type KeyCount, recount } from './recount.js';
import { type RecountConfig, recountSchema } from './schema.js';

/** The record is a ResourceQuota's usage, which is counted again as Kubernetes counts it. */
export const recounted: RuleType<typeof recountSchema> = {
  ...CORRECTS,
  schema: recountSchema,
  build: (config) =>
    correctingRule({ ...config, total: { path: ['status', 'used'], keys: ['spec', 'hard'] } }, sourceOf(config)),
};

/** Not Secrets, nor any kind under `count/…`: whoever wants those keys corrected grants their lists. */
const LISTED = [
  ...EVALUATORS.map(({ kind }) => kind),
  ...['ConfigMap', 'ReplicationController'].map((kind) => ({ group: '', kind })),
  DEVICE_CLASS,
];

function sourceOf(config: RecountConfig): Source {
  return {
    // Kubernetes' own controller answers each deletion. What it gets wrong shows in no event.
    interests: [],
    needs: LISTED.map((kind) => ({ kind, verbs: ['list'], optional: true })),

    async read(holders, { evidence }) {
      // A rule for a few named namespaces works with a Role in each.
      const namespaces = namedNamespaces(config) && [...new Set(holders.map(({ metadata }) => metadata.namespace))];
      const { counts } = await recount(evidence.api, holders, { namespaces });
      return (holder) => membersOf(holder, counts.get(holder.metadata.uid));
    },

    figure: formatQuantity,
  };
}

function membersOf(quota: KubeObject, counts: ReadonlyMap<string, KeyCount<never>> | undefined): Members {
  return {
    standing: { state: 'live', detail: 'its objects were counted' },
    // Each create that is admitted writes to the quota. So if this outlasts the wait, none is still on its way to storage.
    version: quota.metadata.resourceVersion,
    sum(key) {
      const count = counts?.get(key);
      const isKnown = ['hard', 'used'].some((map) => valueAt(quota, ['status', map, key]) !== undefined);
      if (!count || !isKnown) return { uncounted: 'the quota controller has not taken it up yet' };
      if (!count.gap) return count.sum;
      return count.gap.error ? unread(count.gap.why, count.gap.error) : { uncounted: count.gap.why };
    },
    show: () => ({ members: [], more: false }),
  };
}
