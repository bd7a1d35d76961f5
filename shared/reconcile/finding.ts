import { isDnsLabel, isDnsSubdomain, isKindName, type ObjectRef } from '../cluster/names.js';
import { refOf } from '../cluster/objects.js';
import { digest } from '../digest.js';
import type { Decision, FinalDecision, HeldRecord } from '../rules/decision.js';
import type { Finding, Place } from '../report/report.js';
import { quotaHeldBy } from '../rules/holds.js';
import type { Rule } from '../rules/rule.js';

/** The same from run to run, for as long as the holder is the same object, and wherever in it the record lies. */
export function findingId({ cluster, rule }: Required<Place>, { holder, id, twin }: HeldRecord): string {
  return digest([cluster, rule, holder.metadata.uid, id, twin]);
}

/** The parts of a finding that are dear to make, and the same whatever becomes of the record. */
interface Description {
  readonly id: string;
  readonly details: Partial<Finding>;
}

const descriptions = new WeakMap<HeldRecord, Description>();

/** A caller that has time to spare may call this ahead of `findingOf`. */
export function describe(rule: Rule, place: Required<Place>, record: HeldRecord): Description {
  const description = descriptions.get(record) ?? { id: findingId(place, record), details: detailsOf(rule, record) };
  descriptions.set(record, description);
  return description;
}

function detailsOf(rule: Rule, record: HeldRecord): Partial<Finding> {
  const holds = quotaHeldBy(rule.config, record);
  return { ...rule.details?.(record), ...(holds.length && { holds }) };
}

export function findingOf(
  rule: Rule,
  { clusterId, ...place }: Required<Place> & { readonly clusterId?: string },
  decision: FinalDecision,
  withChecks: boolean,
): Finding {
  const { outcome, code, record, reason, retryable, resting, needsApproval, checks } = decision;
  const { id, details } = describe(rule, place, record);
  return {
    id,
    ...place,
    ...(clusterId && { clusterId }),
    outcome,
    code,
    ...(needsApproval && outcome === 'planned' && { needsApproval }),
    holder: refOf(record.holder),
    ...(record.entry && { entry: record.entry.place }),
    owners: ownersOf(decision),
    reason,
    ...(retryable && { retryable }),
    ...(resting && { resting }),
    ...details,
    ...(withChecks && { checks }),
  };
}

/** A wrong rule may have read any field, a secret included, so only what has the form of a name is repeated. */
export function ownersOf({ owners, record }: Decision): ObjectRef[] {
  const standings = owners.length ? owners : record.owners.map((owner) => ({ owner, state: 'unknown' }));
  return standings.flatMap(({ owner, state }) => {
    if (!owner) return [];
    const { group, kind, namespace, name, uid } = owner;
    const wasRead = state !== 'unknown' && state !== 'excluded';
    const isWellFormed =
      isKindName(kind) && [group || 'core', name].every(isDnsSubdomain) && isDnsLabel(namespace ?? 'none');
    if (!wasRead && !isWellFormed) return [];
    return { group, kind, ...(namespace && { namespace }), name, ...(uid && isDnsSubdomain(uid) && { uid }) };
  });
}
