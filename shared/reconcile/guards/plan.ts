import { clusterIdOf } from '../../cluster/identity.js';
import { formatKind, type ObjectRef, qualifiedName } from '../../cluster/names.js';
import { spare } from '../../rules/decision.js';
import { findingId, ownersOf } from '../finding.js';
import { approvedIds } from '../scope/selector.js';
import type { Guard } from './guard.js';

/** What a person reviewed is released only in that cluster, and only as they saw it. */
export const plan: Guard = {
  question: 'Is it as it was reviewed?',
  passed: 'no plan says otherwise',
  async check({ run, api, rule, scope, place, origin }, due) {
    // Findings and journal records carry it from here on.
    const here = (origin.clusterId = await clusterIdOf(api));
    const [only, { pinned }] = [approvedIds(rule, scope), rule.config];
    if (!only && !pinned) return due;
    const planned = only && new Set(only);
    return due.map((decision) => {
      const id = findingId(place, decision.record);
      const owners = scope.reviewedOwners?.get(id);
      const keep = (code: 'not-in-plan' | 'other-cluster', text: string): typeof decision =>
        spare(decision, plan.question, { code, text });
      // A finalizer's wait may reach beyond the plan that it is part of.
      if (planned?.has(id) === false) return keep('not-in-plan', 'it is not in the plan');
      if (pinned && pinned.cluster !== here && !run.options.anyCluster)
        return keep('other-cluster', 'the rule was suggested for another cluster; to apply it here, add --any-cluster');
      return owners && namesOf(owners) !== namesOf(ownersOf(decision))
        ? keep('not-in-plan', 'it named other owners when the plan was made')
        : decision;
    });
  },
};

function namesOf(owners: readonly ObjectRef[]): string {
  return [...new Set(owners.map((owner) => `${formatKind(owner)} ${qualifiedName(owner)}`))].sort().join();
}
