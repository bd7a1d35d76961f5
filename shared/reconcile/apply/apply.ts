import { amend } from '../../rules/decision.js';
import { sizeOf } from '../read/records.js';
import { forHolder, settle, type Task } from '../task.js';
import { journalFor } from './journal.js';
import { LastCheck } from './last-check.js';
import type { Attempt, Pending } from './pending.js';
import { verify } from './verify.js';
import { inWaves } from './waves.js';
import { attempt, type Gates } from './write.js';

/** A holder that is being written is in memory several times over: in its journal record, on its way there, and in the reply. */
const MOST_BYTES_IN_FLIGHT = 8 * 1024 * 1024;

/**
 * The half that writes: journal → write → verify, or in a dry run only the plan. It returns the holders of a
 * `releaseFirst` rule that changed meanwhile, as other rules may have new records for them. Any other is tried again here.
 */
export async function apply(task: Task, all: readonly Pending[]): Promise<Pending[]> {
  const { run, rule } = task;
  const holders = all.flatMap((pending) => planWhatMayNotBeWritten(task, pending) ?? []);
  if (holders.length === 0) return [];

  const largest = holders.reduce((most, { holder }) => Math.max(most, sizeOf(holder)), 0);
  // More holders than requests, so that the server stays busy while others wait for the journal.
  const atOnce = Math.min(3 * run.runtime.config.concurrency, Math.ceil(MOST_BYTES_IN_FLIGHT / largest));
  const gates = { lastCheck: new LastCheck(task, holders), journal: journalFor(task) };
  const changed: Pending[] = [];
  try {
    for await (const wave of inWaves(holders, atOnce, (holder) => writeHolder(task, holder, gates))) {
      await verify(task, wave.flat());
      if (rule.releaseFirst) changed.push(...wave.flat().flatMap(({ next }) => next ?? []));
    }
  } finally {
    gates.lastCheck.close();
  }
  return changed;
}

/** Ends as `planned` every record of a dry run, and those whose departing owner's finalizer is in one. Returns the rest. */
function planWhatMayNotBeWritten(task: Task, pending: Pending): Pending | undefined {
  const { run, api, departing } = task;
  const why = run.options.apply ? 'mode: dry-run keeps it from being written' : undefined;
  const decisions = pending.due.map((decision) =>
    api.options.writable && !decision.owners.some(({ uid }) => uid && departing.inDryRun.has(uid))
      ? decision
      : amend(decision, 'planned', why),
  );
  if (decisions.every(({ outcome }) => outcome === 'due')) return pending;
  const due = settle(task, decisions);
  return due.length ? { ...pending, due } : undefined;
}

async function writeHolder(task: Task, holder: Pending, gates: Gates): Promise<Attempt[]> {
  const attempts: Attempt[] = [];
  for (let next: Pending | undefined = holder; next;) {
    const result: Attempt = await attempt(forHolder(task, next.holder), next, gates);
    gates.lastCheck.forget(next);
    attempts.push(result);
    next = task.rule.releaseFirst ? undefined : result.next;
  }
  return attempts;
}
