import { Fault } from '../cluster/fault.js';
import type { KubeObject } from '../cluster/objects.js';
import { messageOf } from '../errors.js';
import { isFinal } from '../rules/decision.js';
import type { Effect, Write } from '../rules/rule.js';
import type { JournalWrite, Journaled } from './journal.js';
import type { LastCheck } from './last-check.js';
import { type Attempt, type Pending, Withdrawn, begun, done, giveUp, idsOf } from './pending.js';
import { recover } from './recover.js';
import type { Task } from './task.js';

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
    const reply = await write.send(task.api.with({ check }));
    return { ...believe(task, pending, write, reply), sent: { ...sent, written: 'yes' } };
  } catch (error) {
    const isLost = error instanceof Fault && error.uncertain;
    const result = await recover(task, isLost ? { ...pending, inDoubt: idsOf(write.covers) } : pending, write, error);
    if (isLost && result.written?.length) return { ...result, sent: { ...sent, written: 'unknown' } };
    const outcome = result.spared?.some(({ outcome }) => outcome === 'failed') ? 'failed' : 'kept';
    return { ...result, sent: { ...sent, written: 'no', instead: { outcome, reason: messageOf(error) } } };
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
