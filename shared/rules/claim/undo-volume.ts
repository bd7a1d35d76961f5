import type { Api } from '../../cluster/api.js';
import { sameKind, VOLUME, VOLUME_CLAIM } from '../../cluster/names.js';
import { isTerminating, type KubeObject, refOf } from '../../cluster/objects.js';
import { set } from '../../cluster/patch.js';
import { update } from '../../cluster/update.js';
import { withValueAt } from '../../format/path-pattern.js';
import { valueAt } from '../../format/path.js';

// A PersistentVolume knows its claim by UID. Created again as it was, a bound claim would be Lost, and its volume stay
// Released. So the volume is reserved for the claim's name, and Kubernetes binds the two anew.

/** The volume controller looks at every claim each 15 s. */
export const BINDING_MS = 20_000;

/** The volume that a PersistentVolumeClaim was bound to. */
export function boundVolumeOf(claim: KubeObject): string | undefined {
  const name = valueAt(claim, ['spec', 'volumeName']);
  return sameKind(refOf(claim), VOLUME_CLAIM) && isBound(claim) && typeof name === 'string' ? name : undefined;
}

export function isBound(claim: KubeObject): boolean {
  return valueAt(claim, ['status', 'phase']) === 'Bound';
}

export function unbound(claim: KubeObject): KubeObject {
  return withValueAt(claim, ['metadata', 'annotations', 'pv.kubernetes.io/bind-completed'], undefined) as KubeObject;
}

/** Reserves the volume for a deleted claim's name, or says why it can't be had. A dry run only looks. */
export async function reserveVolume(api: Api, name: string, claim: KubeObject): Promise<string | undefined> {
  const { namespace, name: claimName } = claim.metadata;
  const volume = await update(api, await api.require(VOLUME), { name }, (volume) =>
    api.options.writable && !whyTaken(volume, claim)
      ? set(volume, ['spec', 'claimRef'], { apiVersion: 'v1', kind: claim.kind, namespace, name: claimName })
      : [],
  );
  const why = volume ? whyTaken(volume, claim) : 'is gone';
  return why && `its volume ${name} ${why}`;
}

function whyTaken(volume: KubeObject, { metadata }: KubeObject): string | undefined {
  if (isTerminating(volume)) return 'is being deleted';
  const isFor = (key: 'namespace' | 'name' | 'uid'): boolean =>
    (valueAt(volume, ['spec', 'claimRef', key]) ?? metadata[key]) === metadata[key];
  if (!isFor('namespace') || !isFor('name') || !isFor('uid')) return 'has gone to another claim';
  // Under any other policy, the data may be being wiped at this moment.
  const policy = valueAt(volume, ['spec', 'persistentVolumeReclaimPolicy']);
  return policy === 'Retain' ? undefined : `has the reclaim policy ${String(policy)}`;
}
