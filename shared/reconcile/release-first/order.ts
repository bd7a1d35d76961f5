import { refOf } from '../../cluster/objects.js';
import { amend } from '../../rules/decision.js';
import { apply } from '../apply/apply.js';
import type { Pending } from '../apply/pending.js';
import { conclude, findDue } from '../reconcile.js';
import type { Run } from '../request.js';
import { nothingFound, type Result } from '../result.js';
import { selectorFor } from '../scope/selector.js';
import type { Work } from '../scope/work.js';
import { createTask, settle, type Task } from '../task.js';
import { goOn, requestFor } from '../turn.js';
import type { DepartingObject } from './as-if-gone.js';
import { OtherRule } from './other-rule.js';

/**
 * Puts the other rules' turn between the two halves of the `releaseFirst` rules' path. Such a finalizer goes only if all
 * records for its holder went: once that has vanished, nothing may be left that names it.
 */
export async function reconcileInOrder(run: Run, work: Work): Promise<Partial<Result>[]> {
  const [found, results] = [nothingFound(), [] as Result[]];
  const finalizers = work.rules.filter(({ releaseFirst }) => releaseFirst);
  const others = run.runtime.rules
    .filter(({ releaseFirst }) => !releaseFirst)
    .map((rule) => new OtherRule(run, work, rule));

  let requests = await Promise.all(
    finalizers.map((rule) => requestFor(run, work, rule, selectorFor(rule, work), found)),
  );
  // Once, unless a `releaseFirst` rule has more holders than one slice.
  while (requests.some(Boolean)) {
    const tasks = requests.flatMap((request) => (request ? createTask(request) : []));
    const turns = await Promise.all(tasks.map(async (task) => ({ task, holders: await findDue(task) })));
    const isPart = tasks.some(({ slice }) => !slice.isOnlyOne);
    // A holder that changed before its write may have gained records, so it goes round again.
    while (turns.some(({ holders }) => holders.length)) {
      const departing = turns.flatMap(departingIn);
      results.push(...(await Promise.all(others.map((other) => other.takeTurn(departing, { isPart })))));
      for (const turn of turns) turn.holders = await apply(turn.task, freed(turn, others), { handsBack: true });
    }
    requests = await Promise.all(tasks.map(async (task) => goOn(task, await conclude(task), results)));
  }
  // A rule that hasn't had its turn at the scope has it now.
  return [found, ...results, ...(await Promise.all(others.map((other) => other.takeTurn([]))))];
}

/** A `releaseFirst` rule's holders whose finalizer is due. */
interface FinalizerTurn {
  readonly task: Task;
  readonly holders: readonly Pending[];
}

function departingIn({ task, holders }: FinalizerTurn): DepartingObject[] {
  return holders.map(({ holder }) => ({ ...refOf(holder), isDryRun: !task.api.options.writable }));
}

/** The holders that no record is left for. The others wait. */
function freed({ task, holders }: FinalizerTurn, others: readonly OtherRule[]): Pending[] {
  return holders.filter(({ holder, due }) => {
    const reason = others.map((other) => other.whyItStays(refOf(holder), task.api.options.writable)).find(Boolean);
    if (reason)
      settle(
        task,
        due.map((decision) => amend({ ...decision, reason }, 'records-first')),
      );
    return !reason;
  });
}
