import { LRUCache } from 'lru-cache';
import { LIMITS } from '../limits.js';
import type { Transport } from './connection.js';

const AIM_BYTES = LIMITS.pageBytes / 4;
/** Each page that is given up has cost the server its whole length, so the next try asks for far fewer. */
const SHRINK = 8;

/** The sizes that kinds with large objects have come to, so that not every list begins with a page that is too long. */
const learned = new WeakMap<Transport, LRUCache<string, number>>();

/** How many objects to ask for next. The server counts a page in objects, whereas memory is spent in bytes. */
export class PageSize {
  items: number;
  readonly #learned: LRUCache<string, number>;

  constructor(
    connection: Transport,
    private readonly list: string,
    private readonly most: number,
  ) {
    this.#learned = learned.get(connection) ?? new LRUCache({ max: 1000, ttl: 60 * 60_000 });
    learned.set(connection, this.#learned);
    this.items = Math.min(most, this.#learned.get(list) ?? most);
  }

  /** A page of one can't be made shorter. A server that answers it at length doesn't page at all. */
  get mostBytes(): number {
    return this.items > 1 ? LIMITS.pageBytes : LIMITS.replyBytes;
  }

  /** After a page that was too long. False if there is no shorter one. */
  shrink(): boolean {
    if (this.items === 1) return false;
    this.#set(this.items / SHRINK);
    return true;
  }

  fit(bytes: number, items: number): void {
    if (items) this.#set((AIM_BYTES / bytes) * items);
  }

  #set(items: number): void {
    this.items = Math.max(1, Math.min(this.most, Math.floor(items)));
    if (this.items < this.most) this.#learned.set(this.list, this.items);
  }
}
