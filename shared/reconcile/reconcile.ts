import { amend, type Decision } from '../rules/decision.js';
import { mappingsProvenBy } from '../rules/mappings.js';
import { applyBrake, NOTHING_WEIGHED, weigh, weighingOf, type Weighing } from './brake.js';
import { confirm } from './confirm.js';
import { findingId } from './finding.js';
import { sparePaused } from './pause.js';
import { byHolder } from './pending.js';
import { requireProof } from './proof.js';
import { readRecords, type RecordsRead } from './read.js';
import { release } from './release.js';
import { observed, type Result, type Step, stillDue } from './result.js';
import { spareSystemHolders } from './system-holders.js';
import { assess, type Task } from './task.js';

export interface Found {
  readonly due: readonly Decision[];
  /** What the brake has weighed of this rule so far. */
  readonly weighing: Weighing;
  /** For the suspects that didn't fit in memory. Each goes the same way in its turn. */
  readonly deferred: readonly Task[];
}

/** The one path, for one rule in one control plane. `earlier` is what the brake weighed of it in the `releaseFirst` phase. */
export async function* reconcile(task: Task, earlier?: Weighing): Step<Weighing> {
  const { weighing, deferred } = yield* findAndRelease(task, earlier);
  for (const batch of deferred) yield* findAndRelease(batch);
  return weighing;
}

async function* findAndRelease(task: Task, earlier?: Weighing): Step<Omit<Found, 'due'>> {
  const { due, ...rest } = yield* findDue(task, earlier);
  yield* release(task, byHolder(due));
  return rest;
}

/** The half that only reads. Each step may spare a record, and passes on those that are still due. */
export async function* findDue(task: Task, earlier = NOTHING_WEIGHED): Step<Found> {
  const { focus } = task;
  const { slice } = focus;
  const proven = new Set<string>();
  const read = yield* observed(judge(task, slice ? weighingOf(slice.earlier) : earlier), (result) => {
    for (const { owners } of result.is === 'decided' ? result.decisions : [])
      for (const mapping of mappingsProvenBy(owners)) proven.add(mapping);
  });
  const due = yield* requireProof(task, read.due, proven);
  const weighing =
    focus.weighed ??
    weigh(
      read.weighing,
      focus,
      due.map(({ record }) => record),
    );
  if (slice && !focus.weighed)
    yield { is: 'slice', end: { checked: weighing.checked, due: weighing.due.get(0) ?? 0, next: read.next } };
  const deferred = read.deferred.map((batch) => ({
    ...task,
    focus: { ...focus, ...batch, weighed: weighing, slice: slice && { ...slice, readUntil: Infinity } },
  }));
  return { due: yield* applyBrake(task, due, weighing), weighing, deferred };
}

/** The checks that look at one record at a time. */
async function* judge(task: Task, earlier: Weighing): Step<Omit<RecordsRead, 'records'> & Pick<Found, 'due'>> {
  const { records, ...read } = yield* readRecords(task, earlier);
  let due: readonly Decision[] = yield* stillDue(task, await assess(task, records));
  due = yield* spareUnplanned(task, due);
  due = yield* spareSystemHolders(task, due);
  due = yield* sparePaused(task, due);
  due = yield* stillDue(task, await confirm(task, due));
  return { ...read, due };
}

/** A `releaseFirst` finalizer looks beyond the plan that it is part of, and must then wait for what the plan lacks. */
function* spareUnplanned(task: Task, due: readonly Decision[]): Generator<Result, readonly Decision[]> {
  if (!task.scope.only) return due;
  const planned = new Set(task.scope.only);
  const judged = due.map((decision) =>
    planned.has(findingId(task.place, decision.record))
      ? decision
      : amend(decision, 'not-in-plan', 'it is not in the plan'),
  );
  return yield* stillDue(task, judged);
}
