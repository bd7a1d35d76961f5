import { attempt, type Gates } from './attempt.js';
import { inGroups } from './in-groups.js';
import { journalFor } from './journal.js';
import { LastCheck } from './last-check.js';
import type { Attempt, Pending } from './pending.js';
import { storeReceipts } from './receipts.js';
import { conclude, failed, type Step, stillDue } from './result.js';
import { forHolder, type Task, verifyContext } from './task.js';
import { sizeOf } from './suspects.js';

/** Holders that are written before they are verified together. Verifying costs a list, and a crash skips it. */
const WAVE = 2000;
/** A holder that is being written is in memory several times over: in its journal record, on its way there, and in the reply. */
const MOST_BYTES_IN_FLIGHT = 8 * 1024 * 1024;

/**
 * The half that writes: journal → write → verify, or in a dry run only the plan. It returns the holders of a
 * `releaseFirst` rule that changed meanwhile, as other rules may have new records for them. Any other is tried again here.
 */
export async function* release(task: Task, holders: readonly Pending[]): Step<Pending[]> {
  const { api } = task;
  if (!api.options.writable) {
    const why = task.apply ? 'mode: dry-run keeps it from being written' : undefined;
    yield conclude(
      task,
      holders.flatMap(({ due }) => due),
      'planned',
      why,
    );
    return [];
  }

  const lastCheck = new LastCheck(task, holders);
  try {
    const changed: Pending[] = [];
    for (let start = 0; start < holders.length; start += WAVE) {
      const gates = { lastCheck, journal: journalFor(task) };
      changed.push(...(yield* releaseWave(task, holders.slice(start, start + WAVE), gates)));
    }
    return changed;
  } finally {
    lastCheck.close();
  }
}

async function* releaseWave(task: Task, wave: readonly Pending[], gates: Gates): Step<Pending[]> {
  const { run, rule, place } = task;
  const fitting = Math.ceil(MOST_BYTES_IN_FLIGHT / Math.max(...wave.map(({ holder }) => sizeOf(holder))));
  // More holders than requests, so that the server stays busy while others wait for the journal.
  const atOnce = Math.min(3 * run.runtime.config.concurrency, fitting);
  const attempts = (await inGroups(wave, atOnce, (holder) => writeHolder(task, holder, gates))).flat();
  yield* stillDue(
    task,
    attempts.flatMap(({ spared = [] }) => spared),
  );

  const written = attempts.flatMap(({ written = [] }) => written);
  const verified = written.length ? await rule.verify?.(written, verifyContext(task)) : undefined;
  const final = verified?.decisions ?? written;
  yield* stillDue(task, final);
  for (const { error, doing } of verified?.failures ?? []) yield failed(place, error, doing);
  yield* storeReceipts(
    task,
    attempts.flatMap(({ sent }) => sent ?? []),
    final,
  );
  return rule.releaseFirst ? attempts.flatMap(({ next }) => next ?? []) : [];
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
