import type { ScanCheck } from '../scene.js';
import { danglingOwners } from './dangling-owner.js';
import { deadApiServices } from './dead-apiservice.js';
import { deadWebhooks } from './dead-webhook.js';
import { idleVolumes } from './idle-volume.js';
import { invalidOwners } from './invalid-owner.js';
import { staleRecords } from './stale-record.js';
import { strandedObjects } from './stranded-object.js';
import { stuckFinalizers } from './stuck-finalizer.js';
import { stuckNamespaces } from './stuck-namespace.js';
import { stuckPods } from './stuck-pod.js';
import { stuckReleases } from './stuck-release.js';
import { unlistableKinds } from './unlistable-kind.js';
import { wrongQuotas } from './wrong-quota.js';

/** Causes stand before their effects. The checks run side by side, and one that builds on another asks `scene.of` for it. */
export const SCAN_CHECKS: readonly ScanCheck[] = [
  deadApiServices,
  deadWebhooks,
  unlistableKinds,
  strandedObjects,
  stuckPods,
  staleRecords,
  stuckFinalizers,
  stuckNamespaces,
  stuckReleases,
  danglingOwners,
  invalidOwners,
  wrongQuotas,
  idleVolumes,
];
