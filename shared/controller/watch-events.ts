import { metTransientFault } from '../report/report.js';
import type { Scope } from '../reconcile/scope.js';
import { messageOf } from '../errors.js';
import type { HintedScope } from '../events/messages.js';
import { formatDuration } from '../format/duration.js';
import { LIMITS } from '../limits.js';
import { RECHECK_FOR_MS, reconcileEvent } from '../queue/event.js';
import type { Invocation } from '../queue/invocation.js';
import type { WatchSweeps } from './watch-sweeps.js';
import type { Troubles } from './watch-troubles.js';

const FIRST_RECHECK_MS = 2000;
const LONGEST_RECHECK_MS = 60_000;
/** How many events may be under way, and how many more may wait for a recheck. */
const MOST_EVENTS = LIMITS.eventsPerBatch;

interface Look {
  readonly again: boolean;
  readonly faulted: boolean;
}

/** Does for a watch without Pub/Sub what `reconcile` and the `recheck` subscription do for one with it. */
export class WatchEvents {
  readonly #looks = new Set<Promise<void>>();
  /** By event. Each ends at `until`, which a repeat of the event puts off. */
  readonly #rechecks = new Map<string, { until: number; done: Promise<void> }>();

  constructor(
    private readonly invocation: Invocation,
    private readonly within: Scope,
    private readonly troubles: Troubles,
    private readonly sweeps: WatchSweeps,
  ) {}

  /**
   * Starts on all of them, so that events which come close together share their runs and waits. It holds up the caller's
   * stream only in a flood.
   */
  async take(events: readonly HintedScope[]): Promise<void> {
    const looks = events.map((event) => {
      const look = this.#look('event', event).then(({ again }) => {
        this.#looks.delete(look);
        if (again) this.#schedule(event);
      });
      this.#looks.add(look);
      return look;
    });
    if (this.#looks.size > MOST_EVENTS) await Promise.all(looks);
  }

  /** After the signal has fired: the writes in flight are verified. */
  async finished(): Promise<void> {
    await Promise.all([...this.#looks, ...Array.from(this.#rechecks.values(), ({ done }) => done)]);
  }

  #schedule(event: HintedScope): void {
    const key = JSON.stringify(event);
    const until = this.invocation.runtime.clock.now() + RECHECK_FOR_MS;
    const scheduled = this.#rechecks.get(key);
    if (scheduled) scheduled.until = until;
    else if (this.#rechecks.size >= MOST_EVENTS) this.#leave(event, `${MOST_EVENTS} events wait for a recheck already`);
    else this.#rechecks.set(key, { until, done: this.#recheck(key, event) });
  }

  async #recheck(key: string, event: HintedScope): Promise<void> {
    const { runtime, signal } = this.invocation;
    for (let waitMs = FIRST_RECHECK_MS; ; waitMs = Math.min(2 * waitMs, LONGEST_RECHECK_MS)) {
      await runtime.clock.sleep(waitMs, signal);
      if (signal.aborted) break;
      const until = this.#rechecks.get(key)?.until;
      const { again, faulted } = await this.#look('recheck', event);
      // This look may have begun before the change that the repeat tells of.
      if (until !== this.#rechecks.get(key)?.until) continue;
      if (!again) break;
      if (runtime.clock.now() < (until ?? 0)) continue;
      this.#leave(event, `it is not settled after ${formatDuration(RECHECK_FOR_MS)}`);
      if (faulted) this.sweeps.afterGap(event.cluster);
      break;
    }
    this.#rechecks.delete(key);
  }

  async #look(trigger: 'event' | 'recheck', event: HintedScope): Promise<Look> {
    const { cluster } = event;
    try {
      const { report, again } = await reconcileEvent(this.invocation, trigger, [event], this.within);
      const faulted = metTransientFault(report);
      if (faulted) this.troubles.set(cluster, { cluster, message: 'an event met a transient fault' });
      else this.troubles.delete(cluster);
      return { again: again.length > 0, faulted };
    } catch (error) {
      this.invocation.log('ERROR', messageOf(error), { event: 'error', cluster });
      this.troubles.set(cluster, { cluster, message: messageOf(error) });
      return { again: true, faulted: true };
    }
  }

  #leave({ cluster, hints: [hint] }: HintedScope, why: string): void {
    const subject = [hint?.kind, [hint?.namespace, hint?.name].filter(Boolean).join('/')].join(' ');
    this.invocation.log('NOTICE', `the change to ${subject} is left to a sweep: ${why}`, { event: 'watch', cluster });
  }
}
