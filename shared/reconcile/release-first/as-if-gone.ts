import { Fault } from '../../cluster/fault.js';
import type { ObjectRef } from '../../cluster/names.js';
import type { HeldRecord } from '../../rules/decision.js';
import type { AssessContext, Rule } from '../../rules/rule.js';
import type { ReconcileRequest } from '../request.js';
import { resultOf } from '../result.js';
import type { BrakeCount } from '../scope/resume.js';
import { countsAsDue } from '../slice.js';
import { isUnattended, isWritable } from '../task.js';
import { inSlices } from '../turn.js';

export interface DepartingObject extends ObjectRef {
  /** Its finalizer's rule may not write, so it won't really go. */
  readonly isDryRun: boolean;
}

/** The same request, with these objects counting as gone. */
export function asIfGone(request: ReconcileRequest, objects: readonly DepartingObject[]): ReconcileRequest {
  // A record that names an object which will stay is only planned. But a join leaves no trace of whom it passed over, so
  // a rule that joins and writes must see that object.
  const seesDryRuns = request.rule.interests.some(({ role }) => role === 'user') && isWritable(request);
  const all = new Set(objects.map(({ uid }) => uid));
  const staying = new Set(objects.filter(({ isDryRun }) => isDryRun).map(({ uid }) => uid));
  const rule = told(request.rule, (uid) => {
    if (staying.has(uid)) return seesDryRuns ? undefined : 'in-dry-run';
    return all.has(uid) ? 'really' : undefined;
  });
  return { ...request, rule };
}

/**
 * For the brake, where the departing objects come in slices: a dry run in which every terminating object counts as gone.
 * A release only lowers the share that is due, so each slice and each shard comes to the same verdict.
 */
export async function countAsIfAllGone(request: ReconcileRequest): Promise<BrakeCount> {
  const { run, rule, scope } = request;
  const { namespace } = scope;
  const covers = ({ holder, owners }: HeldRecord): boolean =>
    namespace === undefined || [holder.metadata, ...owners].some((object) => object.namespace === namespace);
  const options = { unbraked: true, anyCluster: run.options.anyCluster, asIfUnattended: isUnattended(request) };
  const dryRun = {
    ...request,
    run: { ...run, options, progress: { checked: 0 } },
    rule: told({ ...rule, config: { ...rule.config, confirmAfter: 0 } }, () => 'really'),
    scope: { namespace },
    selector: { searches: [rule.crossesNamespaces ? {} : { namespace }], covers, isPart: true },
  };
  const { counts, findings, errors } = resultOf(await inSlices(dryRun), run.signal);
  run.signal.throwIfAborted();
  const [error] = errors;
  if (error)
    throw new Fault(`cannot count the rule's records for the brake: ${error.message}`, {
      transient: error.retryable === true,
    });
  return { checked: counts.checked, due: findings.filter(countsAsDue).length };
}

function told(rule: Rule, departs: AssessContext['departs']): Rule {
  const [outstanding, verify] = [rule.outstanding?.bind(rule), rule.verify?.bind(rule)];
  return {
    ...rule,
    assess: (records, context) => rule.assess(records, { ...context, departs }),
    ...(outstanding && { outstanding: (records, context) => outstanding(records, { ...context, departs }) }),
    ...(verify && { verify: (written, context) => verify(written, { ...context, departs }) }),
  };
}
