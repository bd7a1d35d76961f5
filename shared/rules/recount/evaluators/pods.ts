import type { KubeObject } from '../../../cluster/objects.js';
import { type Amounts, amountsIn, amountOf, maxOf, sumOf } from '../../amounts.js';
import { type Evaluator, isExtendedKey } from './evaluator.js';

type Side = 'requests' | 'limits';
type Resources = Partial<Record<Side, unknown>>;

interface Container {
  readonly name: string;
  readonly resources?: Resources;
  readonly restartPolicy?: string;
}

interface ContainerStatus {
  readonly name: string;
  readonly resources?: Resources;
  readonly allocatedResources?: unknown;
}

interface AffinityTerm {
  readonly namespaces?: readonly string[];
  readonly namespaceSelector?: object;
}

interface Affinity {
  readonly requiredDuringSchedulingIgnoredDuringExecution?: readonly AffinityTerm[];
  readonly preferredDuringSchedulingIgnoredDuringExecution?: readonly { readonly podAffinityTerm: AffinityTerm }[];
}

interface ChargedPod extends KubeObject {
  readonly spec: {
    readonly containers: readonly Container[];
    readonly initContainers?: readonly Container[];
    readonly resources?: Resources;
    readonly overhead?: unknown;
    readonly activeDeadlineSeconds?: number;
    readonly priorityClassName?: string;
    readonly affinity?: { readonly podAffinity?: Affinity; readonly podAntiAffinity?: Affinity };
  };
  readonly status?: {
    readonly phase?: string;
    readonly qosClass?: string;
    readonly conditions?: readonly { readonly type: string; readonly reason?: string }[];
    readonly containerStatuses?: readonly ContainerStatus[];
    readonly initContainerStatuses?: readonly ContainerStatus[];
  };
}

const COMPUTE = /^(?:(?:requests\.|limits\.)?(?:cpu|memory|ephemeral-storage)|(?:requests\.)?hugepages-.*)$/;

export const pods: Evaluator<ChargedPod> = {
  kind: { group: '', kind: 'Pod' },

  counts: (key) => key === 'pods' || COMPUTE.test(key) || isExtendedKey(key),

  usage(pod, now) {
    const usage: Amounts = new Map();
    if (hasFinished(pod) || now > chargedUntil(pod)) return usage;
    for (const [name, amount] of totalOf(pod, 'requests')) {
      usage.set(`requests.${name}`, amount);
      if (COMPUTE.test(name)) usage.set(name, amount);
    }
    for (const [name, amount] of totalOf(pod, 'limits')) usage.set(`limits.${name}`, amount);
    return usage.set('pods', amountOf(1));
  },

  lapsesAt: chargedUntil,

  scopes: ({ spec, status }) => ({
    // This scope is about pods that have a deadline, and not about those that are being deleted.
    Terminating: spec.activeDeadlineSeconds !== undefined,
    NotTerminating: spec.activeDeadlineSeconds === undefined,
    BestEffort: status?.qosClass === 'BestEffort',
    NotBestEffort: status?.qosClass !== 'BestEffort',
    PriorityClass: spec.priorityClassName ? [spec.priorityClassName] : [],
    CrossNamespacePodAffinity: [spec.affinity?.podAffinity, spec.affinity?.podAntiAffinity].some(crossesNamespaces),
  }),
};

export function hasFinished(pod: KubeObject): boolean {
  return ['Succeeded', 'Failed'].includes((pod as ChargedPod).status?.phase ?? '');
}

/** A pod on a lost node is never removed, so Kubernetes stops charging one grace period after it should have been. */
function chargedUntil({ metadata: { deletionTimestamp, deletionGracePeriodSeconds: grace } }: KubeObject): number {
  return deletionTimestamp && grace !== undefined ? Date.parse(deletionTimestamp) + grace * 1000 : Infinity;
}

function totalOf(pod: ChargedPod, side: Side): Amounts {
  // What the pod states for itself replaces the sum of its containers.
  const total = new Map([...peakOfContainers(pod, side), ...amountsIn(pod.spec.resources?.[side])]);
  // Overhead can't raise a limit that isn't set.
  const overhead = [...amountsIn(pod.spec.overhead)].filter(([name]) => side === 'requests' || total.get(name)?.nanos);
  return sumOf(total, new Map(overhead));
}

/** Init containers run one at a time, each beside the sidecars before it. The sidecars then stay. */
function peakOfContainers(pod: ChargedPod, side: Side): Amounts {
  let running: Amounts = new Map();
  let peak: Amounts = new Map();
  for (const container of pod.spec.initContainers ?? []) {
    if (container.restartPolicy === 'Always') running = sumOf(running, resizable(pod, container, side));
    else peak = maxOf(peak, sumOf(running, amountsIn(container.resources?.[side])));
  }
  return maxOf(peak, sumOf(running, ...pod.spec.containers.map((container) => resizable(pod, container, side))));
}

/** During a resize a container is charged the most of what it asks for, was allotted and has. */
function resizable({ status = {} }: ChargedPod, { name, resources }: Container, side: Side): Amounts {
  const asked = amountsIn(resources?.[side]);
  const { containerStatuses = [], initContainerStatuses = [], conditions = [] } = status;
  const state = [...containerStatuses, ...initContainerStatuses].find((other) => other.name === name);
  if (!state?.resources) return asked;
  const given = maxOf(amountsIn(state.resources[side]), amountsIn(side === 'requests' && state.allocatedResources));
  const isRefused = conditions.some(({ type, reason }) => type === 'PodResizePending' && reason === 'Infeasible');
  return isRefused ? given : maxOf(asked, given);
}

function crossesNamespaces(affinity: Affinity = {}): boolean {
  return [
    ...(affinity.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(affinity.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ podAffinityTerm }) => podAffinityTerm),
  ].some(({ namespaces = [], namespaceSelector }) => namespaces.length > 0 || namespaceSelector !== undefined);
}
