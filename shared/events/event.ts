import type { ResourceAttributes } from '../cluster/review.js';
import type { Hint } from '../reconcile/scope/scope.js';
import { normalGroup } from '../cluster/names.js';
import { parseInstant } from '../format/instant.js';
import { PRODUCT } from '../version.js';

export interface GkeOrigin {
  readonly project?: string | undefined;
  readonly location?: string | undefined;
  readonly cluster: string;
}

/** A hint, and what its message says of where it comes from. */
export interface ClusterEvent {
  readonly hint: Hint;
  readonly gke?: GkeOrigin;
  /** A Milo project. */
  readonly project?: string | undefined;
}

/** Old clusters logged these under `extensions`, the group that the caller used. */
const MOVED_FROM_EXTENSIONS = new Map([
  ['daemonsets', 'apps'],
  ['deployments', 'apps'],
  ['replicasets', 'apps'],
  ['ingresses', 'networking.k8s.io'],
  ['networkpolicies', 'networking.k8s.io'],
]);

/**
 * What a successful API call in an audit log hints at. Undefined for reads, for most subresources, and for our own
 * writes, which must not wake us again.
 */
export function hintOf(call: ResourceAttributes, userAgent: string | undefined): Hint | undefined {
  const transition = transitionOf(call);
  if (!transition || userAgent?.startsWith(`${PRODUCT}/`)) return undefined;
  const { resource, verb } = call;
  const group = (call.group === 'extensions' && MOVED_FROM_EXTENSIONS.get(resource)) || normalGroup(call.group);
  const namespace = group === '' && resource === 'namespaces' ? undefined : call.namespace;
  return {
    transition,
    group,
    resource,
    namespace: namespace || undefined,
    name: verb === 'deletecollection' ? undefined : call.name || undefined,
  };
}

/** Notes when a deletion happened, unless the hint says so already. No other hint can speak for a record, so none needs it. */
export function dated(hint: Hint, time: unknown): Hint {
  const at = typeof time === 'string' ? parseInstant(time) : NaN;
  if (hint.at || hint.transition !== 'deleted' || !hint.name || Number.isNaN(at)) return hint;
  return { ...hint, at: new Date(at).toISOString() };
}

function transitionOf({ verb, resource, subresource }: ResourceAttributes): Hint['transition'] | undefined {
  // An eviction may be all that is logged of a pod's end, and a namespace vanishes in the update that finalizes it.
  if (resource === 'pods' && subresource === 'eviction') return verb === 'create' ? 'deleted' : undefined;
  if (resource === 'namespaces' && subresource === 'finalize') return verb === 'update' ? 'deleted' : undefined;
  if (subresource) return undefined;
  if (verb === 'delete' || verb === 'deletecollection') return 'deleted';
  return verb === 'create' || verb === 'update' || verb === 'patch' ? 'written' : undefined;
}
