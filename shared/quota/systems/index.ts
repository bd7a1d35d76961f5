import { type GroupKind, sameKind } from '../../cluster/names.js';
import type { QuotaSystem } from '../system.js';
import { hnc } from './hnc.js';
import { kueue } from './kueue.js';
import { milo } from './milo.js';
import { openshift } from './openshift.js';
import { resourceQuota } from './resource-quota.js';

export const QUOTA_SYSTEMS: readonly QuotaSystem[] = [resourceQuota, hnc, openshift, kueue, milo];

/** Undefined for a kind that is no quota. */
export function systemOf(kind: GroupKind): QuotaSystem | undefined {
  return QUOTA_SYSTEMS.find(({ kinds }) => kinds.some((known) => sameKind(known, kind)));
}
