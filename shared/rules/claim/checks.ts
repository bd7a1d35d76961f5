import { allOwnersGone, type Check, lasted, notMarkedKeep, notTerminating } from '../checks.js';
import type { ClaimConfig } from './schema.js';

export function claimChecks({ grace }: ClaimConfig): Check[] {
  return [notMarkedKeep, notTerminating, hasOwner, ...allOwnersGone, pastGrace(grace)];
}

const hasOwner: Check = {
  question: 'Does the record name an owner?',
  ask: ({ owners }) =>
    owners.length ? { text: `it names ${owners.length}` } : { code: 'no-owner', text: 'the record names no owner' },
};

/** A claim is written before its owner, so a young one's owner may be on its way. */
export function pastGrace(grace: { byName: number; byUid: number }): Check {
  return {
    question: 'Is the claim past its grace?',
    ask: ({ record, owners, now }) => {
      const needed = owners.every(({ owner }) => owner?.uid) ? grace.byUid : grace.byName;
      return lasted(needed, record.holder.metadata.creationTimestamp, now, (age) => `the claim is ${age} old`);
    },
  };
}
