import * as z from 'zod';
import type { ListedObject } from './listed.js';

type Labels = Readonly<Record<string, string>>;

const words = z.array(z.string()).default([]);

const selector = z
  .object({
    matchLabels: z.record(z.string(), z.string()).default({}),
    matchExpressions: z.array(z.object({ key: z.string(), operator: z.string(), values: words })).default([]),
  })
  .prefault({});

export const clientConfig = z.object({ service: z.object({ namespace: z.string(), name: z.string() }).optional() });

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

/** Removing a finalizer is an UPDATE. */
export type Write = 'UPDATE' | 'DELETE';

/**
 * Whether the API server would call the webhook for this write. What can't be told here counts as a match: its
 * `matchConditions`, and the labels of a Namespace that wasn't read.
 */
export function intercepts(
  { rules, matchPolicy, namespaceSelector, objectSelector }: AdmissionWebhook,
  write: Write,
  { resource, labels }: Pick<ListedObject, 'resource' | 'labels'>,
  namespaceLabels: Labels | undefined,
): boolean {
  // The API server exempts these, so that a broken webhook can always be removed.
  if (resource.group === 'admissionregistration.k8s.io') return false;
  const has = (list: readonly string[], value: string): boolean => list.includes('*') || list.includes(value);
  const isListed = rules.some(
    ({ operations, apiGroups, apiVersions, resources, scope }) =>
      has(operations, write) &&
      has(apiGroups, resource.group) &&
      (matchPolicy === 'Equivalent' || has(apiVersions, resource.version)) &&
      has(
        resources.map((name) => name.replace(/\/\*$/, '')),
        resource.plural,
      ) &&
      has([scope], resource.namespaced ? 'Namespaced' : 'Cluster'),
  );
  return (
    isListed &&
    selects(objectSelector, labels ?? {}) &&
    (!namespaceLabels || selects(namespaceSelector, namespaceLabels))
  );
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
