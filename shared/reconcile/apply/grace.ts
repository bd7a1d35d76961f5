import { setMaxListeners } from 'node:events';

/** What a stopped run may still finish. Together they stay well within the 30 s that a Pod is given after SIGTERM. */
const GRACE_MS = { writes: 10_000, followUps: 18_000, sinks: 22_000 };

const known = new WeakMap<AbortSignal, Partial<Record<keyof typeof GRACE_MS, AbortSignal>>>();

/** Fires some time after `stop` has, with the same reason. */
export function graceFor(work: keyof typeof GRACE_MS, stop: AbortSignal): AbortSignal {
  const signals = known.get(stop) ?? {};
  known.set(stop, signals);
  if (signals[work]) return signals[work];
  const end = new AbortController();
  setMaxListeners(0, end.signal);
  const begin = (): void => void setTimeout(() => end.abort(stop.reason), GRACE_MS[work]).unref();
  if (stop.aborted) begin();
  else stop.addEventListener('abort', begin, { once: true });
  return (signals[work] = end.signal);
}
