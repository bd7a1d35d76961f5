import { hasCode, isTransient } from '../../cluster/fault.js';
import type { KubeObject } from '../../cluster/objects.js';
import { messageOf } from '../../errors.js';
import type { Amount, Figure } from '../amounts.js';
import type { Interest } from '../interest.js';
import type { Standing } from '../decision.js';
import type { AssessContext, Failure, Need, VerifyContext } from '../rule.js';
import type { Total } from '../../report/total.js';

/** Where the true figures of a total come from. This is all that the types which correct one differ in. */
export interface Source<M extends Members = Members> {
  readonly interests: readonly Interest[];
  readonly needs: readonly Need[];
  /** Reads the members of all these holders together, and answers for each. */
  read(
    holders: readonly KubeObject[],
    context: Pick<AssessContext, 'evidence' | 'departs'>,
  ): Promise<(holder: KubeObject) => M | Unknown>;
  /** A sum as the holder is to store it. */
  figure(sum: Amount, holder: KubeObject, key: string): Figure;
  /** Has the controller read these members again, after it has reverted a correction. */
  nudge?(members: readonly M[], context: VerifyContext): Promise<Failure[]>;
}

/** Those of one holder. */
export interface Members {
  /** `live` if there is one, which proves the rule's `members`. */
  readonly standing: Standing;
  /** Shows a change among them that leaves the sums as they were. */
  readonly version: string;
  /** The keys that any of them has an amount for, where a rule may go by these. */
  readonly keys?: readonly string[];
  sum(key: string): Amount | Unknown | Uncounted;
  /** For the finding. */
  show(keys: readonly string[]): Omit<Total, 'reported' | 'actual'>;
}

/** A key that the rule doesn't compute. Its figure is left alone, and the others may still be corrected. */
export interface Uncounted {
  readonly uncounted: string;
  /** Set where the cause is a fault, which keeps the total from being called right. */
  readonly fault?: Unknown | undefined;
}

/** Nothing of the total can be trusted. */
export interface Unknown {
  readonly unknown: string;
  readonly retryable?: boolean;
}

/** For a key whose count needed a read that failed. Not being allowed to read is a choice, and no fault. */
export function unread(why: string, error: unknown): Uncounted {
  const text = `${why}: ${messageOf(error)}`;
  return { uncounted: text, fault: hasCode(error, 403) ? undefined : { unknown: text, retryable: isTransient(error) } };
}
