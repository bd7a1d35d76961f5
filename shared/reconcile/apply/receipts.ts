import { refOf } from '../../cluster/objects.js';
import type { Receipt } from '../../journal/receipt.js';
import { type Deed } from '../../report/sink.js';
import { type FinalDecision, recordKey } from '../../rules/decision.js';
import { PRODUCT } from '../../version.js';
import { ownersOf } from '../finding.js';
import { type Task } from '../task.js';
import type { Sent } from './pending.js';

/** What a write did, in words for the Event that a tenant reads. */
export function deedOf({ rule }: Task, { outcome, record, reason, newUid }: FinalDecision): Deed {
  const holder = { ...refOf(record.holder), ...(newUid && { uid: newUid }) };
  const deed = outcome === 'restored' ? `deleted ${holder.kind} ${holder.name}, and put it back` : rule.deed(record);
  return { holder, text: `${deed} (${reason})` };
}

/** What became of each write in the journal, given the final decisions on their records. */
export function receiptsFor({ run, origin }: Task, sent: readonly Sent[], final: readonly FinalDecision[]): Receipt[] {
  const { trigger = 'library', actor = PRODUCT } = run.options;
  const finalOf = new Map(final.map((decision) => [recordKey(decision.record), decision]));
  return sent.flatMap(({ id, time, write: { action, covers }, written, instead }): Receipt[] => {
    const [first] = covers;
    const end = instead ?? (first && finalOf.get(recordKey(first.record)));
    if (!first || !end) return [];
    const [holder, owners] = [refOf(first.record.holder), covers.flatMap(ownersOf)];
    const reason = covers.length > 1 && !instead ? `${end.reason}; and ${covers.length - 1} more` : end.reason;
    const what = { action, written, outcome: end.outcome, reason, holder, owners, records: covers.length };
    return [{ version: 1, id, runId: run.id, time, ...origin, ...what, trigger, actor }];
  });
}
