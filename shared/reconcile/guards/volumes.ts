import { formatRef } from '../../cluster/names.js';
import { groupBy } from '../../group-by.js';
import { type Decision, spare } from '../../rules/decision.js';
import { readVolumeOwners, sparesVolumes, type VolumeOwners } from '../../rules/dependents.js';
import type { Guard } from './guard.js';

/** No journal brings back a volume's data, so neither approval nor `force` lifts this. Only the rule's `dangerous` does. */
export const volumes: Guard = {
  question: 'Would no volume go with the holder?',
  passed: 'none would, or the rule need not ask',
  async check({ api, rule }, due) {
    if (!sparesVolumes(rule.config)) return due;
    const byNamespace = groupBy(due, ({ record }) => record.holder.metadata.namespace);
    const judged = Array.from(byNamespace, async ([namespace, decisions]) => {
      const found = await readVolumeOwners(api, { namespaced: namespace !== undefined, namespace });
      return decisions.map((decision) => judge(decision, found, rule.config.pinned !== undefined));
    });
    return (await Promise.all(judged)).flat();
  },
};

function judge(decision: Decision, { volumes: owned, doubt }: VolumeOwners, isPinned: boolean): Decision {
  const volume = owned.get(decision.record.holder.metadata.uid);
  if (volume) {
    const way = isPinned
      ? 'the scan did not show that, so scan again'
      : 'if that is wanted, say dangerous: true in the rule';
    const text = `${formatRef(volume)} would be deleted with the holder; ${way}`;
    return spare(decision, volumes.question, { code: 'takes-data', text });
  }
  if (!doubt) return decision;
  const text = `cannot tell whether the holder owns a PersistentVolumeClaim: ${doubt.why}`;
  return spare(decision, volumes.question, { code: 'guard-unread', text, retryable: doubt.retryable });
}
