import type { Decision } from '../rules/decision.js';
import { apply } from './apply/apply.js';
import { byHolder } from './apply/pending.js';
import { clearStamps } from './apply/verify.js';
import { askGuard } from './guards/guard.js';
import { GUARDS } from './guards/index.js';
import { readRecords } from './read/records.js';
import type { ReconcileRequest } from './request.js';
import { emptyResult, type Result, uncount } from './result.js';
import { isWhole } from './scope/scope.js';
import { assess, createTask, isApproved, locally, settle, type Task } from './task.js';

/** The one path, for one rule in one control plane. It never throws. */
export async function reconcile(request: ReconcileRequest): Promise<Result> {
  const task = createTask(request);
  const due = await findDue(task);
  await apply(task, byHolder(due));
  return conclude(task);
}

/** Read the records, check their owners, and ask each guard. Any step may spare a record; what is left is due. */
export async function findDue(task: Task): Promise<Decision[]> {
  if (readsAll(task)) await task.memory.open();
  const due = await locally(task, async () => {
    let due = settle(task, await assess(task, await readRecords(task)));
    for (const guard of GUARDS) if (due.length) due = settle(task, await askGuard(guard, task, due));
    return due;
  });
  return due ?? [];
}

/** Remember what was seen, and say whether to continue. */
export async function conclude(task: Task): Promise<Result> {
  const { run, result, tally } = task;
  const isComplete = result.errors.length === 0 && !run.signal.aborted;
  const sawAll = isComplete && readsAll(task) && tally.isUnsliced;
  // What a person approved doesn't depend on the memory, so there its failure is only a warning.
  const remarks = isApproved(task) ? { ...result, errors: result.warnings } : result;
  await locally({ ...task, result: remarks }, () => task.memory.save(sawAll), 'keep the memory');
  await clearStamps(task);

  return tally.isOnlyCounted ? onlyTheCount(task, isComplete) : { ...result, next: tally.next() };
}

/** The result of a slice that will be read again, and reported then. */
function onlyTheCount({ run, result, tally }: Task, isComplete: boolean): Result {
  uncount(run.progress, result.counts);
  // What a passing fault hid may be due at the next reading.
  tally.due += result.findings.filter(({ retryable }) => retryable).length;
  // After an error the count is incomplete, so nothing goes on to be released by it.
  return { ...emptyResult(), errors: result.errors, next: isComplete ? tally.next() : undefined };
}

function readsAll({ scope, slice, selector }: Task): boolean {
  return isWhole({ ...scope, slice }) && !selector.isPart;
}
