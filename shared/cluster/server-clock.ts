import type { Clock } from '../clock.js';

/** A `Date` header is cut to whole seconds, as an object's timestamps are. */
export const RESOLUTION_MS = 1000;

/** An API server's time, from the `Date` of its replies. It errs only towards earlier, so nothing seems older than it is. */
export class ServerClock {
  #offset = Number.NaN;

  constructor(private readonly local: Clock) {}

  /** NaN until a reply has told the time. */
  now(): number {
    return this.local.now() + this.#offset;
  }

  /** `receivedAt` is when the reply began to arrive, on the local clock. */
  set(date: string | undefined, receivedAt: number): void {
    const offset = this.local.timeOf(date ?? '') - receivedAt;
    if (Number.isNaN(offset)) return;
    // A reading that is lower by less than the resolution was only cut shorter. One that is lower by more is a clock that was set.
    const isCutShorter = offset < this.#offset && this.#offset - offset < RESOLUTION_MS;
    if (!isCutShorter) this.#offset = offset;
  }
}
