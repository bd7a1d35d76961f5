import { isTransient } from '../../cluster/fault.js';
import type { KubeObject } from '../../cluster/objects.js';
import { messageOf } from '../../errors.js';
import { groupBy } from '../../group-by.js';
import { amend, type Decision, isFinal } from '../../rules/decision.js';
import type { Write } from '../../rules/rule.js';
import type { Written } from '../../journal/receipt.js';
import type { Outcome } from '../../report/outcome.js';
import type { Journaled } from './journal.js';
import type { Task } from '../task.js';

/** One holder's due records, on their way out. */
export interface Pending {
  /** As last read, which is what the write is conditional on. */
  readonly holder: KubeObject;
  readonly due: readonly Decision[];
  readonly conflicts: number;
  /** The ids of records whose write lost its reply. They are verified even if all that follows fails. */
  readonly inDoubt: ReadonlySet<string>;
}

/** A write that is in the journal, and what is known of it before it is verified. */
export interface Sent extends Journaled {
  readonly write: Pick<Write, 'action' | 'covers'>;
  readonly written: Written;
  /** Why it didn't happen. */
  readonly instead?: { readonly outcome: Outcome; readonly reason: string };
}

/** What came of one write. A record that someone else released first is in none of these. */
export interface Attempt {
  /** Records whose write took effect, or may have. */
  readonly written?: readonly Decision[];
  /** Records that were not written, and won't be. */
  readonly spared?: readonly Decision[];
  readonly next?: Pending | undefined;
  /** Set if the write reached the journal. */
  readonly sent?: Sent;
}

/** Ends a write that the last check no longer lets through. */
export class Withdrawn extends Error {
  constructor(readonly decisions: readonly Decision[]) {
    super(decisions.find(isFinal)?.reason);
  }
}

export function byHolder(due: readonly Decision[]): Pending[] {
  return Array.from(
    groupBy(due, ({ record }) => record.holder),
    ([holder, due]) => ({ holder, due, conflicts: 0, inDoubt: new Set() }),
  );
}

export function done(pending: Pending, { outcome }: Write, went: readonly Decision[]): Attempt {
  const gone = new Set(went);
  const due = pending.due.filter((decision) => !gone.has(decision));
  return {
    written: went.map((decision) => amend(decision, outcome)),
    next: due.length ? { ...pending, due } : undefined,
  };
}

/** The write took effect, and yet its records are still there, as a claim is that its finalizers keep. */
export function begun(decisions: readonly Decision[], why: string): Attempt {
  return { written: decisions.map((decision) => amend(decision, 'deleting', why)) };
}

export function goOnWith(pending: Pending, decisions: readonly Decision[]): Attempt {
  const due = decisions.filter((decision) => !isFinal(decision));
  return { spared: decisions.filter(isFinal), next: due.length ? { ...pending, due } : undefined };
}

export function giveUp({ run }: Task, pending: Pending, error: unknown): Attempt {
  if (error instanceof Withdrawn) return goOnWith(pending, error.decisions);
  const { due, inDoubt } = pending;
  const [why, transient] = [messageOf(error), isTransient(error)];
  return {
    written: due
      .filter(({ record }) => inDoubt.has(record.id))
      .map((decision) => amend(decision, 'write-failed', `the write may or may not have happened: ${why}`, transient)),
    spared: due
      .filter(({ record }) => !inDoubt.has(record.id))
      .map((decision) =>
        error === run.signal.reason
          ? amend(decision, 'stopped', 'the run was stopped before this release')
          : amend(decision, 'write-failed', why, transient),
      ),
  };
}

export function idsOf(decisions: readonly Decision[]): Set<string> {
  return new Set(decisions.map(({ record }) => record.id));
}
