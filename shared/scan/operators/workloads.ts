import { formatRef, type ObjectRef, parseKind, STATEFUL_SET } from '../../cluster/names.js';
import { type KubeObject, refOf } from '../../cluster/objects.js';
import type { Operator } from '../../report/problem.js';
import { DEPLOYMENT } from '../../rules/correction/restart.js';
import { conditionsOf } from '../conditions.js';
import { POD } from '../kinds.js';
import type { Labels } from '../listed.js';
import type { Scene } from '../scene.js';

/** Something that runs pods, or a pod that nothing of that sort runs. */
export interface Workload {
  readonly object: ObjectRef;
  /** Its ServiceAccount, as `namespace/name`. */
  readonly account: string;
  readonly podLabels: Labels;
  readonly ready: number;
  readonly isScaledToZero: boolean;
}

interface PodTemplate {
  readonly metadata?: { readonly labels?: Labels };
  readonly spec: { readonly serviceAccountName?: string };
}

interface WorkloadShape {
  readonly spec: { readonly replicas?: number; readonly template: PodTemplate };
  readonly status?: { readonly readyReplicas?: number; readonly numberReady?: number };
}

const WORKLOAD_KINDS = [DEPLOYMENT, STATEFUL_SET, parseKind('DaemonSet.apps')];

/** In every namespace. Undefined if some couldn't be read. */
export async function workloads({ reader }: Scene): Promise<Workload[] | undefined> {
  const lists = WORKLOAD_KINDS.map((kind) =>
    reader.collect(kind, {}, (item: KubeObject & WorkloadShape): Workload => {
      const { spec, status: { readyReplicas = 0, numberReady = 0 } = {} } = item;
      return workloadOf(item, spec.template, readyReplicas + numberReady, spec.replicas === 0);
    }),
  );
  const read = await Promise.all(lists);
  return read.every((list) => list !== undefined) ? read.flat() : undefined;
}

/** The unfinished pods of a ServiceAccount, whatever runs them. */
export function podsOf({ reader }: Scene, account: string): Promise<Workload[] | undefined> {
  const [namespace, name = ''] = account.split('/');
  const fields = { 'spec.serviceAccountName': name, 'status.phase': { not: ['Succeeded', 'Failed'] } };
  return reader.collect(POD, { namespace, fields }, (pod: KubeObject & PodTemplate) => {
    const isReady = conditionsOf(pod).some(({ type, status }) => type === 'Ready' && status === 'True');
    // A pod that outlives its operator's removal, as on a dead node, is no installation.
    return pod.metadata.deletionTimestamp ? undefined : workloadOf(pod, pod, Number(isReady), false);
  });
}

function workloadOf(
  item: KubeObject,
  { metadata, spec }: PodTemplate,
  ready: number,
  isScaledToZero: boolean,
): Workload {
  const account = `${item.metadata.namespace ?? ''}/${spec.serviceAccountName ?? 'default'}`;
  return { object: refOf(item), account, podLabels: metadata?.labels ?? {}, ready, isScaledToZero };
}

/** The operator that these are the workloads of, if there are any. `link` completes "Deployment X, which …". */
export function runBy(candidates: readonly Workload[], link: string): Operator | undefined {
  // Of an operator's several parts, the one that is down is the one to look at.
  const [workload] = candidates.toSorted((a, b) => a.ready - b.ready);
  if (!workload) return undefined;
  const { object, ready, isScaledToZero } = workload;
  const state = ready > 0 ? 'is running' : isScaledToZero ? 'is scaled to zero' : 'has no ready pod';
  return {
    state: ready > 0 ? 'running' : 'down',
    evidence: `${formatRef(object)}, which ${link}, ${state}.`,
    workload: object,
  };
}
