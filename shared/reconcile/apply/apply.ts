import { sizeOf } from '../../cluster/objects.js';
import { amend } from '../../rules/decision.js';
import { describe } from '../finding.js';
import { forHolder, settle, type Task } from '../task.js';
import { journalFor } from './journal.js';
import { LastCheck } from './last-check.js';
import type { Attempt, Pending } from './pending.js';
import { verify } from './verify.js';
import { inWaves } from './waves.js';
import { attempt, type Gates } from './write.js';

/** A holder that is being written is in memory several times over: in its journal record, on its way there, and in the reply. */
const MOST_BYTES_IN_FLIGHT = 4 * 1024 * 1024;

/**
 * The half that writes: journal → write → verify, or in a dry run only the plan. A holder that has changed and is still
 * due is tried again here, unless it `handsBack`: then it is returned.
 */
export async function apply(task: Task, holders: readonly Pending[], { handsBack = false } = {}): Promise<Pending[]> {
  const { run, api } = task;
  if (!api.options.writable) {
    const why = run.options.apply ? 'mode: dry-run keeps it from being written' : undefined;
    for (const { due } of holders)
      settle(
        task,
        due.map((decision) => amend(decision, 'planned', why)),
      );
    return [];
  }
  if (holders.length === 0) return [];

  // More holders than requests, so that the server stays busy while others wait for the journal.
  const places = 3 * run.runtime.config.concurrency;
  const placesFor = ({ holder }: Pending): number => Math.ceil((places * sizeOf(holder)) / MOST_BYTES_IN_FLIGHT);
  const gates = { lastCheck: new LastCheck(task, holders), journal: journalFor(task) };
  const changed: Pending[] = [];
  try {
    for await (const wave of inWaves(holders, { places, placesFor }, (holder) =>
      writeHolder(task, holder, gates, handsBack),
    )) {
      await verify(task, wave.flat());
      if (handsBack) changed.push(...wave.flat().flatMap(({ next }) => next ?? []));
    }
  } finally {
    gates.lastCheck.close();
  }
  return changed;
}

async function writeHolder(task: Task, holder: Pending, gates: Gates, once: boolean): Promise<Attempt[]> {
  const attempts: Attempt[] = [];
  for (let next: Pending | undefined = holder; next;) {
    const result: Attempt = await attempt(forHolder(task, next.holder), next, gates);
    gates.lastCheck.forget(next);
    attempts.push(result);
    next = once ? undefined : result.next;
  }
  // Now, while the server is busy with the other holders.
  for (const { record } of holder.due) describe(task.rule, task.place, record);
  return attempts;
}
