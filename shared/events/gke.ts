import * as z from 'zod';
import { valueAt } from '../format/path.js';
import { isDryRunRequest } from './audit.js';
import { parseResourceName } from './resource-name.js';
import { dated, hintOf, type ClusterEvent } from './event.js';

// Bodies are left unparsed: in a split or truncated entry they are missing or cut anywhere, while the rest is whole.
export const logEntry = z.object({
  timestamp: z.unknown().optional(),
  resource: z.object({
    type: z.string().optional(),
    labels: z.object({ project_id: z.string(), location: z.string(), cluster_name: z.string() }).partial(),
  }),
  labels: z.object({ 'command.gke.io/dryRun': z.string().optional() }).optional(),
  operation: z.object({ first: z.boolean(), last: z.boolean() }).partial().optional(),
  protoPayload: z.object({
    methodName: z.string(),
    resourceName: z.string().default(''),
    status: z.object({ code: z.number().optional() }).optional(),
    requestMetadata: z.object({ callerSuppliedUserAgent: z.string().optional() }).optional(),
    request: z.unknown().optional(),
    response: z.unknown().optional(),
  }),
});

export function fromLogEntry({
  timestamp,
  resource,
  labels,
  operation,
  protoPayload: payload,
}: z.output<typeof logEntry>): ClusterEvent | undefined {
  const { project_id: project, location, cluster_name: cluster } = resource.labels;
  const failed = Boolean(payload.status?.code) || valueAt(payload.response, ['status']) === 'Failure';
  const dryRun = Boolean(labels?.['command.gke.io/dryRun']) || isDryRunRequest(payload.request);
  const incomplete = operation?.first === true && operation.last !== true;
  if (!cluster || (resource.type ?? 'k8s_cluster') !== 'k8s_cluster' || failed || dryRun || incomplete)
    return undefined;

  // The method spells its group backwards and in several ways, so only the verb is taken from it.
  const verb = payload.methodName.slice(payload.methodName.lastIndexOf('.') + 1);
  const target = parseResourceName(payload.resourceName);
  const hint = target && hintOf({ ...target, verb }, payload.requestMetadata?.callerSuppliedUserAgent);
  return hint && { hint: dated(hint, timestamp), gke: { project, location, cluster } };
}
