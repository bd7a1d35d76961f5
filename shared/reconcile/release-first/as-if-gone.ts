import { Fault } from '../../cluster/fault.js';
import type { ObjectRef } from '../../cluster/names.js';
import { groupBy } from '../../group-by.js';
import type { Standing } from '../../rules/decision.js';
import type { Rule } from '../../rules/rule.js';
import { confirm } from '../guards/confirm.js';
import type { Guard } from '../guards/guard.js';
import { GUARDS } from '../guards/index.js';
import { memory } from '../guards/memory.js';
import { ownerStays } from '../guards/owner-stays.js';
import type { ReconcileRequest } from '../request.js';
import { resultOf } from '../result.js';
import type { BrakeCount } from '../scope/resume.js';
import { isWritable } from '../task.js';
import { inSlices } from '../turn.js';

export interface DepartingObject extends ObjectRef {
  /** Its finalizer's rule may not write, so it won't really go. */
  readonly isDryRun: boolean;
}

/** The same request, with these objects counting as gone. They are still in sight, which proves that they existed. */
export function asIfGone(request: ReconcileRequest, objects: readonly DepartingObject[]): ReconcileRequest {
  const { rule, heard } = request;
  const isDeparting = isOneOf(objects);
  // A record that names an object which will stay is only planned. But a join leaves no trace of whom it passed over, so
  // a rule that joins and writes must see that object.
  const seesDryRuns = rule.interests.some(({ role }) => role === 'user') && isWritable(request);
  const staying = new Set(objects.filter(({ isDryRun }) => isDryRun && seesDryRuns).map(({ uid }) => uid));
  const departing = new Set(objects.flatMap(({ uid }) => (uid && !staying.has(uid) ? uid : [])));
  return {
    ...request,
    rule: told(rule, (uid) => departing.has(uid)),
    heard: {
      ...heard,
      named: (standing) => isDeparting(standing) || heard.named(standing),
      vouchesFor: (decision, now) =>
        decision.owners.some((standing) => standing.mapping && isDeparting(standing)) ||
        heard.vouchesFor(decision, now),
    },
  };
}

/** A record of a departing object needs no second sighting, and is only planned if that object will stay. */
export function guardsFor(objects: readonly DepartingObject[]): readonly Guard[] {
  const [isDeparting, staying] = [isOneOf(objects), objects.filter(({ isDryRun }) => isDryRun)];
  const forTheRest = (guard: Guard): Guard => ({
    ...guard,
    async check(task, due) {
      const groups = groupBy(due, ({ owners }) => owners.some(isDeparting));
      return [...(groups.get(true) ?? []), ...(await guard.check(task, groups.get(false) ?? []))];
    },
  });
  const guards = GUARDS.map((guard) => (guard === memory || guard === confirm ? forTheRest(guard) : guard));
  return staying.length ? [...guards, ownerStays(isOneOf(staying))] : guards;
}

/**
 * For the brake, where the departing objects come in slices: all the rule's records, and those that would be due if every
 * terminating object went. A release only lowers that share, so each slice and each shard comes to the same verdict.
 */
export async function countAsIfAllGone({ run, rule, scope, ...request }: ReconcileRequest): Promise<BrakeCount> {
  const namespace = rule.crossesNamespaces ? undefined : scope.namespace;
  const dryRun = {
    ...request,
    run: { ...run, options: {}, progress: { checked: 0 } },
    rule: told(rule, () => true),
    scope: { namespace },
    selector: { searches: [{ namespace }], covers: () => true, isPart: true },
  };
  const { counts, errors } = resultOf(await inSlices(dryRun, []), run.signal);
  run.signal.throwIfAborted();
  if (errors[0])
    throw new Fault(`cannot count the rule's records for the brake: ${errors[0].message}`, {
      transient: errors[0].retryable === true,
    });
  return { checked: counts.checked, due: (counts.planned ?? 0) + (counts.unknown ?? 0) };
}

function isOneOf(objects: readonly ObjectRef[]): (standing: Standing) => boolean {
  const uids = new Set(objects.map(({ uid }) => uid));
  return ({ uid }) => uid !== undefined && uids.has(uid);
}

function told(rule: Rule, isDeparting: (uid: string) => boolean): Rule {
  const [outstanding, verify] = [rule.outstanding?.bind(rule), rule.verify?.bind(rule)];
  return {
    ...rule,
    assess: (records, context) => rule.assess(records, { ...context, isDeparting }),
    ...(outstanding && { outstanding: (records, context) => outstanding(records, { ...context, isDeparting }) }),
    ...(verify && { verify: (written, context) => verify(written, { ...context, isDeparting }) }),
  };
}
