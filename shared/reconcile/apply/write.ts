import { Overdue, retryDelay } from '../../cluster/connection.js';
import { Fault } from '../../cluster/fault.js';
import type { KubeObject } from '../../cluster/objects.js';
import { messageOf } from '../../errors.js';
import { isFinal } from '../../rules/decision.js';
import type { Effect, Write } from '../../rules/rule.js';
import { graceFor } from './grace.js';
import type { JournalWrite, Journaled } from './journal.js';
import type { LastCheck } from './last-check.js';
import { type Attempt, type Pending, Withdrawn, begun, done, giveUp, idsOf } from './pending.js';
import { recover } from './conflict.js';
import type { Task } from '../task.js';

/** A write that has waited this long for its turn is checked again. Not for ever, or on a slow server none would be sent. */
const RECHECK = { afterMs: 400, times: 3 };

/** What stands before each write. */
export interface Gates {
  readonly lastCheck: LastCheck;
  readonly journal: JournalWrite;
}

/** Journals one conditional write and sends it. It never throws. */
export async function attempt(task: Task, pending: Pending, { lastCheck, journal }: Gates): Promise<Attempt> {
  const check = async (): Promise<void> => {
    if (lastCheck.stillHolds(pending)) return;
    const decisions = await lastCheck.decide(pending);
    if (decisions.some(isFinal)) throw new Withdrawn(decisions);
  };
  let write: Write;
  let journaled: Journaled;
  try {
    task.run.signal.throwIfAborted();
    await check();
    write = task.rule.plan(pending.holder, pending.due, task.resource);
    journaled = await journal(pending.holder, write);
  } catch (error) {
    return giveUp(task, pending, error);
  }

  const sent = { ...journaled, write: { action: write.action, covers: write.covers } };
  try {
    const reply = await send(task, write, check);
    return { ...believe(task, pending, write, reply), sent: { ...sent, written: 'yes' } };
  } catch (error) {
    const isLost = error instanceof Fault && error.uncertain;
    const result = await recover(task, isLost ? { ...pending, inDoubt: idsOf(write.covers) } : pending, write, error);
    if (isLost && result.written?.length) return { ...result, sent: { ...sent, written: 'unknown' } };
    const outcome = result.spared?.some(({ outcome }) => outcome === 'failed') ? 'failed' : 'kept';
    return { ...result, sent: { ...sent, written: 'no', instead: { outcome, reason: messageOf(error) } } };
  }
}

/** Tries again after a passing fault, which is sound because the write is conditional. `check` withdraws it by throwing. */
async function send({ run, api }: Task, write: Write, check: () => Promise<void>): Promise<KubeObject | undefined> {
  const { clock } = run.runtime;
  const cutOff = graceFor('writes', run.signal);
  let last: Fault | undefined;
  for (let [tries, waits] = [1, 0]; ;) {
    try {
      await check();
      const notAfter = waits < RECHECK.times ? clock.now() + RECHECK.afterMs : Infinity;
      return await write.send(api.with({ cutOff, once: { notAfter } }));
    } catch (error) {
      if (error instanceof Overdue) {
        waits++;
        continue;
      }
      // A write that is withdrawn after a lost reply may have happened all the same.
      if (!(error instanceof Fault)) throw last?.uncertain ? last : error;
      error.uncertain ||= last?.uncertain ?? false;
      [last, waits] = [error, 0];
      const retry = retryDelay(error, tries);
      if (!retry || cutOff.aborted) throw error;
      tries = retry.tries;
      await clock.sleep(retry.ms, cutOff);
    }
  }
}

/** Goes by what the server's reply shows, and not by its status code. It throws if the write changed nothing. */
function believe(task: Task, pending: Pending, write: Write, reply: KubeObject | undefined): Attempt {
  const effect = reply ? (write.effect?.(reply) ?? effectOfRemoval(task, pending.holder, write, reply)) : undefined;
  if (effect?.is === 'ignored') {
    // The kind may have gained a status subresource, which a write to the object itself doesn't reach.
    task.api.plane.discovery.forget();
    throw new Fault('the server accepted the write, but its reply shows no change', { transient: true });
  }
  if (effect?.is === 'begun') return begun(write.covers, effect.why);
  return done({ ...pending, holder: reply ?? pending.holder }, write, write.covers);
}

/** Records that share an id, such as two entries of one owner, are told apart by their number. */
function effectOfRemoval({ api, rule }: Task, before: KubeObject, { covers }: Write, reply: KubeObject): Effect {
  const ids = idsOf(covers);
  const countIn = (holder: KubeObject): number =>
    rule.records(holder, api.now()).filter(({ id }) => ids.has(id)).length;
  const left = countIn(reply);
  return { is: left === 0 || left <= countIn(before) - covers.length ? 'done' : 'ignored' };
}
