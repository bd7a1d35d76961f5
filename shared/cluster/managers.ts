import { valueAt } from '../format/path.js';
import { PRODUCT } from '../version.js';
import type { KubeObject } from './objects.js';

/** One writer's latest write to an object or to its status, as `metadata.managedFields` records it. */
export interface ManagedWrite {
  readonly isOurs: boolean;
  readonly status: boolean;
  /** In whole seconds. */
  readonly time: number;
}

/** A writer is listed only while it owns a field, so one that has merely removed something leaves no trace. */
export function managedWritesOf(object: KubeObject): ManagedWrite[] {
  const entries = valueAt(object, ['metadata', 'managedFields']);
  return (Array.isArray(entries) ? entries : []).map((entry) => ({
    isOurs: valueAt(entry, ['manager']) === PRODUCT,
    status: valueAt(entry, ['subresource']) === 'status',
    time: Date.parse(String(valueAt(entry, ['time']))),
  }));
}
