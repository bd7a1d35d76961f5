import { coversKind, type GroupKind, parseKind, sameKind } from '../../cluster/names.js';

export interface DangerousKind {
  readonly kinds: readonly GroupKind[];
  /**
   * - `data`: it stands for data or machines, or takes them along when it goes. No journal can bring those back.
   * - `contents`: deleting it deletes data, but its own finalizers guard none.
   * - `machinery`: without it, requests fail, go unchecked or lose their rights.
   */
  readonly stake: 'data' | 'contents' | 'machinery';
  /** Completes "A mistake would …". */
  readonly harm: string;
}

const named = (...kinds: string[]): GroupKind[] => kinds.map(parseKind);
const inGroup = (group: string, ...kinds: string[]): GroupKind[] => kinds.map((kind) => ({ group, kind }));

export const DANGEROUS_KINDS: readonly DangerousKind[] = [
  { kinds: named('Namespace'), stake: 'contents', harm: 'destroy all that is in the namespace' },
  { kinds: named('Node'), stake: 'data', harm: 'take a machine and its pods out of the cluster' },
  {
    kinds: named('CustomResourceDefinition.apiextensions.k8s.io'),
    stake: 'data',
    harm: 'destroy every object of that kind',
  },
  { kinds: named('PersistentVolume', 'PersistentVolumeClaim'), stake: 'data', harm: "destroy a volume's data" },
  {
    kinds: [
      ...inGroup('snapshot.storage.k8s.io', 'VolumeSnapshot', 'VolumeSnapshotContent'),
      ...inGroup('groupsnapshot.storage.k8s.io', 'VolumeGroupSnapshot', 'VolumeGroupSnapshotContent'),
    ],
    stake: 'data',
    harm: "destroy a snapshot's data",
  },
  { kinds: named('VolumeAttachment.storage.k8s.io'), stake: 'data', harm: 'take a disk from a pod that writes to it' },
  { kinds: named('APIService.apiregistration.k8s.io'), stake: 'machinery', harm: 'take an API out of the cluster' },
  {
    kinds: inGroup('admissionregistration.k8s.io', 'MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'),
    stake: 'machinery',
    harm: 'let requests pass that a policy would refuse',
  },
  {
    kinds: inGroup('rbac.authorization.k8s.io', 'Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'),
    stake: 'machinery',
    harm: 'take rights from someone who needs them',
  },
];

/** `kind` may be `*`, for every kind of its group. */
export function dangerOfKind(kind: GroupKind): DangerousKind | undefined {
  return DANGEROUS_KINDS.find(({ kinds }) => kinds.some((dangerous) => coversKind(kind, dangerous)));
}

/** Whether a finalizer on such an object may well guard data, whatever its name. */
export function holdsData(kind: GroupKind): boolean {
  return dangerOfKind(kind)?.stake === 'data';
}

/** Whether deleting such an object destroys data. */
export function takesDataAlong(kind: GroupKind): boolean {
  return holdsData(kind) || dangerOfKind(kind)?.stake === 'contents';
}

/** A list whose items other fields refer to by position, so that removing one changes the meaning of all later ones. */
export interface IndexedList {
  readonly kinds: readonly GroupKind[];
  readonly path: string;
  /** Completes "Its positions stand for …". */
  readonly indexedBy: string;
}

const IPAM_BLOCKS = named('IPAMBlock.crd.projectcalico.org', 'IPAMBlock.projectcalico.org');

const INDEXED_LISTS: readonly IndexedList[] = [
  { kinds: IPAM_BLOCKS, path: 'spec.attributes', indexedBy: 'the numbers in spec.allocations' },
  { kinds: IPAM_BLOCKS, path: 'spec.allocations', indexedBy: "the block's addresses" },
];

export function indexedListAt(kind: GroupKind, path: string): IndexedList | undefined {
  return INDEXED_LISTS.find((list) => list.path === path && list.kinds.some((other) => sameKind(kind, other)));
}
