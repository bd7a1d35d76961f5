import { apply } from './apply/apply.js';
import { byHolder, type Pending } from './apply/pending.js';
import { clearStamps } from './apply/verify.js';
import { askGuard } from './guards/guard.js';
import { GUARDS } from './guards/index.js';
import { readRecords } from './read/records.js';
import type { ReconcileRequest } from './request.js';
import { type Result, resultOf } from './result.js';
import { isWhole } from './scope/scope.js';
import { assess, createTask, isApproved, locally, settle, type Task } from './task.js';

/** The one path, for one rule in one control plane. It never throws. */
export async function reconcile(request: ReconcileRequest): Promise<Result> {
  const task = createTask(request);
  await apply(task, await findDue(task));
  return conclude(task);
}

/** Read the records, check their owners, and ask each guard. Any step may spare a record; what is left is due. */
export async function findDue(task: Task): Promise<Pending[]> {
  if (readsAll(task)) await task.memory.open();
  const due = await locally(task, async () => {
    let due = settle(task, await assess(task, await readRecords(task)));
    for (const guard of GUARDS) if (due.length) due = settle(task, await askGuard(guard, task, due));
    return due;
  });
  return byHolder(task.slice.toRelease(due ?? []));
}

/** Remember what was seen, and say whether to requeue or to continue. */
export async function conclude(task: Task): Promise<Result> {
  const { run, found, slice } = task;
  const isComplete = found.errors.length === 0 && !run.signal.aborted;
  const sawAll = isComplete && readsAll(task) && slice.isOnlyOne;
  // What a person approved doesn't depend on the memory, so there its failure is only a warning.
  const remarks = isApproved(task) ? { ...found, errors: found.warnings } : found;
  await locally({ ...task, found: remarks }, () => task.memory.save(sawAll), 'keep the memory');
  await clearStamps(task);
  return resultOf([slice.end(isComplete)], run.signal);
}

function readsAll({ scope, selector }: Task): boolean {
  return isWhole(scope) && !selector.isPart;
}
