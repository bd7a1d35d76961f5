import type { Clock } from '../clock.js';
import type { OwnMessage } from '../events/messages.js';
import { LIMITS } from '../limits.js';
import type { Queue } from './queue.js';

const FIRST_WAIT_MS = 2000;
const LONGEST_WAIT_MS = 60_000;
const MOST_FAILURES = 6;
/** How many messages may be under way, and how many more may wait for a recheck, with how many hints in all. */
const MOST_MESSAGES = LIMITS.eventsPerBatch;
const MOST_HINTS = 100_000;

/** Here a sweep is a message too: of a control plane after a gap, or of a configured cluster on its schedule. */
export type LocalMessage = OwnMessage | { readonly type: 'sweep'; readonly cluster?: string; readonly server?: string };

export interface Consumer {
  /** Says whether the message is dealt with. If it isn't, or if this throws, it comes again after a backoff. */
  deliver(message: LocalMessage): Promise<boolean>;
  /** Takes a message on which `deliver` threw too often, or a recheck for which there is no room. */
  giveUp(message: LocalMessage): void;
}

interface Entry {
  readonly message: LocalMessage;
  failures: number;
}

/** Does within one process what Pub/Sub's subscriptions do between several. What it holds is lost with the process. */
export class MemoryQueue implements Queue {
  readonly #deliveries = new Set<Promise<void>>();
  /** What was added for later, by what it is about. A repeat takes the place of the one before it. */
  readonly #waiting = new Map<string, Entry>();
  #hintsWaiting = 0;

  constructor(
    private readonly consumer: Consumer,
    private readonly clock: Clock,
    private readonly signal: AbortSignal,
  ) {}

  get depth(): number {
    return this.#deliveries.size;
  }

  /** It holds up the caller only in a flood, so that events which come close together share their runs and waits. */
  async add(message: OwnMessage): Promise<void> {
    if (message.type === 'recheck') this.later(message);
    else if (this.#deliveries.size - this.#waiting.size < MOST_MESSAGES) void this.now(message);
    else await this.now(message);
  }

  /** Resolves once the message is dealt with or given up. */
  now(message: LocalMessage): Promise<void> {
    const entry = { message, failures: 0 };
    return this.#track(this.#deliver(() => entry, 0));
  }

  later(message: LocalMessage): void {
    const key = JSON.stringify('scopes' in message ? message.scopes : message);
    const entry = { message, failures: 0 };
    if (this.#waiting.has(key)) return void this.#waiting.set(key, entry);
    const hints = 'scopes' in message ? message.scopes.flatMap(({ hints }) => hints).length : 0;
    const isFull = this.#waiting.size >= MOST_MESSAGES || this.#hintsWaiting + hints > MOST_HINTS;
    if (hints && isFull) {
      this.consumer.giveUp(message);
      return;
    }
    this.#waiting.set(key, entry);
    this.#hintsWaiting += hints;
    const leave = (): void => {
      this.#waiting.delete(key);
      this.#hintsWaiting -= hints;
    };
    void this.#track(this.#deliver(() => this.#waiting.get(key) ?? entry, FIRST_WAIT_MS, leave));
  }

  /** After the signal has fired: the writes in flight are verified. */
  async drained(): Promise<void> {
    while (this.#deliveries.size) await Promise.all(this.#deliveries);
  }

  /** Once the signal has fired, a recheck is dropped, and any other message has one last try. */
  async #deliver(latest: () => Entry, waitMs: number, leave?: () => void): Promise<void> {
    for (let isLast = false; !isLast && latest().failures < MOST_FAILURES;) {
      if (waitMs) await this.clock.sleep(waitMs, this.signal);
      const entry = latest();
      isLast = this.signal.aborted;
      if (isLast && entry.message.type === 'recheck') return leave?.();
      const isDone = await this.consumer.deliver(entry.message).catch(() => undefined);
      // If a repeat came meanwhile, this delivery may have begun before the change that the repeat tells of.
      if (isDone && latest() === entry) return leave?.();
      if (isDone === undefined) entry.failures++;
      waitMs = waitMs && !isDone ? Math.min(2 * waitMs, LONGEST_WAIT_MS) : FIRST_WAIT_MS;
    }
    const { message } = latest();
    leave?.();
    this.consumer.giveUp(message);
  }

  #track(delivery: Promise<void>): Promise<void> {
    this.#deliveries.add(delivery);
    return delivery.finally(() => this.#deliveries.delete(delivery));
  }
}
