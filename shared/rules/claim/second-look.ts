import { Evidence } from '../../cluster/evidence.js';
import { hasCode, isTransient } from '../../cluster/fault.js';
import { formatRef, sameKind } from '../../cluster/names.js';
import { isTerminating, ownerReferencesOf, recreatable } from '../../cluster/objects.js';
import { messageOf } from '../../errors.js';
import { amend, type Decision, type Standing } from '../decision.js';
import { wasSeen } from '../owners.js';
import type { Rule, VerifyContext } from '../rule.js';
import { claimedUids } from './claimed.js';
import type { ClaimConfig } from './schema.js';

/**
 * Milo admits a re-created owner on the old claim without changing that claim, so no precondition can stop a delete
 * that has just become wrong. What can be done is to look again afterwards, and put the claim back.
 */
export async function lookAgain(
  rule: Rule,
  { releaseSuperseded, ignoreOwners }: ClaimConfig,
  deleted: readonly Decision[],
  context: VerifyContext,
): Promise<Decision[]> {
  const { api, resource } = context;
  const records = deleted.map(({ record }) => record);
  const standingsOf = await rule.standings(records, { ...context, evidence: new Evidence(api) });
  const looks = deleted.map((decision) => ({ decision, owners: standingsOf(decision.record) }));

  const back = looks.flatMap(({ owners }) => owners.filter(isBack).flatMap(({ owner }) => owner ?? []));
  // If the claims can't be read, the claim is put back: a spare one is harmless, and a missing one is not.
  const claimed =
    releaseSuperseded && back.length
      ? await claimedUids({ api, rule, resource }, back).catch(() => undefined)
      : undefined;

  return Promise.all(
    looks.map(async ({ decision, owners }) => {
      const uncovered = owners.find((standing) => isBack(standing) && !claimed?.has(standing.uid));
      if (uncovered) {
        const references = ownerReferencesOf(decision.record.holder);
        const ignored = references.filter((owner) => ignoreOwners.some((kind) => sameKind(kind, owner)));
        return putBack(
          decision,
          uncovered,
          new Set([...owners.filter(isBack), ...ignored].map(({ uid }) => uid)),
          context,
        );
      }
      const unread = owners.find(({ state }) => state === 'unknown');
      if (!unread || decision.outcome === 'failed') return decision;
      const remark = `the claim was deleted, but the second look failed: ${unread.detail}`;
      return amend(decision, 'unverified', remark, unread.retryable);
    }),
  );
}

/** The namesake of a mere ownerReference doesn't count: put back for it, a claim would have no owner, and never go. */
function isBack(standing: Standing): boolean {
  const { state, mapping, owner, uid } = standing;
  return state !== 'gone' && wasSeen(standing) && (mapping !== undefined || uid === owner?.uid);
}

async function putBack(
  decision: Decision,
  { owner, detail }: Standing,
  alive: ReadonlySet<string | undefined>,
  { api, resource }: VerifyContext,
): Promise<Decision> {
  const { holder } = decision.record;
  const reason = owner
    ? `${formatRef(owner)} appeared while its claim was being deleted`
    : `while the claim was being deleted, it came into use: ${detail}`;
  const appeared = { ...decision, reason };
  const restored = amend(appeared, 'restored', 'the claim was put back');
  try {
    try {
      const created = await api.create(resource, holder.metadata.namespace, recreatable(holder, alive));
      return { ...restored, newUid: created.metadata.uid };
    } catch (error) {
      // The name is taken: by our own first try, by a delete that never took effect, or by the owner's new claim.
      const standing = hasCode(error, 409) ? await api.get(resource, holder.metadata) : undefined;
      if (!standing || isTerminating(standing)) throw error;
      return hasCode(error, 409) && error.uncertain ? { ...restored, newUid: standing.metadata.uid } : decision;
    }
  } catch (error) {
    return amend(appeared, 'not-put-back', `the claim could not be put back: ${messageOf(error)}`, isTransient(error));
  }
}
