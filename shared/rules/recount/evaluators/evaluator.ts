import type { Api } from '../../../cluster/api.js';
import type { GroupKind } from '../../../cluster/names.js';
import type { KubeObject } from '../../../cluster/objects.js';
import type { Amounts } from '../../amounts.js';

/** How Kubernetes charges the objects of one kind to a ResourceQuota. Their mere number is counted elsewhere. */
export interface Evaluator<T extends KubeObject = KubeObject> {
  readonly kind: GroupKind;
  /** Whether this key of a quota sums objects of the kind. */
  counts(key: string): boolean;
  /** What the object is charged, by key. `now` is the server's time. */
  usage(object: T, now: number): Amounts;
  /** When the object stops being charged although nothing happens to it. Kubernetes notices that only minutes later. */
  lapsesAt?(object: T): number;
  /** The quota scopes that it can be in, each with whether it is, or with its classes. It is outside all others. */
  scopes?(object: T): Readonly<Partial<Record<QuotaScope, boolean | readonly string[]>>>;
  /** Keys that some control planes charge these objects to, by sums that `usage` doesn't make. */
  readonly inexact?: { concerns(key: string): boolean; keysIn(api: Api): Promise<string[]> };
}

export const SCOPES = [
  'Terminating',
  'NotTerminating',
  'BestEffort',
  'NotBestEffort',
  'PriorityClass',
  'CrossNamespacePodAffinity',
  'VolumeAttributesClass',
] as const;

export type QuotaScope = (typeof SCOPES)[number];

/** A resource that a node's plugin offers, such as `requests.nvidia.com/gpu`. Only its requests can be limited. */
export function isExtendedKey(key: string): boolean {
  return key.startsWith('requests.') && key.includes('/') && !key.includes('kubernetes.io/');
}
