import type { ObjectRef } from '../../cluster/names.js';
import { refOf } from '../../cluster/objects.js';
import { groupBy } from '../../group-by.js';
import { amend } from '../../rules/decision.js';
import { apply } from '../apply/apply.js';
import { byHolder, type Pending } from '../apply/pending.js';
import { conclude, findDue } from '../reconcile.js';
import type { Departing, ReconcileRequest } from '../request.js';
import { type Result, together } from '../result.js';
import { matcher } from '../scope/selector.js';
import { createTask, settle, type Task } from '../task.js';

/** Reconciles the other rules, with what they hold for these objects included, whichever rules the scope selected. */
export type ReconcileOthers = (departing: Departing) => Promise<Result>;

/**
 * Puts the other rules' turn between the two halves of the `releaseFirst` rules' path. Such a finalizer goes only if all
 * records for its holder went: once that has vanished, nothing may be left that names it.
 */
export async function reconcileInOrder(
  finalizers: readonly ReconcileRequest[],
  others: ReconcileOthers,
): Promise<Result[]> {
  const turns = await Promise.all(
    finalizers.map(createTask).map(async (task) => ({ task, holders: byHolder(await findDue(task)) })),
  );
  const results: Result[] = [];
  // A holder that changed before its write may have gained records, so it goes round again.
  do {
    const objectsOf = (some: typeof turns): ObjectRef[] =>
      some.flatMap(({ holders }) => holders.map(({ holder }) => refOf(holder)));
    const uidsOf = (some: typeof turns): Set<string> => new Set(objectsOf(some).flatMap(({ uid }) => uid ?? []));
    const inDryRun = uidsOf(turns.filter(({ task }) => !task.api.options.writable));
    const result = await others({ objects: objectsOf(turns), all: uidsOf(turns), inDryRun });
    results.push(result);
    for (const turn of turns) turn.holders = await apply(turn.task, spareAwaited(turn.task, turn.holders, result));
  } while (turns.some(({ holders }) => holders.length));
  return [...(await Promise.all(turns.map(({ task }) => conclude(task)))), together(results)];
}

function spareAwaited(task: Task, holders: readonly Pending[], { unfinishedRules, stillNamed }: Result): Pending[] {
  const [rule] = unfinishedRules;
  const named = stillNamed.filter(({ outcome }) => outcome !== 'planned' || task.api.options.writable);
  const byName = groupBy(
    named.map(({ owner }) => owner),
    ({ name }) => name,
  );
  const reason = rule
    ? `rule ${rule} could not finish, and its records must go first`
    : 'another rule still holds a record for it, which must go first';
  return holders.filter(({ holder, due }) => {
    const object = refOf(holder);
    const waits = rule ?? byName.get(object.name)?.some(matcher([object]));
    if (waits)
      settle(
        task,
        due.map((decision) => amend({ ...decision, reason }, 'records-first')),
      );
    return !waits;
  });
}
