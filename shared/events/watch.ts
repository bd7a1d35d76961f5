import * as z from 'zod';
import type { Metadata } from '../cluster/objects.js';
import type { Hint } from '../reconcile/scope/scope.js';
import { type GroupKind, groupOf } from '../cluster/names.js';
import type { ClusterEvent } from './event.js';

export const watchEvent = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['BOOKMARK', 'ERROR']) }),
  z.object({
    type: z.enum(['ADDED', 'MODIFIED', 'DELETED']),
    object: z.object({
      apiVersion: z.string(),
      kind: z.string().refine((kind) => kind !== 'PartialObjectMetadata', "must be the object's own kind"),
      metadata: z.object({
        name: z.string(),
        namespace: z.string().optional(),
        deletionTimestamp: z.string().nullish(),
      }),
    }),
  }),
]);

export function fromWatchEvent(event: z.output<typeof watchEvent>): ClusterEvent | undefined {
  if (!('object' in event)) return undefined;
  const { apiVersion, kind, metadata } = event.object;
  return { hint: watchHint(event.type, { group: groupOf(apiVersion), kind }, metadata) };
}

export function watchHint(
  type: string,
  { group, kind }: GroupKind,
  {
    namespace,
    name,
    deletionTimestamp,
  }: Pick<Metadata, 'name'> & { namespace?: string | undefined; deletionTimestamp?: unknown },
): Hint {
  const transition = type === 'DELETED' ? 'deleted' : deletionTimestamp ? 'terminating' : 'written';
  return { transition, group, kind, namespace, name };
}
