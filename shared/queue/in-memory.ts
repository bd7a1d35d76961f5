import type { Clock } from '../clock.js';
import type { OwnMessage } from '../events/messages.js';
import { LIMITS } from '../limits.js';
import type { Queue } from './queue.js';

const FIRST_WAIT_MS = 2000;
const LONGEST_WAIT_MS = 60_000;
/** How many messages may be under way, and how many more may wait to be delivered again. */
const MOST_MESSAGES = LIMITS.eventsPerBatch;

/** Does within one process what Pub/Sub's subscriptions do between several. What it holds is lost with the process. */
export class MemoryQueue implements Queue {
  readonly #deliveries = new Set<Promise<unknown>>();
  /** The rechecks, by what they are about. A repeat takes the place of the one before it. */
  readonly #waiting = new Map<string, OwnMessage>();

  /** `deliver` never throws, and says whether the message is dealt with. */
  constructor(
    private readonly deliver: (message: OwnMessage) => Promise<boolean>,
    private readonly clock: Clock,
    private readonly signal: AbortSignal,
  ) {}

  get depth(): number {
    return this.#deliveries.size;
  }

  /** It holds up the caller only in a flood, so that events which come close together share their runs and waits. */
  async add(message: OwnMessage): Promise<void> {
    if (message.type !== 'recheck') {
      const delivery = this.#track(this.deliver(message));
      if (this.#deliveries.size - this.#waiting.size > MOST_MESSAGES) await delivery;
      return;
    }
    const key = JSON.stringify(message.scopes);
    const isNew = !this.#waiting.has(key);
    if (isNew && this.#waiting.size >= MOST_MESSAGES)
      throw new Error(`${MOST_MESSAGES} events wait for a recheck already`);
    this.#waiting.set(key, message);
    if (isNew) void this.#track(this.#redeliver(key));
  }

  /** After the signal has fired: the writes in flight are verified. */
  async drained(): Promise<void> {
    while (this.#deliveries.size) await Promise.all(this.#deliveries);
  }

  async #redeliver(key: string): Promise<void> {
    for (let waitMs = FIRST_WAIT_MS; ; waitMs = Math.min(2 * waitMs, LONGEST_WAIT_MS)) {
      await this.clock.sleep(waitMs, this.signal);
      const message = this.#waiting.get(key);
      // If a repeat came meanwhile, this look may have begun before the change that the repeat tells of.
      if (!message || this.signal.aborted || ((await this.deliver(message)) && this.#waiting.get(key) === message))
        break;
    }
    this.#waiting.delete(key);
  }

  #track(delivery: Promise<unknown>): Promise<unknown> {
    this.#deliveries.add(delivery);
    return delivery.finally(() => this.#deliveries.delete(delivery));
  }
}
