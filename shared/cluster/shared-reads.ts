import { LRUCache } from 'lru-cache';
import type { Clock } from '../clock.js';

interface SharedRead<T> {
  /** When the read began. */
  readonly at: number;
  readonly value: T;
}

/**
 * Lets runs share what was read lately, and a read that is in flight. A failure is never kept. Other runs wait for the
 * same read, so no one run's signal may end it.
 */
export class SharedReads<T> {
  readonly #reads: LRUCache<string, SharedRead<T>, () => Promise<T>>;

  constructor(
    private readonly clock: Clock,
    max: number,
  ) {
    this.#reads = new LRUCache({
      max,
      ignoreFetchAbort: true,
      fetchMethod: async (_key, _stale, { context: read }) => ({ at: clock.now(), value: await read() }),
    });
  }

  /** The result of a read that began at `since` or later. How recent that must be may depend on what it showed. */
  async get(key: string, since: number | ((value: T) => number), read: () => Promise<T>): Promise<T> {
    // A time in the future means that the clock was set back, and the true age is unknown.
    const isRecent = ({ at, value }: SharedRead<T>): boolean =>
      at >= (typeof since === 'number' ? since : since(value)) && at <= this.clock.now();
    const known = this.#reads.peek(key);
    if (known && isRecent(known)) return known.value;

    const status: LRUCache.Status<string, SharedRead<T>> = {};
    const options = { context: read, forceRefresh: true, status };
    const fetched = await this.#reads.forceFetch(key, options);
    // A read that was in flight already may have begun too early. The one after it cannot have.
    if (status.fetch !== 'inflight' || isRecent(fetched)) return fetched.value;
    return (await this.#reads.forceFetch(key, options)).value;
  }

  /** For what another read, which began `at` that time, showed on the way. */
  put(key: string, at: number, value: T): void {
    this.#reads.set(key, { at, value });
  }

  /** Without a key, all. */
  forget(key?: string): void {
    if (key === undefined) this.#reads.clear();
    else this.#reads.delete(key);
  }
}
