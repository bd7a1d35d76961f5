import type { Api } from '../cluster/api.js';
import { EVENTS } from '../cluster/built-in.js';
import { DEVICE_CLAIM, NAMESPACE, sameKind, VOLUME, VOLUME_CLAIM } from '../cluster/names.js';
import type { Resource } from '../cluster/objects.js';
import { ownerKindsOf } from '../rules/owner-kinds.js';
import type { Need, Rule } from '../rules/rule.js';
import { needsToGrant } from './permissions.js';

/** What it takes to undo a rule's writes: a delete by creating the holder again, and a patch by another. */
export async function needsToRestore(api: Api, rule: Rule, holder: Resource): Promise<Need[]> {
  const kind = rule.config.holder;
  const writes = rule.needs(holder).filter((need) => need.kind === kind);
  const always = [
    ...needsToGrant(rule),
    // For the cluster's id.
    { kind: NAMESPACE, verbs: ['get'], name: 'kube-system' },
    // Whether a device has gone to another claim, in any namespace.
    ...(sameKind(kind, DEVICE_CLAIM) ? [{ kind: DEVICE_CLAIM, verbs: ['list'] }] : []),
    ...(sameKind(kind, VOLUME_CLAIM) ? [{ kind: VOLUME, verbs: ['get', 'patch'] }] : []),
    ...(holder.namespaced ? [{ kind: EVENTS, verbs: ['create'], optional: true }] : []),
  ];
  if (!writes.some(({ verbs }) => verbs.includes('delete'))) {
    // The `keep` mark is on the holder itself, wherever its ledgers lie.
    return [{ kind, verbs: ['get', 'patch'] }, ...writes, ...always];
  }
  return [
    { kind, verbs: ['get', 'create'] },
    ...(holder.hasStatus ? [{ kind, verbs: ['patch'], status: true }] : []),
    // An ownerReference comes back only if its owner is seen to be alive.
    ...(await ownerKindsOf(api, rule)).map((owner) => ({ kind: owner, verbs: ['get'] })),
    ...always,
  ];
}
