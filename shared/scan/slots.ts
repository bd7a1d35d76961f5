import pLimit from 'p-limit';
import type { Api } from '../cluster/api.js';

/** Each scan holds an inventory, so this bounds the memory of the whole process. */
const slots = pLimit(4);
/** Long enough that a busy machine doesn't pass for a cluster that hangs, which would let every scan in at once. */
const STALL_MS = 10_000;

/**
 * Runs the scan of one control plane when a slot is free. A cluster that doesn't answer takes none, and a scan that stops
 * making progress leaves its slot to the next and goes on. So clusters that hang don't hold up the others.
 */
export async function inScanSlot<T>(api: Api, scan: (onProgress: () => void) => Promise<T>): Promise<T> {
  await api.groups();
  const free = await new Promise<() => void>((enter) => void slots(() => new Promise<void>(enter)));
  const stall = setTimeout(free, STALL_MS);
  try {
    return await scan(() => stall.refresh());
  } finally {
    clearTimeout(stall);
    free();
  }
}
