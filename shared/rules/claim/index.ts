import { sameKind } from '../../cluster/names.js';
import { finalizersOf, isTerminating, type KubeObject, ownerReferencesOf } from '../../cluster/objects.js';
import { plural } from '../../wording.js';
import { decide } from '../checks.js';
import { ownerInterests } from '../interest.js';
import type { Standing } from '../decision.js';
import { crossesNamespaces, nameOwner, perhapsSuperseded, supersede } from '../owners.js';
import type { Effect, Rule, RuleType } from '../rule.js';
import { userInterests, readOwnersAndUsers, userNeeds } from '../users.js';
import { claimChecks } from './checks.js';
import { claimedUids } from './claimed.js';
import { kindsInPolicies } from './policies.js';
import { type ClaimConfig, claimSchema } from './schema.js';
import { lookAgain } from './second-look.js';
import { undoClaim } from './undo.js';

/** The holder is the record, and releasing it deletes it. */
export const claim: RuleType<typeof claimSchema> = {
  schema: claimSchema,
  action: 'delete',
  build,
  undo: undoClaim,
};

function build(config: ClaimConfig): Rule {
  const checks = claimChecks(config);
  const rule: Rule = {
    config,
    interests: [
      // With `usedBy` alone, a claim's ownerReferences are no reason to hear every deletion in the cluster.
      ...(config.usedBy && !config.owner && !config.ownerKinds ? [] : ownerInterests(config, [config.owner])),
      ...userInterests(config),
    ],
    anyOwner: !config.ownerKinds,
    crossesNamespaces: crossesNamespaces([config.owner]),
    selfService: true,

    records(holder, now) {
      const { owners, problem } = nameOwner(config.owner, holder, { now });
      const references = ownerReferencesOf(holder).filter(
        (owner) => !config.ignoreOwners.some((kind) => sameKind(kind, owner)),
      );
      return [{ holder, id: 'claim', owners: [...references, ...owners], problem }];
    },

    standings: (records, context) => readOwnersAndUsers(config, records, context),

    async assess(records, context) {
      const { evidence, resource } = context;
      const standingsOf = await readOwnersAndUsers(config, records, context, { untilLive: true });
      const all = records.map((record) => ({ record, owners: standingsOf(record), now: evidence.since }));

      const namesakes = all.flatMap(({ owners }) =>
        owners.flatMap(({ state, owner }) => (state === 'namesake' && owner) || []),
      );
      if (!config.releaseSuperseded || namesakes.length === 0) return all.map((facts) => decide(checks, facts));
      const among = evidence.reused ? [] : namesakes;
      const reconsider = await evidence
        .once('claimed', () => claimedUids({ api: evidence.api, rule, resource }, among))
        .then(
          (uids) => (owner: Standing) => supersede(owner, uids),
          (error: unknown) => (owner: Standing) => perhapsSuperseded(owner, error),
        );
      evidence.api.options.signal?.throwIfAborted();
      return all.map((facts) => decide(checks, { ...facts, owners: facts.owners.map(reconsider) }));
    },

    plan: (holder, due, resource) => ({
      action: claim.action,
      outcome: 'released',
      covers: due,
      send: (api) => api.delete(resource, holder),
      effect: effectOfDelete,
    }),

    outstanding: (records) => Promise.resolve(records.filter(({ holder }) => !isTerminating(holder))),

    verify: async (written, context) => ({ decisions: await lookAgain(rule, config, written, context) }),

    deed: ({ holder }) => `deleted ${holder.kind} ${holder.metadata.name}`,

    expectedOwnerKinds: (api) => kindsInPolicies(api, config),

    needs: () => [
      // `create` puts a claim back whose owner appeared while it was being deleted.
      { kind: config.holder, verbs: ['delete', 'create'] },
      ...userNeeds(config),
      ...(config.buckets ? [{ kind: config.buckets, verbs: ['list'], optional: true }] : []),
      ...(config.policies ? [{ kind: config.policies, verbs: ['list'], optional: true }] : []),
    ],
  };
  return rule;
}

/** A delete that the server accepts only marks an object that has finalizers, or a grace period. */
function effectOfDelete(reply: KubeObject): Effect {
  const finalizers = finalizersOf(reply);
  if (!isTerminating(reply)) return { is: 'done' };
  if (finalizers.length)
    return {
      is: 'begun',
      why: `the claim was deleted, but is still held by ${plural(finalizers.length, 'finalizer')}: ${finalizers.join(', ')}`,
    };
  return reply.metadata.deletionGracePeriodSeconds
    ? { is: 'begun', why: 'the claim was deleted, but its deletion grace is not over' }
    : { is: 'done' };
}
