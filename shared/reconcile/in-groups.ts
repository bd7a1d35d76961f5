/** What is in progress at once consists of this many groups. */
const GROUPS = 3;

/**
 * Works on up to `most` items at once, and begins them in groups. Begun one by one as others end, each would cost the
 * journal a sync of its own. An item that hangs keeps only its own place.
 */
export async function inGroups<T, R>(items: readonly T[], most: number, work: (item: T) => Promise<R>): Promise<R[]> {
  const size = Math.ceil(most / GROUPS);
  const results: Promise<R>[] = [];
  let running = 0;
  let wake: (() => void) | undefined;
  const ended = (): void => {
    if (--running + size <= most) wake?.();
  };
  for (let start = 0; start < items.length; start += size) {
    while (running + size > most) await new Promise<void>((resolve) => (wake = resolve));
    for (const item of items.slice(start, start + size)) {
      const result = work(item);
      running++;
      results.push(result);
      result.then(ended, ended);
    }
  }
  return Promise.all(results);
}
