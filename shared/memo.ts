import { LRUCache } from 'lru-cache';

/** Gives the same promise for the same key. Unlike `SharedReads` it is for one run, and so keeps a failure too. */
export type Memo = <T>(key: string | object, read: () => Promise<T>) => Promise<T>;

export function memo(): Memo {
  // With `max` in place of a size, each cache would allocate all its slots at once.
  const reads = new LRUCache<string | object, Promise<unknown>, () => Promise<unknown>>({
    maxSize: 10_000,
    sizeCalculation: () => 1,
    memoMethod: (_key, _stale, { context: read }) => read(),
  });
  return <T>(key: string | object, read: () => Promise<T>) => reads.memo(key, { context: read }) as Promise<T>;
}
