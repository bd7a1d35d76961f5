import type { Outcome } from './outcome.js';

/** Why a finding has its outcome. Programs match on the code, so one may be added and none renamed. */
export const CODES = {
  'in-use': ['live', 'An owner exists.'],
  'not-terminating': ['live', 'The holder of the finalizer is not being deleted.'],
  'total-right': ['live', 'The reported total is the true one.'],
  'there-already': ['live', '`restore` found the record in its place.'],

  'marked-keep': ['kept', 'The holder is annotated `kube-reclaim/keep`.'],
  'no-owner': ['kept', 'The record names no owner.'],
  'owner-kind-excluded': ['kept', "An owner's kind is not among the rule's `ownerKinds`."],
  namesake: ['kept', "Another object now has the owner's name."],
  'system-holder': ['kept', "The holder is one of Kubernetes' own."],
  'not-in-plan': ['kept', 'The plan lacks this record, or had it with other owners.'],
  'other-cluster': ['kept', 'The plan or the journal is from another cluster.'],
  'not-computed': ['kept', 'The rule computes none of the figures of this total.'],
  'holder-gone': ['kept', '`restore` has nowhere to put the entry: its holder or list item has gone since.'],
  'not-selected': ['kept', 'The rule finds no record on this object.'],

  'owner-terminating': ['waiting', 'An owner is still being deleted.'],
  'holder-terminating': ['waiting', 'The holder is being deleted already.'],
  'too-young': ['waiting', 'The record is within its `grace` or `stuckFor`.'],
  'holder-still-held': ['waiting', 'Its deletion grace or another finalizer still keeps the holder.'],
  'records-first': ['waiting', "Another rule's records must go before this finalizer."],
  paused: ['waiting', 'The namespace or the control plane is paused.'],
  'absence-unconfirmed': ['waiting', 'The owners have not been missing for `confirmAfter` yet.'],
  'still-moving': ['waiting', 'The record or its figures changed while they were being confirmed.'],
  reverted: ['waiting', 'A controller reverted the correction; the next attempt is due later.'],
  deleting: ['waiting', 'The delete was accepted, and finalizers still keep the holder.'],
  stopped: ['waiting', 'The run was stopped before this release.'],

  planned: ['planned', 'A run that may write would carry this out.'],
  released: ['released', 'The record is gone.'],
  corrected: ['corrected', 'The total is right now.'],
  restored: ['restored', 'The record was put back.'],

  'owner-unknown': ['unknown', 'An owner could not be named or read.'],
  'total-unknown': ['unknown', 'The true total could not be worked out.'],
  'age-unknown': ['unknown', "A timestamp or the server's time could not be read."],
  'guard-unread': ['unknown', 'Something that must be checked before a write could not be read.'],
  unverified: ['unknown', 'The write was made, and the look after it failed.'],

  unproven: ['held', 'No record of this rule leads to an object that exists, so the rule may be wrong.'],
  'never-seen': ['held', 'The record was never seen in use. A person may approve its release.'],
  'memory-refused': ['held', 'The memory could not be read or written.'],
  'takes-data': ['held', 'Deleting the holder would take a PersistentVolumeClaim along.'],
  brake: ['held', "Too many of the rule's records seem dead at once."],

  contested: ['contested', 'A controller keeps writing the wrong total back.'],

  'write-failed': ['failed', 'The journal or the server refused the write, or its reply was lost.'],
  'not-put-back': ['failed', 'A record that should be there again is not.'],
  'taken-since': ['failed', 'The device or volume that the record stood for is gone, or belongs to another claim now.'],
  'record-lost': ['failed', 'A receipt tells of a release, and the journal lacks its record.'],
} as const satisfies Record<string, readonly [Outcome, meaning: string]>;

export type Code = keyof typeof CODES;

export function outcomeOf(code: Code): Outcome {
  return CODES[code][0];
}
