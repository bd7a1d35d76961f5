import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';

/** Lists one kind, and calls `heard` as its objects arrive. It throws only when a signal has fired. */
export type Lister<Kind> = (kind: Kind, signal: AbortSignal, heard: () => void) => Promise<void>;

/** Each list in flight holds a page, so this bounds the memory. */
const MOST_LANES = 24;

/** The share of a time-out for which all lists may be silent in their first turn. */
const PATIENCE = 1 / 15;

/**
 * Lists the kinds a few at a time, so that however many of them hang, they cost about one time-out together. When
 * nothing is heard for a moment, the lists that have had no answer give way to the others; a server that is merely busy
 * keeps answering some. Those then run last, until none of them has had an answer for a whole time-out.
 * Returns the kinds that were given up.
 */
export async function inLanes<Kind>(
  kinds: readonly Kind[],
  list: Lister<Kind>,
  { concurrency, timeoutMs }: { readonly concurrency: number; readonly timeoutMs: number },
): Promise<Kind[]> {
  const lanes = pLimit(Math.min(MOST_LANES, concurrency));
  const unlessEnded = async (kind: Kind, signal: AbortSignal, heard: () => void): Promise<Kind[]> => {
    try {
      signal.throwIfAborted();
      await list(kind, signal, heard);
      return [];
    } catch (error) {
      if (!signal.aborted) throw error;
      return [kind];
    }
  };

  const unanswered = new Set<AbortController>();
  const silence = setTimeout(() => unanswered.forEach((list) => list.abort()), timeoutMs * PATIENCE);
  const firstTurn = (kind: Kind): Promise<Kind[]> => {
    const giveWay = new AbortController();
    const heard = (): void => {
      unanswered.delete(giveWay);
      silence.refresh();
    };
    unanswered.add(giveWay);
    silence.refresh();
    return unlessEnded(kind, giveWay.signal, heard).finally(() => unanswered.delete(giveWay));
  };
  const silent = await lanes.map(kinds, firstTurn).finally(() => clearTimeout(silence));

  const giveUp = new AbortController();
  setMaxListeners(0, giveUp.signal);
  const timer = setTimeout(() => giveUp.abort(), timeoutMs);
  const hung = lanes.map(silent.flat(), (kind) => unlessEnded(kind, giveUp.signal, () => timer.refresh()));
  return (await hung.finally(() => clearTimeout(timer))).flat();
}
