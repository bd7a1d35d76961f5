import { isConflict } from '../../cluster/api.js';
import { Evidence } from '../../cluster/evidence.js';
import { Fault, hasCode } from '../../cluster/fault.js';
import type { KubeObject } from '../../cluster/objects.js';
import { CONFLICT_TRIES, pauseAfterConflict } from '../../cluster/update.js';
import type { HeldRecord } from '../../rules/decision.js';
import { collectHolders } from '../../rules/holder-search.js';
import type { Write } from '../../rules/rule.js';
import { goneAfter } from '../../rules/twins.js';
import { keepUnchanged } from '../guards/confirm.js';
import { type Attempt, begun, done, giveUp, goOnWith, idsOf, type Pending } from './pending.js';
import { approvedIds } from '../scope/selector.js';
import { assess, selectedRecords, type Task } from '../task.js';
import { verifyContext } from './verify.js';

/** A write that met a changed or vanished holder is decided again. Any other fault is final. */
export async function recover(task: Task, pending: Pending, write: Write, error: unknown): Promise<Attempt> {
  const { holder, due, inDoubt } = pending;
  const doubtful = due.filter(({ record }) => inDoubt.has(record.id));
  if (error instanceof Fault && error.provesAbsence(task.resource, holder.metadata.name)) {
    return { written: done(pending, write, doubtful).written };
  }
  if (!isConflict(error)) return giveUp(task, pending, error);
  const conflicts = pending.conflicts + 1;
  if (conflicts === CONFLICT_TRIES) {
    return giveUp(
      task,
      pending,
      new Fault(`the write met a conflict ${CONFLICT_TRIES} times in a row`, { transient: true }),
    );
  }
  if (conflicts > 1) await pauseAfterConflict(task.api, conflicts);

  let soFar: Attempt = { next: { ...pending, conflicts } };
  try {
    // After a lost reply, the other writer may have been our own first try.
    if (doubtful.length) {
      const stored = await readStored(task, holder);
      const effect = stored && write.effect?.(stored);
      if (effect?.is === 'begun') return begun(doubtful, effect.why);
      const taken = doubtful.map(({ record }) => record);
      const isGone = goneAfter(taken, task.rule.records(holder, task.api.now()), await outstanding(task, stored));
      soFar = done(
        { ...pending, conflicts },
        write,
        doubtful.filter(({ record }) => isGone(record)),
      );
    }
    return soFar.next ? { written: soFar.written, ...(await decideAgain(task, soFar.next, error)) } : soFar;
  } catch (error) {
    const { written = [], spared } = giveUp(task, soFar.next ?? pending, error);
    return { written: [...(soFar.written ?? []), ...written], spared };
  }
}

/** The same holder as it is now, whether or not the rule still selects it. */
async function readStored(task: Task, { metadata }: KubeObject): Promise<KubeObject | undefined> {
  const query = { namespace: metadata.namespace, fields: { 'metadata.name': metadata.name } };
  const named = await verifyContext(task).api.list(task.resource, query);
  return named.find((object) => object.metadata.uid === metadata.uid);
}

/** The holder's records that no write has dealt with. */
async function outstanding(task: Task, stored: KubeObject | undefined): Promise<readonly HeldRecord[]> {
  const { rule, resource } = task;
  const records = stored ? rule.records(stored, task.api.now()) : [];
  const context = { evidence: new Evidence(task.api), resource };
  return rule.outstanding && records.length ? rule.outstanding(records, context) : records;
}

/** Only on the records that were due before: the brake has counted no others. */
async function decideAgain(task: Task, pending: Pending, conflict: unknown): Promise<Attempt> {
  const { namespace, name } = pending.holder.metadata;
  // The rule's own selector applies, so a holder that it no longer selects counts as gone.
  const named = await collectHolders({ ...task, api: verifyContext(task).api }, { namespace, name });
  const holder = named.find(({ metadata }) => metadata.name === name);
  if (!holder) return {};
  // If the holder is unchanged, a 422 means that the patch is invalid, whereas a 409 may come from admission and not recur.
  if (holder.metadata.resourceVersion === pending.holder.metadata.resourceVersion && hasCode(conflict, 422))
    throw conflict;

  const ids = idsOf(pending.due);
  const records = selectedRecords(task, holder).filter(({ id }) => ids.has(id));
  const again = await assess(task, records);
  // A changed record may still be released, unless a wait, the memory or a plan approved its old content.
  const { confirmAfter, remembers } = task.rule.config;
  const isRedone = confirmAfter === 0 && !remembers && !approvedIds(task.rule, task.scope);
  return goOnWith({ ...pending, holder }, isRedone ? again : keepUnchanged(pending.due, again));
}
