import { Evidence } from '../cluster/evidence.js';
import type { ObjectRef } from '../cluster/names.js';
import { type Decision, isFinal } from './decision.js';
import type { AssessContext, Rule } from './rule.js';

/** Reads the absent owners of what is due once more, and decides anew on each record that has one which may be back. */
export async function withReturnedOwners(
  rule: Rule,
  decisions: readonly Decision[],
  context: AssessContext,
): Promise<Decision[]> {
  const { api } = context.evidence;
  const read = await new Evidence(api).sight(decisions.flatMap(absentOwnersOf));
  const isInDoubt = (decision: Decision): boolean =>
    absentOwnersOf(decision).some((owner) => read(owner).state !== 'absent');
  const records = decisions.filter(isInDoubt).map(({ record }) => record);
  const anew = records.length ? await rule.assess(records, { ...context, evidence: new Evidence(api) }) : [];
  const byRecord = new Map(anew.map((decision) => [decision.record, decision]));
  return decisions.map((decision) => byRecord.get(decision.record) ?? decision);
}

function absentOwnersOf(decision: Decision): ObjectRef[] {
  if (isFinal(decision)) return [];
  return decision.owners.flatMap(({ owner, state, uid }) => (owner && state === 'gone' && !uid ? owner : []));
}
