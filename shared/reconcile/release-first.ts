import type { ObjectRef } from '../cluster/names.js';
import { refOf } from '../cluster/objects.js';
import { groupBy } from '../group-by.js';
import type { Decision, Owner } from '../rules/decision.js';
import type { Rule } from '../rules/rule.js';
import type { Weighing } from './brake.js';
import { focusOnDeparting, matcher, type Focus } from './focus.js';
import { resolveHolder } from './holder-kind.js';
import { byHolder, type Pending } from './pending.js';
import { findDue, reconcile, type Found } from './reconcile.js';
import { release } from './release.js';
import { conclude, failed, observed, type Step } from './result.js';
import { createTask, type Task } from './task.js';

/** What the brake has weighed of each rule. This phase can take a run through a rule more than once. */
export type Weights = ReadonlyMap<Rule, Weighing>;

/** Takes what a `releaseFirst` rule has found, and then each batch that it has put off. */
export async function* releaseAllInOrder(task: Task, { due, deferred }: Found, earlier: Weights): Step<Weights> {
  let weights = yield* releaseInOrder(task, due, earlier);
  for (const batch of deferred) weights = yield* releaseInOrder(batch, (yield* findDue(batch)).due, weights);
  return weights;
}

/**
 * Releases what the other rules hold for these holders, whichever rules the scope selected, and then the holders' own
 * finalizers. One goes only if all of that went: once its object has vanished, nothing may be left that names it.
 */
async function* releaseInOrder(task: Task, due: readonly Decision[], earlier: Weights): Step<Weights> {
  const weights = new Map(earlier);
  for (let holders = byHolder(due); holders.length;) {
    const remains: Remains[] = [];
    for (const rule of task.run.runtime.rules.filter((rule) => !rule.releaseFirst)) {
      const left = yield* releaseRecordsOf(holders, task, rule, weights.get(rule));
      if (left.weight) weights.set(rule, left.weight);
      remains.push(left);
    }

    const unfinished = remains.find(({ finished }) => !finished)?.rule.config.name;
    const isStillNamed = matcher(remains.flatMap(({ named }) => named));
    const blocked = new Set(holders.filter(({ holder }) => unfinished ?? isStillNamed(refOf(holder))));
    const reason = unfinished
      ? `rule ${unfinished} could not finish, and its records must go first`
      : 'another rule still holds a record for it, which must go first';
    yield conclude(
      task,
      [...blocked].flatMap(({ due }) => due.map((decision) => ({ ...decision, reason }))),
      'records-first',
    );
    holders = yield* release(
      task,
      holders.filter((holder) => !blocked.has(holder)),
    );
  }
  return weights;
}

/** What one rule has left of its records for the departing objects. */
interface Remains {
  readonly rule: Rule;
  readonly finished: boolean;
  /** The departing objects that its records still name. */
  readonly named: readonly ObjectRef[];
  readonly weight?: Weighing;
}

async function* releaseRecordsOf(
  holders: readonly Pending[],
  parent: Task,
  rule: Rule,
  earlier?: Weighing,
): Step<Remains> {
  const { run, api, scope } = parent;
  const objects = holders.map(({ holder }) => refOf(holder));
  try {
    const focus = focusFor(holders, parent, rule);
    const kinds = focus && (await resolveHolder(api, rule));
    if (!kinds) return { rule, finished: true, named: [] };

    const apply = api.options.writable;
    const departing = new Set(objects.flatMap(({ uid }) => uid ?? []));
    const task = createTask(api.plane, { run, rule, kinds, scope, focus, apply, departing });
    const stayed: Owner[] = [];
    let finished = true;
    const weight = yield* observed(reconcile(task, earlier), (result) => {
      if (result.is === 'error') finished = false;
      for (const { outcome, record } of result.is === 'decided' ? result.decisions : [])
        if (outcome !== (apply ? 'released' : 'planned')) stayed.push(...record.owners);
    });

    const owners = groupBy(stayed, ({ name }) => name);
    const named = objects.filter((object) => owners.get(object.name)?.some(matcher([object])));
    return { rule, finished, named, weight };
  } catch (error) {
    if (error !== run.signal.reason) yield failed({ ...parent.place, rule: rule.config.name }, error);
    return { rule, finished: false, named: [] };
  }
}

/** A record that is released for a departing object belongs to the events that pointed at that object. */
function focusFor(holders: readonly Pending[], { focus, scope }: Task, rule: Rule): Focus | undefined {
  const on = (covers: Focus['covers']): Focus | undefined => {
    const covered = holders.filter(({ due }) => due.some(({ record }) => covers(record)));
    return focusOnDeparting(
      rule,
      covered.map(({ holder }) => refOf(holder)),
      scope,
    );
  };
  const events = focus.events?.flatMap(({ event, covers }) => {
    const own = on(covers);
    return own ? { ...own, event } : [];
  });
  const all = on(() => true);
  return all && { ...all, events };
}
