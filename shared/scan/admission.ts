import * as z from 'zod';
import type { KubeObject, Resource } from '../cluster/objects.js';
import type { Labels } from './listed.js';

const words = z.array(z.string()).default([]);

const selector = z
  .object({
    matchLabels: z.record(z.string(), z.string()).default({}),
    matchExpressions: z.array(z.object({ key: z.string(), operator: z.string(), values: words })).default([]),
  })
  .prefault({});

export const clientConfig = z.object({
  service: z.object({ namespace: z.string(), name: z.string(), port: z.number().default(443) }).nullish(),
});

export const admissionWebhook = z.object({
  name: z.string(),
  clientConfig,
  failurePolicy: z.string().default('Fail'),
  matchPolicy: z.string().default('Equivalent'),
  namespaceSelector: selector,
  objectSelector: selector,
  rules: z
    .array(
      z.object({
        operations: words,
        apiGroups: words,
        apiVersions: words,
        resources: words,
        scope: z.string().default('*'),
      }),
    )
    .default([]),
});

export type AdmissionWebhook = z.output<typeof admissionWebhook>;

const webhooks = z.array(admissionWebhook);

/** None for an object that is no webhook configuration. */
export function webhooksOf(item: KubeObject): AdmissionWebhook[] {
  return item.webhooks ? webhooks.parse(item.webhooks) : [];
}

/** A write, as admission sees it. Removing a finalizer is an UPDATE. */
export interface AdmissionRequest {
  readonly operation: 'UPDATE' | 'DELETE';
  readonly resource: Resource;
  readonly subresource?: string | undefined;
  readonly labels: Labels | undefined;
  /** Undefined if the object lies in no namespace, or its Namespace wasn't read. */
  readonly namespaceLabels: Labels | undefined;
}

type WebhookRule = AdmissionWebhook['rules'][number];

/** Whether the API server would call the webhook for this write. Its `matchConditions` are taken to match. */
export function intercepts(webhook: AdmissionWebhook, request: AdmissionRequest): boolean {
  const { operation, resource, subresource = '', labels = {}, namespaceLabels } = request;
  const isListed = webhook.rules.some(
    (rule) =>
      has(rule.operations, operation) &&
      (webhook.matchPolicy === 'Equivalent' || has(rule.apiVersions, resource.version)) &&
      subresourcesOf(rule, resource).some((name) => has([name], subresource)),
  );
  return isListed && selects(webhook.objectSelector, labels) && selectsNamespace(webhook, namespaceLabels);
}

/** Whether one of its rules names this version of this kind. A webhook that names nothing served is never called. */
export function names({ rules }: AdmissionWebhook, resource: Resource): boolean {
  return rules.some((rule) => has(rule.apiVersions, resource.version) && subresourcesOf(rule, resource).length > 0);
}

export function selectsNamespace({ namespaceSelector }: AdmissionWebhook, labels: Labels | undefined): boolean {
  return !labels || selects(namespaceSelector, labels);
}

/** What a rule covers of a kind: '' for the object itself, a subresource's name, or `*` for all of those. */
function subresourcesOf({ apiGroups, resources, scope }: WebhookRule, resource: Resource): string[] {
  // The API server exempts these, so that a broken webhook can always be removed.
  if (resource.group === 'admissionregistration.k8s.io') return [];
  if (!has(apiGroups, resource.group) || !has([scope], resource.namespaced ? 'Namespaced' : 'Cluster')) return [];
  return resources.flatMap((name) => {
    const [plural = '', subresource = ''] = name.split('/');
    return has([plural], resource.plural) ? subresource : [];
  });
}

function has(list: readonly string[], value: string): boolean {
  return list.includes('*') || list.includes(value);
}

function selects({ matchLabels, matchExpressions }: z.output<typeof selector>, labels: Labels): boolean {
  const values = new Map(Object.entries(labels));
  return (
    Object.entries(matchLabels).every(([key, value]) => values.get(key) === value) &&
    matchExpressions.every(({ key, operator, values: among }) => {
      const value = values.get(key);
      const isMet = value !== undefined && (!operator.endsWith('In') || among.includes(value));
      return operator === 'In' || operator === 'Exists' ? isMet : !isMet;
    })
  );
}
