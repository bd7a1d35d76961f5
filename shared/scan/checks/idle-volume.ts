import { qualifiedName, STATEFUL_SET, VOLUME, VOLUME_CLAIM } from '../../cluster/names.js';
import { type KubeObject, refOf, writtenAt } from '../../cluster/objects.js';
import { statefulSetOf } from '../../quota/stateful-sets.js';
import { claimsMountedBy } from '../causes/users.js';
import { POD } from '../kinds.js';
import type { Obstacle } from '../obstacle.js';
import type { Scene } from '../scene.js';

interface StorageShape {
  readonly spec: {
    readonly capacity?: { readonly storage?: string };
    readonly resources?: { readonly requests?: { readonly storage?: string } };
    readonly claimRef?: { readonly namespace?: string; readonly name: string };
  };
  readonly status?: { readonly phase?: string; readonly lastPhaseTransitionTime?: string };
}

type Storage = KubeObject & StorageShape;

/** Storage that is paid for and that nothing uses. It holds data, so no rule is ever suggested. */
export async function idleVolumes(scene: Scene): Promise<Obstacle[]> {
  const { inventory, reader } = scene;
  const lists = [VOLUME, VOLUME_CLAIM].map(async (kind) => {
    const pick = (item: Storage): Obstacle | undefined =>
      item.metadata.deletionTimestamp
        ? undefined
        : kind === VOLUME
          ? released(scene, item)
          : (lost(scene, item) ?? leftBySet(scene, item));
    return (
      (inventory.objectsOf(kind)?.length &&
        (await reader.collect(kind, { namespace: reader.terms.namespace }, pick))) ||
      []
    );
  });
  const found = (await Promise.all(lists)).flat();
  const unused = found.map(async (obstacle) => {
    const { namespace, name } = obstacle.object;
    if (namespace === undefined || (obstacle.problem && obstacle.severity !== 'info')) return obstacle;
    return (await scene.of(mountedIn, namespace))?.has(name) === false ? obstacle : [];
  });
  return (await Promise.all(unused)).flat();
}

async function mountedIn({ reader }: Scene, namespace: string): Promise<Set<string> | undefined> {
  const mounts = await reader.collect(POD, { namespace }, claimsMountedBy);
  return mounts && new Set(mounts.flat());
}

function released(scene: Scene, volume: Storage): Obstacle | undefined {
  const { spec, status } = volume;
  if (status?.phase !== 'Released') return undefined;
  const claim = spec.claimRef ? `Its claim ${qualifiedName(spec.claimRef)}` : 'Its claim';
  return idle(scene, volume, 'info', {
    cause: 'A volume is Released, and no new claim can use it',
    reason: `${claim} was deleted.`,
    fix: 'To use it again, remove its spec.claimRef. If the data is no longer needed, delete the volume and the disk behind it.',
  });
}

function lost(scene: Scene, claim: Storage): Obstacle | undefined {
  if (claim.status?.phase !== 'Lost') return undefined;
  return idle(scene, claim, 'warning', {
    cause: 'A volume claim is Lost',
    reason: 'Its volume is gone or belongs to another claim, so no pod can mount it.',
    fix: 'If the disk still exists, create the volume again. Otherwise delete the claim.',
  });
}

function leftBySet(scene: Scene, claim: Storage): Obstacle | undefined {
  const { namespace, ownerReferences } = claim.metadata;
  const live = scene.of(setsIn, namespace);
  const set = live && !ownerReferences?.length ? statefulSetOf(claim.metadata, live) : undefined;
  if (!set?.gone) return undefined;
  return idle(scene, claim, 'info', {
    cause: 'A deleted StatefulSet seems to have left its volume claims',
    reason: `It is named like a claim of StatefulSet ${set.name}, which doesn't exist, and no pod mounts it.`,
    fix: 'If the StatefulSet is not coming back and the data is no longer needed, delete the claim.',
  });
}

function setsIn({ inventory }: Scene, namespace: string | undefined): string[] | undefined {
  return inventory
    .objectsOf(STATEFUL_SET)
    ?.flatMap(({ object }) => (object.namespace === namespace ? object.name : []));
}

function idle(
  scene: Scene,
  item: Storage,
  severity: 'warning' | 'info',
  { cause, reason, fix }: Pick<Obstacle, 'cause' | 'reason' | 'fix'>,
): Obstacle {
  const object = refOf(item);
  const size = item.spec.capacity?.storage ?? item.spec.resources?.requests?.storage;
  return {
    object,
    since: Date.parse(item.status?.lastPhaseTransitionTime ?? '') || writtenAt(item),
    severity,
    problem: { type: 'idle-volume', size },
    cause,
    reason: size === undefined ? reason : `${size}. ${reason}`,
    risk: 'Deleting it can destroy data that no journal brings back.',
    fix,
    command: scene.kubectl('describe', object),
    waitsFor: [],
  };
}
