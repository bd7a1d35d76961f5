import pLimit from 'p-limit';

/** Each scan holds an inventory, so this bounds the memory of the whole process. */
const slots = pLimit(4);
const STALL_MS = 1000;

/**
 * Runs the scan of one control plane when a slot is free. A scan that reports no progress for a while leaves its slot to
 * the next and goes on, so clusters that hang delay no others.
 */
export async function inScanSlot<T>(scan: (onProgress: () => void) => Promise<T>): Promise<T> {
  const free = await new Promise<() => void>((enter) => void slots(() => new Promise<void>(enter)));
  const stall = setTimeout(free, STALL_MS);
  try {
    return await scan(() => stall.refresh());
  } finally {
    clearTimeout(stall);
    free();
  }
}
