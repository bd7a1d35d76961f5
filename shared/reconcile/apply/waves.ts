import { setTimeout as sleep } from 'node:timers/promises';

/** Writes that are verified together. Verifying costs a list, and a crash skips it. */
const WAVE = 2000;
/** If no work has ended for this long, what has ended doesn't wait for the rest. */
const STALL_MS = 500;
/** What is in progress at once consists of about this many groups. */
const GROUPS = 3;

interface Room<T> {
  readonly places: number;
  readonly placesFor: (item: T) => number;
}

/** Works on as many items at once as there is room for, and gives the results in waves. One that hangs keeps only its own places. */
export async function* inWaves<T, R>(
  items: readonly T[],
  room: Room<T>,
  work: (item: T) => Promise<R>,
): AsyncGenerator<R[]> {
  const results: R[] = [];
  const all = inGroups(items, room, async (item) => void results.push(await work(item))).then(() => true);
  for (let isLast = false; !isLast;) {
    const before = results.length;
    isLast = await Promise.race([all, sleep(STALL_MS, false, { ref: false })]);
    if (results.length && (isLast || results.length >= WAVE || results.length === before)) yield results.splice(0);
  }
}

/** Starts the items in groups, so that each group shares one sync of the journal. */
async function inGroups<T>(
  items: readonly T[],
  { places, placesFor }: Room<T>,
  work: (item: T) => Promise<void>,
): Promise<void> {
  const begun: Promise<void>[] = [];
  let free = places;
  let wake: (() => void) | undefined;
  for (const item of items) {
    const taken = Math.min(places, placesFor(item));
    if (free < taken)
      while (free < Math.max(taken, places / GROUPS)) await new Promise<void>((resolve) => (wake = resolve));
    free -= taken;
    const ended = (): void => {
      free += taken;
      wake?.();
    };
    const one = work(item);
    begun.push(one);
    one.then(ended, ended);
  }
  await Promise.all(begun);
}
