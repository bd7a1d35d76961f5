import { isDeepStrictEqual } from 'node:util';
import type { Api } from '../../cluster/api.js';
import { Evidence } from '../../cluster/evidence.js';
import { hasCode } from '../../cluster/fault.js';
import { type GroupKind, sameKind, VOLUME_CLAIM } from '../../cluster/names.js';
import {
  isTerminating,
  type KubeObject,
  type Named,
  ownerReferencesOf,
  recreatable,
  type Resource,
} from '../../cluster/objects.js';
import { set } from '../../cluster/patch.js';
import { update } from '../../cluster/update.js';
import { messageOf } from '../../errors.js';
import { withValueAt } from '../../format/path-pattern.js';
import { isKept, KEEP } from '../checks.js';
import { nameOwner, refOfOwner } from '../owners.js';
import { PRODUCT } from '../../version.js';
import { releasedBy, REMOVED_AGAIN, type UndoContext, type Undone } from '../undo.js';
import type { ClaimConfig } from './schema.js';
import { BINDING_MS, boundVolumeOf, isBound, reserveVolume, unbound } from './undo-volume.js';

const PRESENT: Undone = { code: 'there-already', reason: 'a claim of that name exists' };

/** Their status tells of work outside the cluster, which the deletion undid and their controller must do again. */
const STATUS_IS_EARNED: readonly GroupKind[] = [VOLUME_CLAIM, { group: 'storage.k8s.io', kind: 'VolumeAttachment' }];

const POLL_MS = 500;

export async function undoClaim(context: UndoContext, configs: readonly ClaimConfig[]): Promise<Undone[]> {
  const { before } = context.newest;
  const references = ownerReferencesOf(before);
  const { owners: named } = nameOwner(configs[0]?.owner, before, { now: context.api.now() });
  const owners = references.length ? references : named.map(refOfOwner);
  return [{ ...(await putBack(context)), owners }];
}

async function putBack(context: UndoContext): Promise<Undone> {
  const { api, resource, newest } = context;
  const { before } = newest;
  const existing = await api.get(resource, before.metadata);
  if (existing && isTerminating(existing))
    return { code: 'holder-terminating', reason: 'it is still terminating; restore it once it is gone' };
  if (existing && !isHalfRestored(context, existing)) return PRESENT;

  const volume = boundVolumeOf(before);
  const taken = volume && !existing && (await reserveVolume(api, volume, before));
  if (taken) return { code: 'taken-since', reason: taken };
  const reason = releasedBy(newest);
  if (!api.options.writable) return { code: 'planned', reason };

  const claim = existing ?? (await create(context, volume ? unbound(before) : before));
  if (!claim) return PRESENT;
  const { namespace, name, uid } = claim.metadata;
  const written = { uid, whatFailed: lookFor(api, resource, { namespace, name }, volume) };
  try {
    const why = await putStatusBack(context, claim);
    const lacks = why && `its status was not put back: ${why}`;
    return existing && lacks
      ? { ...PRESENT, reason: `${PRESENT.reason}; ${lacks}` }
      : { ...written, code: 'restored', reason, lacks };
  } catch (error) {
    const failure = `it was created again, but its status was not put back: ${messageOf(error)}`;
    return { ...written, code: 'not-put-back', reason: `${failure}; restore it once more` };
  }
}

/** Whether an earlier restore created this claim, and it still lacks its status or its volume. */
function isHalfRestored({ resource, newest: { before } }: UndoContext, claim: KubeObject): boolean {
  const writes = claim.metadata.managedFields ?? [];
  if (
    claim.metadata.uid === before.metadata.uid ||
    !isKept(claim) ||
    !writes.some(({ manager }) => manager === PRODUCT)
  )
    return false;
  if (boundVolumeOf(before)) return !isBound(claim);
  return lacksStatus(resource, claim, before) && !writes.some(({ subresource }) => subresource === 'status');
}

/** Undefined if someone else has taken the name meanwhile. */
async function create({ api, resource }: UndoContext, before: KubeObject): Promise<KubeObject | undefined> {
  // A reference that isn't known to be alive would have Kubernetes' garbage collector delete the claim again.
  const owners = ownerReferencesOf(before);
  const sightings = owners.map(await new Evidence(api).sight(owners));
  const alive = new Set(sightings.map((sighting) => (sighting.state === 'present' ? sighting.uid : undefined)));
  const marked = withValueAt(before, ['metadata', 'annotations', KEEP], 'true') as KubeObject;
  try {
    return await api.create(resource, before.metadata.namespace, recreatable(marked, alive));
  } catch (error) {
    if (!hasCode(error, 409)) throw error;
    if (!error.uncertain) return undefined;
    // The name was most likely taken by our own first try, whose reply was lost. That one would have the mark.
    const created = await api.get(resource, before.metadata);
    if (!created) throw new Error(REMOVED_AGAIN, { cause: error });
    return isKept(created) ? created : undefined;
  }
}

/** A server drops the status of a new object where that is a subresource. */
function lacksStatus(resource: Resource, claim: KubeObject, { status }: KubeObject): boolean {
  if (STATUS_IS_EARNED.some((kind) => sameKind(kind, resource))) return false;
  return resource.hasStatus && status !== undefined && !isDeepStrictEqual(claim.status, status);
}

/** Returns why the status must stay as it is, if it must. Throws where another try may succeed. */
async function putStatusBack(context: UndoContext, claim: KubeObject): Promise<string | undefined> {
  const { api, resource, devices } = context;
  const { before } = context.newest;
  if (!lacksStatus(resource, claim, before)) return undefined;
  let why = await devices.reserve(api, resource, before);
  if (why) return why;
  try {
    await update(
      api,
      resource,
      claim.metadata,
      (fresh) => {
        // An old "granted" must not overwrite what the controller has decided since.
        if (isDeepStrictEqual(fresh.status, claim.status)) return set(fresh, ['status'], before.status);
        if (!isDeepStrictEqual(fresh.status, before.status)) why = 'its controller has already written a new one';
        return [];
      },
      true,
    );
    return why;
  } catch (error) {
    if (!hasCode(error, 403)) throw error;
    return `this identity may not patch ${resource.plural}/status (see reclaim rbac --restore)`;
  }
}

/** A function of its own, so that the closure doesn't keep the claim's body in memory. */
function lookFor(api: Api, resource: Resource, named: Named, volume: string | undefined): Undone['whatFailed'] {
  const { clock } = api.plane.connection.options;
  const deadline = clock.now() + BINDING_MS;
  return async () => {
    for (;;) {
      const claim = await api.get(resource, named, !volume);
      if (!claim || isTerminating(claim)) return REMOVED_AGAIN;
      if (!volume || isBound(claim)) return undefined;
      if (clock.now() > deadline) return `it was created again, but Kubernetes has not bound it to ${volume}`;
      await clock.sleep(POLL_MS);
    }
  };
}
