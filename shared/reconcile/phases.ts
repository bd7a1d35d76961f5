import { Api } from '../cluster/api.js';
import { formatKind } from '../cluster/names.js';
import type { ControlPlane } from '../cluster/plane.js';
import type { Rule } from '../rules/rule.js';
import type { Weighing } from './brake.js';
import { focusOn } from './focus.js';
import { mayConcern, resolveHints } from './hints.js';
import { renameWarning, resolveHolder } from './holder-kind.js';
import { metering } from './meter.js';
import { changeOf, leaveNotices, type Change } from '../report/sinks/events.js';
import { isChange } from '../report/outcome.js';
import { findDue, reconcile } from './reconcile.js';
import { releaseAllInOrder, type Weights } from './release-first.js';
import { failed, warned, type Result, type Step } from './result.js';
import type { Scope } from './scope.js';
import { createTask, type Run, type Task } from './task.js';
import { tidying } from './tidy.js';
import type { Work } from './work.js';

/** For events, a preset's system that wasn't installed this long ago is taken not to be installed now. */
const UNSERVED_MEMORY_MS = 30_000;

/** A rule, and what the scope gives it to look at. */
type Turn = Pick<Task, 'rule' | 'focus'>;

/** Takes the rules through one control plane, and hands over all that they yield. */
export async function runInPlane(run: Run, work: Work, take: (result: Result) => void): Promise<void> {
  const { plane, rules } = work;
  const changed: Change[] = [];

  /** Runs a step to its end. If it throws, that is reported and stops no other step. */
  async function locally<T>(step: Step<T>, { rule, focus }: Partial<Turn> = {}): Promise<T | undefined> {
    const events = focus?.events?.map(({ event }) => event);
    try {
      for (let next = await step.next(); ; next = await step.next()) {
        if (next.done) return next.value;
        const result = next.value;
        take({ events, ...result });
        if (result.is === 'decided')
          for (const decision of result.decisions.filter(isChange)) changed.push(changeOf(result.task, decision));
      }
    } catch (error) {
      if (error !== run.signal.reason)
        take({ ...failed({ cluster: plane.name, ...(rule && { rule: rule.config.name }) }, error), events });
      return undefined;
    }
  }

  const scope = await locally(resolveScope(run, work));
  if (!scope) return;
  async function taskOf(rule: Rule, scope: Scope): Promise<Task | undefined> {
    const focus = focusOn(rule, scope, plane.name);
    return focus && locally(prepareTask(run, plane, scope, { rule, focus }), { rule, focus });
  }
  const [first, others] = [rules.filter((rule) => rule.releaseFirst), rules.filter((rule) => !rule.releaseFirst)];

  // First the finalizers that wait for other rules' records, or those rules would report the same records as waiting.
  const departures = first.map(async (rule) => {
    const task = await taskOf(rule, scope);
    const found = task && (await locally(findDue(task), task));
    return found ? [{ task, found }] : [];
  });
  let weights: Weights = new Map();
  for (const { task, found } of (await Promise.all(departures)).flat())
    weights = (await locally(releaseAllInOrder(task, found, weights), task)) ?? weights;
  for (const rule of first) run.options.onRuleDone?.(rule);

  // Then the rest side by side, so that they share their wait for `confirmAfter`.
  const turns = others.map(async (rule) => {
    const task = await taskOf(rule, scope);
    if (task) await locally(wayOf(task, weights.get(rule)), task);
    run.options.onRuleDone?.(rule);
  });
  await Promise.all(turns);

  for (const remark of await leaveNotices(plane, run.id, changed)) take({ is: 'warning', remark });
}

function wayOf(task: Task, earlier: Weighing | undefined): Step<unknown> {
  const { run, rule, scope } = task;
  const step = tidying(task, reconcile(task, earlier));
  const buckets = run.options.buckets ? rule.buckets : undefined;
  const isWhole = !scope.hints && !scope.only && !scope.namespace && !scope.name;
  return buckets ? metering(task, buckets, isWhole, step) : step;
}

async function* resolveScope({ signal }: Run, { plane, scope, rules }: Work): Step<Scope> {
  signal.throwIfAborted();
  if (!scope.hints) return scope;
  const relevant = scope.hints.filter((hint) => rules.some((rule) => mayConcern(rule, hint)));
  const { hints, errors } = await resolveHints(new Api(plane, { writable: false, signal }), relevant);
  for (const { error, hints } of errors) {
    const events = [...new Set(hints.map(({ event = 0 }) => event))];
    yield { ...failed({ cluster: plane.name }, error), events };
  }
  return { ...scope, hints };
}

/** Undefined if the rule has nothing to do here. */
async function* prepareTask(
  run: Run,
  plane: ControlPlane,
  scope: Scope,
  { rule, focus }: Turn,
): Step<Task | undefined> {
  const api = new Api(plane, { writable: false, signal: run.signal });
  const place = { cluster: plane.name, rule: rule.config.name };
  const missAgeMs = scope.hints ? UNSERVED_MEMORY_MS : 0;
  const served = await resolveHolder(api, rule, missAgeMs);
  if (!served) {
    yield { is: 'skipped', remark: { ...place, message: `${formatKind(rule.config.holder)} is not served` } };
    const warning = await renameWarning(api, rule, missAgeMs);
    if (warning) yield warned(place, warning);
    return undefined;
  }
  const [first, ...others] = served.filter(({ namespaced }) => namespaced || scope.namespace === undefined);
  if (!first) return undefined;
  return createTask(plane, {
    run,
    rule,
    kinds: [first, ...others],
    scope,
    focus,
    apply: run.options.apply ?? false,
    departing: new Set(),
  });
}
