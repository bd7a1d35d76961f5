import { setTimeout as sleep } from 'node:timers/promises';
import pTimeout from 'p-timeout';
import { formatDuration } from './format/duration.js';

export interface Clock {
  /** For intervals only. Ages are measured on the API server's clock: see `Api.now`. */
  now(): number;
  /** Reads the time that a server gives in its `Date` header. */
  timeOf(date: string): number;
  /** Returns early, and without an error, when the signal fires. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  timeOf: (date) => Date.parse(date),
  sleep: (ms, signal) => sleep(ms, undefined, { signal }).catch(() => undefined),
};

/** Exponential backoff with jitter, so that callers who failed together don't come back together. */
export function backoff(attempt: number, firstMs: number, mostMs: number): number {
  return Math.min(mostMs, firstMs * 2 ** attempt) * (0.5 + Math.random() / 2);
}

/** Gives up waiting for work that has no deadline of its own. The work itself goes on. */
export function within<T>(ms: number, work: Promise<T>): Promise<T> {
  return pTimeout(work, { milliseconds: ms, message: `no answer within ${formatDuration(ms)}` });
}

/** Gives up waiting for work that others share, once the signal fires. The work itself goes on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  // Nobody may be left to hear how it ends.
  work.catch(() => undefined);
  return signal ? pTimeout(work, { milliseconds: Infinity, signal }) : work;
}

/** Takes a turn now and at this interval, until the signal fires. A long turn puts off the next. */
export async function every(
  intervalMs: number,
  clock: Clock,
  signal: AbortSignal,
  turn: () => Promise<void>,
): Promise<void> {
  while (!signal.aborted) {
    const startedAt = clock.now();
    await turn();
    // The clock may have been set back meanwhile.
    await clock.sleep(Math.min(intervalMs, Math.max(0, startedAt + intervalMs - clock.now())), signal);
  }
}
