import { coversKind } from '../../cluster/names.js';
import { finalizersOf, isTerminating } from '../../cluster/objects.js';
import { allOwnersGone, type Check, lasted, notMarkedKeep } from '../checks.js';
import { removes } from './names.js';
import type { FinalizerConfig } from './schema.js';

export function finalizerChecks(config: FinalizerConfig, siblings: readonly FinalizerConfig[]): Check[] {
  // Several releaseFirst finalizers on one holder must not wait for each other.
  const fellows = siblings.filter(
    (other) =>
      other.releaseFirst && (coversKind(other.holder, config.holder) || coversKind(config.holder, other.holder)),
  );
  const ready = config.releaseFirst
    ? wouldVanishBut({ has: (name) => fellows.some((fellow) => removes(fellow, name)) })
    : stuckFor(config.stuckFor);
  return [notMarkedKeep, terminating, ...allOwnersGone, ready];
}

export const terminating: Check = {
  question: 'Is the holder being deleted?',
  ask: ({ record }) =>
    isTerminating(record.holder)
      ? { text: 'it is terminating' }
      : { code: 'not-terminating', text: 'the holder is not terminating' },
};

export function stuckFor(needed: number): Check {
  return {
    question: 'Has its controller had time enough?',
    ask: ({ record, now }) =>
      needed === 0
        ? { text: 'it is terminating, and the rule gives its controller no more time' }
        : lasted(needed, record.holder.metadata.deletionTimestamp, now, (age) => `it has been terminating for ${age}`),
  };
}

/** The one case in which a terminating object counts as gone: nothing but these finalizers keeps it in the store. */
function wouldVanishBut(finalizers: Pick<ReadonlySet<string>, 'has'>): Check {
  return {
    question: 'Would the holder vanish but for this finalizer?',
    ask: ({ record: { holder } }) => {
      // The kubelet sets this to 0 once the containers have stopped. Time alone proves nothing on a lost node.
      if (holder.metadata.deletionGracePeriodSeconds)
        return { code: 'holder-still-held', text: 'its deletion grace is not over' };
      const other = finalizersOf(holder).find((finalizer) => !finalizers.has(finalizer));
      return other
        ? { code: 'holder-still-held', text: `the finalizer ${other} still holds it` }
        : { text: 'nothing else holds it' };
    },
  };
}
