import { deletions, owners, staleRecords } from '../find.js';
import type { ScanCheck } from '../scene.js';
import { unlistableKinds } from './unlistable-kind.js';
import { wrongQuotas } from './wrong-quota.js';

/** Causes stand before their effects. The checks run side by side, and one that builds on another asks `scene.of` for it. */
export const SCAN_CHECKS: readonly ScanCheck[] = [unlistableKinds, deletions, owners, staleRecords, wrongQuotas];
