import { type GroupKind, type ObjectRef, parseKind, VOLUME_CLAIM } from '../../cluster/names.js';
import { type KubeObject, refOf } from '../../cluster/objects.js';
import { matchesGlob } from '../../format/glob.js';
import { valueAt } from '../../format/path.js';
import { groupBy } from '../../group-by.js';
import type { Account } from '../../report/problem.js';
import { POD } from '../kinds.js';
import type { Scene } from '../scene.js';

/** A finalizer that keeps an object for as long as objects of another kind name it. */
interface Protection extends Pick<Account, 'cause' | 'risk' | 'fix'> {
  readonly finalizer: string;
  readonly of: string;
  readonly user: GroupKind;
  readonly names: (user: KubeObject) => unknown[];
}

const at =
  (path: string) =>
  (item: unknown): unknown[] =>
    [valueAt(item, path.split('.')) ?? []].flat();

const DATA_GOES = "Once that is done the claim goes, and with the reclaim policy Delete, so does the volume's data.";

const PROTECTIONS: readonly Protection[] = [
  {
    finalizer: 'kubernetes.io/pvc-protection',
    of: 'PersistentVolumeClaim',
    user: POD,
    names: (pod) => (valueAt(pod, ['spec', 'nodeName']) ? claimsMountedBy(pod) : []),
    cause: 'A pod still mounts the claim',
    risk: DATA_GOES,
    fix: 'If the data is still needed, copy it now. Then delete the pod, or what runs it.',
  },
  {
    finalizer: 'snapshot.storage.kubernetes.io/pvc-as-source-protection',
    of: 'PersistentVolumeClaim',
    user: parseKind('VolumeSnapshot.snapshot.storage.k8s.io'),
    names: (snapshot) =>
      valueAt(snapshot, ['status', 'readyToUse']) ? [] : at('spec.source.persistentVolumeClaimName')(snapshot),
    cause: 'A snapshot of the claim is not ready',
    risk: DATA_GOES,
    fix: 'Let the snapshot finish, or delete it.',
  },
  {
    finalizer: 'kubernetes.io/pv-protection',
    of: 'PersistentVolume',
    user: VOLUME_CLAIM,
    names: at('spec.volumeName'),
    cause: 'A claim is still bound to the volume',
    risk: 'Once the claim is deleted the volume goes, and its data may go too.',
    fix: 'If the data is still needed, copy it now. Then delete the claim.',
  },
  {
    finalizer: 'external-attacher/*',
    of: 'PersistentVolume',
    user: parseKind('VolumeAttachment.storage.k8s.io'),
    names: at('spec.source.persistentVolumeName'),
    cause: 'The volume is still attached to a node',
    risk: 'Detaching it takes the disk from any pod that still writes to it.',
    fix: 'Stop the pods that use it there, and the CSI driver detaches it.',
  },
  {
    finalizer: 'resource.kubernetes.io/delete-protection',
    of: 'ResourceClaim',
    user: POD,
    names: (pod) =>
      [...at('spec.resourceClaims')(pod), ...at('status.resourceClaimStatuses')(pod)].flatMap(at('resourceClaimName')),
    cause: 'A pod still uses the device claim',
    risk: 'Deleting the pod ends its work on the device.',
    fix: 'Let the pod finish, or delete it.',
  },
  {
    finalizer: 'gateway-exists-finalizer.gateway.networking.k8s.io',
    of: 'GatewayClass',
    user: parseKind('Gateway.gateway.networking.k8s.io'),
    names: at('spec.gatewayClassName'),
    cause: 'A Gateway still uses the class',
    risk: 'Deleting the Gateway ends the traffic through it.',
    fix: 'Move the Gateway to another class, or delete it.',
  },
  {
    finalizer: 'kueue.x-k8s.io/resource-in-use',
    of: 'ClusterQueue',
    user: parseKind('Workload.kueue.x-k8s.io'),
    names: at('status.admission.clusterQueue'),
    cause: 'A Workload is still admitted to the queue',
    risk: 'Deleting the Workload stops its job.',
    fix: 'Let the Workload finish, or delete its job.',
  },
];

/** The volume claims that a pod names, with those that Kubernetes makes for its generic ephemeral volumes. */
export function claimsMountedBy(pod: KubeObject): string[] {
  return at('spec.volumes')(pod).flatMap((volume) => {
    const [claim] = at('persistentVolumeClaim.claimName')(volume);
    if (typeof claim === 'string') return claim;
    return valueAt(volume, ['ephemeral']) ? `${pod.metadata.name}-${String(valueAt(volume, ['name']))}` : [];
  });
}

export type User = Account & { readonly object: ObjectRef };

/** The objects that keep this finalizer on this object by using it. */
export async function usersOf(scene: Scene, object: ObjectRef, finalizer: string): Promise<readonly User[]> {
  const index = PROTECTIONS.findIndex((each) => each.of === object.kind && matchesGlob(each.finalizer, finalizer));
  return index < 0 ? [] : ((await scene.of(usersByName, index, object.namespace)).get(object.name) ?? []);
}

async function usersByName(scene: Scene, index: number, namespace: string | undefined): Promise<Map<unknown, User[]>> {
  const { user, names, cause, risk, fix } = PROTECTIONS[index] as Protection;
  const uses = await scene.reader.collect(user, { namespace }, (item) => {
    const object = refOf(item);
    const reason = `Nobody has deleted this ${object.kind}.`;
    return names(item).map((name) => ({
      name,
      object,
      cause,
      reason,
      risk,
      fix,
      command: scene.kubectl('describe', object),
    }));
  });
  return groupBy(uses?.flat() ?? [], ({ name }) => name);
}
