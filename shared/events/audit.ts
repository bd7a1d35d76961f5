import * as z from 'zod';
import { valueAt } from '../format/path.js';
import { dated, hintOf, type ClusterEvent } from './event.js';

export const auditEvent = z.object({
  stage: z.string(),
  stageTimestamp: z.unknown().optional(),
  verb: z.string(),
  requestURI: z.string().default(''),
  userAgent: z.string().optional(),
  objectRef: z
    .object({
      apiGroup: z.string(),
      resource: z.string(),
      subresource: z.string(),
      namespace: z.string(),
      name: z.string(),
    })
    .partial()
    .nullish(),
  responseStatus: z.object({ code: z.number().optional() }).nullish(),
  requestObject: z.unknown().optional(),
  annotations: z
    .object({ 'platform.miloapis.com/scope.type': z.string(), 'platform.miloapis.com/scope.name': z.string() })
    .partial()
    .nullish(),
});

export function fromAuditEvent(event: z.output<typeof auditEvent>): ClusterEvent | undefined {
  const { stage, verb, userAgent, objectRef, annotations } = event;
  const failed = (event.responseStatus?.code ?? 200) >= 300;
  const dryRun = /[?&]dryRun=[^&]/.test(event.requestURI) || isDryRunRequest(event.requestObject);
  if (stage !== 'ResponseComplete' || !objectRef?.resource || failed || dryRun) return undefined;

  const hint = hintOf({ ...objectRef, resource: objectRef.resource, group: objectRef.apiGroup ?? '', verb }, userAgent);
  // Every other scope is a view of the root. Vector's `project-name` won't do: it is also set on calls about a Project.
  const inProject = annotations?.['platform.miloapis.com/scope.type']?.toLowerCase() === 'project';
  const project = inProject ? (annotations['platform.miloapis.com/scope.name'] ?? '') : undefined;
  return hint && { hint: dated(hint, event.stageTimestamp), project };
}

/** `dryRun` may be given only in the body: in DeleteOptions, or in an Eviction's. */
export function isDryRunRequest(body: unknown): boolean {
  return [valueAt(body, ['dryRun']), valueAt(body, ['deleteOptions', 'dryRun'])].some(
    (value) => Array.isArray(value) && value.length > 0,
  );
}
