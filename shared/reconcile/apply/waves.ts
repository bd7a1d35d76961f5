import { setTimeout as sleep } from 'node:timers/promises';

/** Writes that are verified together. Verifying costs a list, and a crash skips it. */
const WAVE = 2000;
/** If no work has ended for this long, what has ended doesn't wait for the rest. */
const STALL_MS = 500;
/** What is in progress at once consists of this many groups. */
const GROUPS = 3;

/** Works on up to `most` items at once, and gives the results in waves. An item that hangs keeps only its own place. */
export async function* inWaves<T, R>(
  items: readonly T[],
  most: number,
  work: (item: T) => Promise<R>,
): AsyncGenerator<R[]> {
  const results: R[] = [];
  const all = inGroups(items, most, async (item) => void results.push(await work(item))).then(() => true);
  for (let isLast = false; !isLast;) {
    const before = results.length;
    isLast = await Promise.race([all, sleep(STALL_MS, false, { ref: false })]);
    if (results.length && (isLast || results.length >= WAVE || results.length === before)) yield results.splice(0);
  }
}

/** Starts the items in groups, so that each group shares one sync of the journal. */
async function inGroups<T>(items: readonly T[], most: number, work: (item: T) => Promise<void>): Promise<void> {
  const size = Math.ceil(most / GROUPS);
  const begun: Promise<void>[] = [];
  let running = 0;
  let wake: (() => void) | undefined;
  const ended = (): void => {
    if (--running + size <= most) wake?.();
  };
  for (let start = 0; start < items.length; start += size) {
    while (running + size > most) await new Promise<void>((resolve) => (wake = resolve));
    for (const item of items.slice(start, start + size)) {
      const one = work(item);
      running++;
      begun.push(one);
      one.then(ended, ended);
    }
  }
  await Promise.all(begun);
}
