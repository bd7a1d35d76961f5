import type { Resource } from './objects.js';

/** A kind whose plural is regular, and whose status is never written. */
export function served(group: string, version: string, kind: string, namespaced: boolean): Resource {
  return { group, version, kind, plural: `${kind.toLowerCase()}s`, shortNames: [], namespaced, hasStatus: false };
}

// Every control plane serves these so, which spares an event their discovery.
export const NAMESPACES = served('', 'v1', 'Namespace', false);
export const CONFIG_MAPS = served('', 'v1', 'ConfigMap', true);
export const EVENTS = served('', 'v1', 'Event', true);
export const LEASES = served('coordination.k8s.io', 'v1', 'Lease', true);
