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
export async function inScanSlot<T>(
  connect: () => Api,
  scan: (api: Api, onProgress: () => void) => Promise<T>,
): Promise<T> {
  const api = connect();
  await api.groups();
  const mustWait = slots.activeCount + slots.pendingCount >= slots.concurrency;
  const free = await new Promise<() => void>((enter) => void slots(() => new Promise<void>(enter)));
  const stall = setTimeout(free, STALL_MS);
  try {
    // After a wait, what is served is found out anew.
    return await scan(mustWait ? connect() : api, () => stall.refresh());
  } finally {
    clearTimeout(stall);
    free();
  }
}
