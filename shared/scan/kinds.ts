import type { Served } from '../cluster/discovery.js';
import { formatKind, type GroupKind, parseKind } from '../cluster/names.js';
import type { Resource } from '../cluster/objects.js';
import { groupBy } from '../group-by.js';

export const POD = parseKind('Pod');
export const SERVICE = parseKind('Service');
export const CRD = parseKind('CustomResourceDefinition.apiextensions.k8s.io');
export const API_SERVICE = parseKind('APIService.apiregistration.k8s.io');
export const ENDPOINT_SLICE = parseKind('EndpointSlice.discovery.k8s.io');
export const WEBHOOK_CONFIGURATIONS: readonly GroupKind[] = ['Mutating', 'Validating'].map((type) =>
  parseKind(`${type}WebhookConfiguration.admissionregistration.k8s.io`),
);

const EVENTS = new Set(['Event', 'Event.events.k8s.io']);

/**
 * The kinds that a scan reads, each in its preferred version. One that can't be deleted, such as pod metrics, is
 * computed on request and can't be stuck.
 */
export function scannedKinds({ resources }: Served): Resource[] {
  const stored = resources.filter(({ verbs }) => verbs.includes('list') && verbs.includes('delete'));
  return Array.from(groupBy(stored, formatKind).values(), ([preferred]) => preferred).filter(
    (resource) => !EVENTS.has(formatKind(resource)),
  );
}

export function crdNameOf({ plural, group }: Resource): string {
  return `${plural}.${group}`;
}

export function groupOfCrd(name: string): string {
  return name.slice(name.indexOf('.') + 1);
}
