import { isTerminating } from '../../cluster/objects.js';
import { set } from '../../cluster/patch.js';
import { isGlob } from '../../format/glob.js';
import { decide } from '../checks.js';
import type { HeldRecord } from '../decision.js';
import { ownerInterests } from '../interest.js';
import { crossesNamespaces, nameOwner } from '../owners.js';
import type { Rule, RuleType } from '../rule.js';
import { userInterests, readOwnersAndUsers, userNeeds } from '../users.js';
import { finalizerChecks } from './checks.js';
import { removes, patternsOf, matchesFinalizer } from './names.js';
import { type FinalizerConfig, finalizerSchema } from './schema.js';

/** Each finalizer that the rule names is a record of a terminating holder, and releasing it leaves the others. */
export const finalizer: RuleType<typeof finalizerSchema> = {
  schema: finalizerSchema,
  action: 'removeFinalizer',
  build,
  undo: 'finalizer removal',
};

function build(config: FinalizerConfig, siblings: readonly FinalizerConfig[]): Rule {
  const { owner, releaseFirst } = config;
  const checks = finalizerChecks(config, siblings);

  return {
    config,
    releaseFirst,
    crossesNamespaces: crossesNamespaces([owner]),
    interests: [
      { kind: config.holder, on: ['deleted', 'terminating'], role: 'holder' },
      ...(owner ? ownerInterests(config, [owner]) : []),
      ...userInterests(config),
    ],

    records: (holder, now) =>
      [...new Set(holder.metadata.finalizers)]
        .filter((name) => removes(config, name))
        .map((id) => ({ holder, id, ...nameOwner(owner, holder, { now }) })),

    lacks: ({ metadata: { finalizers = [] } }) =>
      patternsOf(config)
        .filter((pattern) => !finalizers.some((name) => matchesFinalizer(pattern, name)))
        .map((pattern) => (isGlob(pattern) ? `a finalizer that ${pattern} may match` : `the finalizer ${pattern}`)),

    standings: (records, context) => readOwnersAndUsers(config, records, context),

    async assess(records, context) {
      // The memory counts a record as seen in use only if an owner was seen, so then all owners are read.
      const needsOwners = ({ holder }: HeldRecord): boolean => config.mustBeSeenLive || isTerminating(holder);
      const standingsOf = await readOwnersAndUsers(config, records.filter(needsOwners), context, { untilLive: true });
      return records.map((record) => {
        const owners = needsOwners(record) ? standingsOf(record) : [];
        return decide(checks, { record, owners, now: context.evidence.since });
      });
    },

    plan(holder, due, resource) {
      const others = holder.metadata.finalizers?.filter((name) => !due.some(({ record }) => record.id === name));
      const operations = set(holder, ['metadata', 'finalizers'], others);
      return {
        action: 'removeFinalizer',
        outcome: 'released',
        covers: due,
        send: (api) => api.patch(resource, holder, operations),
      };
    },

    details: ({ id }) => ({ finalizer: id }),

    deed: ({ holder, id }) => `removed the finalizer ${id} from ${holder.kind} ${holder.metadata.name}`,

    needs: () => [{ kind: config.holder, verbs: ['patch'] }, ...userNeeds(config)],
  };
}
