import type { Clock } from '../clock.js';

/**
 * Tells a loop that is wedged from one whose cluster is down. Requests time out, so a loop keeps turning however its
 * cluster fares, and one that misses its own promise is stuck in this process. Only that is worth a restart.
 */
export class Heartbeats {
  readonly #due = new Map<string, number>();

  constructor(private readonly clock: Clock) {}

  /** The loop promises to beat again, or to end, within this time. */
  beat(loop: string, withinMs: number): void {
    this.#due.set(loop, this.clock.now() + withinMs);
  }

  end(loop: string): void {
    this.#due.delete(loop);
  }

  wedged(): string[] {
    return [...this.#due].flatMap(([loop, due]) => (this.clock.now() > due ? loop : []));
  }
}
