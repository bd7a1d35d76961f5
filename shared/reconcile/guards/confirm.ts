import { stringifyJson } from '../../format/json.js';
import { amend, type Decision, hasDepartingOwner, type HeldRecord, isFinal, recordKey } from '../../rules/decision.js';
import { LONGEST_WAIT_IN_RUN } from '../../rules/waiting.js';
import { findHolders } from '../read/holders.js';
import { assess, selectedRecords, type Task } from '../task.js';
import type { Guard } from './guard.js';

/** What a person's approval leaves of a remembered wait. */
const APPROVED_WAIT_MS = 5000;

const MOVING = 'the figures are still moving, so the controller may only be lagging';
const CHANGED = 'the record has just changed, so the absence must be confirmed anew';

/** Sits out a short wait, once for all records, and then reads their holders and their owners afresh. */
export const confirm: Guard = {
  question: 'Is it still so after a short wait?',
  passed: 'it is, or no such wait applies',
  async check(task, due) {
    const waiting = new Set(due.filter((decision) => waitOf(task, decision) > 0));
    const [first] = waiting;
    if (!first) return due;
    await task.run.runtime.clock.sleep(waitOf(task, first), task.run.signal);
    task.run.signal.throwIfAborted();
    const again = await assess(task, await readRecordsAgain(task, [...waiting]));
    return [...due.filter((decision) => !waiting.has(decision)), ...keepUnchanged([...waiting], again)];
  },
};

function waitOf(task: Task, decision: Decision): number {
  const { confirmAfter } = task.rule.config;
  if (hasDepartingOwner(decision)) return 0;
  if (confirmAfter <= LONGEST_WAIT_IN_RUN) return confirmAfter;
  return decision.needsApproval && task.api.options.writable ? APPROVED_WAIT_MS : 0;
}

/** A record that someone else has removed meanwhile is dropped, and so is that of a holder which was replaced. */
async function readRecordsAgain(task: Task, due: readonly Decision[]): Promise<HeldRecord[]> {
  const keys = new Set(due.map(({ record }) => recordKey(record)));
  const byName = due.map(({ record: { holder } }) => ({
    kind: holder.kind,
    namespace: holder.metadata.namespace,
    name: holder.metadata.name,
  }));
  const again: HeldRecord[] = [];
  for await (const { holders } of findHolders(task, byName))
    for (const holder of holders)
      again.push(...selectedRecords(task, holder).filter((record) => keys.has(recordKey(record))));
  return again;
}

/** Of records that were judged again, only those that are due just as they were stay so: the guards have passed no others. */
export function keepUnchanged(before: readonly Decision[], after: readonly Decision[]): readonly Decision[] {
  const confirmed = new Map(before.map((decision) => [contentOf(decision), decision]));
  return after.map((decision) => {
    if (isFinal(decision)) return decision;
    const earlier = confirmed.get(contentOf(decision));
    if (!earlier) return amend(decision, 'still-moving', decision.basis ? MOVING : CHANGED);
    return { ...earlier, ...decision, checks: earlier.checks };
  });
}

function contentOf({ record: { holder, id, owners, entry }, basis }: Decision): string {
  return stringifyJson([holder.metadata.uid, id, owners, entry?.value, basis]);
}
