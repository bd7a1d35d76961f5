import { refOf } from '../cluster/objects.js';
import { messageOf } from '../errors.js';
import type { Receipt, Written } from '../journal/receipt.js';
import { type Decision, isFinal } from '../rules/decision.js';
import { type Outcome } from '../report/outcome.js';
import type { Write } from '../rules/rule.js';
import { PRODUCT } from '../version.js';
import { ownersOf } from './finding.js';
import type { Journaled } from './journal.js';
import { type Step, warned } from './result.js';
import type { Task } from './task.js';

/** A write that is in the journal, and what is known of it before it is verified. */
export interface Sent extends Journaled {
  readonly write: Pick<Write, 'action' | 'covers'>;
  readonly written: Written;
  /** Why it didn't happen. */
  readonly instead?: Pick<Decision, 'reason'> & { readonly outcome: Outcome };
}

/** Says what became of each write, given the final decisions on their records. A lost receipt is only a warning. */
export async function* storeReceipts(task: Task, sent: readonly Sent[], final: readonly Decision[]): Step {
  const { run, place } = task;
  const { trigger = 'library', actor = PRODUCT } = run.options;
  if (!run.runtime.receipts || sent.length === 0) return;
  const keyOf = ({ record }: Decision): string => `${record.holder.metadata.uid} ${record.id}`;
  const finalOf = new Map(final.filter(isFinal).map((decision) => [keyOf(decision), decision]));

  const receipts = sent.flatMap(({ id, time, write: { action, covers }, written, instead }): Receipt[] => {
    const [first] = covers;
    const end = instead ?? (first && finalOf.get(keyOf(first)));
    if (!first || !end) return [];
    const [holder, owners] = [refOf(first.record.holder), covers.flatMap(ownersOf)];
    const reason = covers.length > 1 && !instead ? `${end.reason}; and ${covers.length - 1} more` : end.reason;
    const what = { action, written, outcome: end.outcome, reason, holder, owners, records: covers.length };
    return [{ version: 1, id, runId: run.id, time, ...place, ...what, trigger, actor }];
  });
  try {
    await run.runtime.receipts.store(receipts);
  } catch (error) {
    yield warned({}, `receipts were lost, so history will show some releases as unconfirmed: ${messageOf(error)}`);
  }
}
