import { refOf } from '../../cluster/objects.js';
import { tellsOfWrite } from '../../report/codes.js';
import { countsOf, type Finding } from '../../report/report.js';
import { amend } from '../../rules/decision.js';
import { apply } from '../apply/apply.js';
import type { Pending } from '../apply/pending.js';
import { conclude, findDue } from '../reconcile.js';
import type { Run } from '../request.js';
import { addCounts, nothingFound, type Result } from '../result.js';
import { selectorFor } from '../scope/selector.js';
import type { Work } from '../scope/work.js';
import { createTask, settle, type Task } from '../task.js';
import { goOn, requestFor } from '../turn.js';
import type { DepartingObject } from './as-if-gone.js';
import { Departing } from './departing.js';

/**
 * Puts the other rules' turn between the two halves of the `releaseFirst` rules' path. Such a finalizer goes only if all
 * records for its holder went: once that has vanished, nothing may be left that names it.
 */
export async function reconcileInOrder(run: Run, work: Work): Promise<Partial<Result>[]> {
  const [found, results] = [nothingFound(), [] as Result[]];
  const finalizers = work.rules.filter(({ releaseFirst }) => releaseFirst);
  const others = run.runtime.rules.filter(({ releaseFirst }) => !releaseFirst);
  // The first round is also the other rules' turn at the scope itself.
  let round = work;

  // Once, unless a `releaseFirst` rule has more holders than one slice.
  let requests = await Promise.all(
    finalizers.map((rule) => requestFor(run, work, rule, selectorFor(rule, work), found)),
  );
  do {
    const tasks = requests.flatMap((request) => (request ? createTask(request) : []));
    const turns = await Promise.all(tasks.map(async (task) => ({ task, holders: await findDue(task) })));
    // A holder that changed before its write may have gained records, so it goes round again.
    do {
      const departing = new Departing(turns.flatMap(({ task, holders }) => departingIn(task, holders)));
      results.push(...(await Promise.all(others.map((rule) => departing.takeTurn(run, round, rule)))));
      round = { ...work, rules: [] };
      for (const turn of turns)
        turn.holders = await apply(turn.task, spareAwaited(turn.task, turn.holders, departing), { handsBack: true });
    } while (turns.some(({ holders }) => holders.length));
    requests = await Promise.all(tasks.map(async (task) => goOn(task, await conclude(task), results)));
  } while (requests.some(Boolean));
  return [found, ...withoutOverruled(results)];
}

/** A record whose owner lies in a later slice is decided anew in that slice's round. A write is never overruled. */
function withoutOverruled(results: readonly Result[]): Result[] {
  const last = new Map(results.flatMap(({ findings }) => findings).map((finding) => [finding.id, finding]));
  const isOverruled = (finding: Finding): boolean => !tellsOfWrite(finding.code) && last.get(finding.id) !== finding;
  return results.map(({ counts, findings, ...rest }) => ({
    ...rest,
    counts: addCounts({ ...counts }, countsOf(findings.filter(isOverruled)), -1),
    findings: findings.filter((finding) => !isOverruled(finding)),
  }));
}

function departingIn({ api }: Task, holders: readonly Pending[]): DepartingObject[] {
  return holders.map(({ holder }) => ({ ...refOf(holder), isDryRun: !api.options.writable }));
}

function spareAwaited(task: Task, holders: readonly Pending[], departing: Departing): Pending[] {
  return holders.filter(({ holder, due }) => {
    const reason = departing.whyItStays(refOf(holder), task.api.options.writable);
    if (reason)
      settle(
        task,
        due.map((decision) => amend({ ...decision, reason }, 'records-first')),
      );
    return !reason;
  });
}
