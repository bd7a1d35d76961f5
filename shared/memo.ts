import { LRUCache } from 'lru-cache';

/** Gives the same result for the same key. Unlike `SharedReads` it never expires, and keeps a failed read too. */
export type Memo = <T extends object>(key: string | object, make: () => T) => T;

export function memo(): Memo {
  // With `max` in place of a size, each cache would allocate all its slots at once.
  const results = new LRUCache<string | object, object, () => object>({
    maxSize: 1_000_000,
    sizeCalculation: () => 1,
    memoMethod: (_key, _stale, { context: make }) => make(),
  });
  return <T extends object>(key: string | object, make: () => T) => results.memo(key, { context: make }) as T;
}
