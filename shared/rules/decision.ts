import type { Sought } from '../cluster/evidence.js';
import type { GroupKind, ObjectRef } from '../cluster/names.js';
import type { KubeObject } from '../cluster/objects.js';
import { type Code, outcomeOf } from '../report/codes.js';
import type { Outcome } from '../report/outcome.js';
import type { CheckResult } from '../report/report.js';

export interface Owner extends Sought {
  /** The part of the rule that named it, such as `owner` or `ledgers[1].owner`. An ownerReference has none. */
  readonly mapping?: string | undefined;
  /** The rule's `goneWhen`, to be given the `fields` of the object that has the name. It may throw. */
  readonly goneWhen?: ((content: unknown) => boolean) | undefined;
}

/** How a terminating object goes that only its `releaseFirst` finalizers keep. */
export type Departs = 'really' | 'in-dry-run';

/** Where an owner stands, as far as one record is concerned. */
export interface Standing {
  readonly state: 'live' | 'unknown' | 'excluded' | 'namesake' | 'terminating' | 'gone';
  readonly detail: string;
  readonly owner?: ObjectRef;
  readonly retryable?: boolean;
  /** The UID that the owner's name has now. */
  readonly uid?: string;
  /** The part of the rule that names it, which must have been seen to be right. None for a mere ownerReference. */
  readonly mapping?: string | undefined;
  /** It is still in sight, and counts as gone as it waits only for its records to go. */
  readonly departs?: Departs | undefined;
  /** An ownerReference of the holder names it. */
  readonly referenced?: boolean;
  /** Where there is no one `owner`: the kind of which any object could come to keep the record. */
  readonly source?: GroupKind;
  /** The record is a sum over that kind, so the loss of an object changes it too. */
  readonly isSummed?: boolean;
}

/** One claim, entry, finalizer or total. */
export interface HeldRecord {
  readonly holder: KubeObject;
  /** Finds the record again in a later read of its holder. */
  readonly id: string;
  /** Tells it from its holder's other records with that id, such as a second entry of one owner. Absent if it has none. */
  readonly twin?: string;
  readonly owners: readonly Owner[];
  /** Why the record can't be judged in full, such as an expression that failed on it. */
  readonly problem?: string | undefined;
  readonly entry?: { readonly place: string; readonly value: unknown };
}

/** The same for each read of a record, and among the records of all holders. Twins share it. */
export function recordKey({ holder, id }: HeldRecord): string {
  return `${holder.metadata.uid} ${id}`;
}

/** The reads behind a decision. */
export interface Judged {
  /** When they began and ended, on the local clock. */
  readonly from: number;
  readonly to: number;
  /** See `Evidence.versions`. */
  readonly versions: ReadonlyMap<string, string | undefined>;
}

export interface Decision<R extends HeldRecord = HeldRecord> {
  readonly record: R;
  /** `due` never reaches a report: the engine turns it into what became of the release. */
  readonly outcome: Outcome | 'due';
  /** Set once the outcome is final. */
  readonly code?: Code;
  readonly reason: string;
  readonly checks: readonly CheckResult[];
  /** How its owners stood. */
  readonly owners: readonly Standing[];
  /** For a total: all that it was computed from, which must stand still for `confirmAfter`. */
  readonly basis?: string | undefined;
  /** For one that is due. */
  readonly judged?: Judged;
  /** It only waits out an earlier run's attempt, and that run has asked to look again. */
  readonly resting?: boolean | undefined;
  /** The cause is a transient fault. */
  readonly retryable?: boolean | undefined;
  /** For a claim that was put back. */
  readonly newUid?: string;
  /** The holder has an annotation of the rule's own that is no longer needed: see `Rule.clearStamps`. */
  readonly isStamped?: boolean;
  /** For one that is due: the memory would hold it or have it wait, if nobody approved it. */
  readonly needsApproval?: true;
  /** For one that is due: the memory says that its absence has lasted. */
  readonly hasWaited?: true;
}

export type FinalDecision<R extends HeldRecord = HeldRecord> = Decision<R> & {
  readonly outcome: Outcome;
  readonly code: Code;
};

export function isFinal(decision: Decision): decision is FinalDecision {
  return decision.outcome !== 'due';
}

/** Such a record needs no second sighting: its owner was there, and can't come back. */
export function hasDepartingOwner({ owners }: Decision): boolean {
  return owners.some(({ departs }) => departs);
}

/** The same record and checks with another outcome. The remark is added to the reason. */
export function amend<R extends HeldRecord>(
  decision: Decision<R>,
  code: Code,
  remark?: string,
  retryable?: boolean,
): FinalDecision<R> {
  const reason = remark ? `${decision.reason}; ${remark}` : decision.reason;
  return { ...decision, outcome: outcomeOf(code), code, reason, retryable };
}

/** Spares a record that was due, by one more check. */
export function spare<R extends HeldRecord>(
  decision: Decision<R>,
  question: string,
  { code, text, retryable }: { code: Code; text: string; retryable?: boolean | undefined },
): FinalDecision<R> {
  const checks = [...decision.checks, { question, answer: text, passed: false }];
  return { ...amend(decision, code, text, retryable), checks };
}
