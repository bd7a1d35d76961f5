import { addAbortListener } from 'node:events';
import { backoff, type Clock } from '../clock.js';
import { messageOf } from '../errors.js';
import type { Log } from '../log.js';
import { type Lease, LEASE_NAME } from './lease.js';

/** The times that Kubernetes' own controllers use. The leader gives up well before a standby may take over. */
export const ELECTION_TIMES = { durationMs: 15_000, renewWithinMs: 10_000, retryMs: 2000 };

export interface ElectionOptions {
  readonly clock: Clock;
  readonly log: Log;
  readonly times?: typeof ELECTION_TIMES;
  /** Is called after each try at the Lease, whatever came of it. */
  readonly onTurn?: () => void;
}

/**
 * Lets one process of several work at a time. A Lease is no fence, as a leader that was frozen may act once more. So
 * it only avoids double work and double messages, and every write stays conditional.
 */
export class Election {
  /** Undefined until the Lease has been read. */
  holder: string | undefined;
  #complaint: string | undefined;

  constructor(
    private readonly lease: Lease,
    private readonly options: ElectionOptions,
  ) {}

  /** Runs `work` for each term of leadership, until `stop` fires. The signal that `work` gets ends its term. */
  async run(work: (signal: AbortSignal) => Promise<void>, stop: AbortSignal): Promise<void> {
    while (!stop.aborted) {
      const triedAt = this.options.clock.now();
      if (await this.#claim()) await this.#lead(work, stop, triedAt);
      else await this.#pause(stop);
    }
  }

  async #lead(work: (signal: AbortSignal) => Promise<void>, stop: AbortSignal, claimedAt: number): Promise<void> {
    const [term, worked] = [new AbortController(), new AbortController()];
    const listening = addAbortListener(stop, () => term.abort(stop.reason));
    this.#say('INFO', `leading as ${this.lease.terms.identity}`, true);
    const renewing = this.#renew(claimedAt, worked.signal, (why) => {
      this.#say('WARNING', `no longer leading: ${why}`, false);
      term.abort(new Error('the Lease was lost'));
    });
    try {
      await work(term.signal);
    } finally {
      listening[Symbol.dispose]();
      worked.abort();
      await renewing;
      // Only a process that stops hands the Lease back. After a failed renewal, it tries for the Lease again.
      if (stop.aborted) await this.lease.release().catch((error: unknown) => this.#complain(error));
    }
  }

  /** Renews until the work has ended, which is after the signal to stop: writes in flight are still the leader's. */
  async #renew(claimedAt: number, worked: AbortSignal, onLost: (why: string) => void): Promise<void> {
    const { clock, times = ELECTION_TIMES } = this.options;
    let isLost = false as boolean;
    const lose = (why: string): void => {
      if (!isLost) onLost(why);
      isLost = true;
    };
    // A timer, as a renewal that hangs must not prolong the term.
    const deadlineAfter = (at: number): NodeJS.Timeout =>
      setTimeout(lose, at + times.renewWithinMs - clock.now(), 'the Lease could not be renewed in time');

    let deadline = deadlineAfter(claimedAt);
    for (;;) {
      await this.#pause(worked);
      if (worked.aborted || isLost) break;
      const triedAt = clock.now();
      if (await this.#claim()) {
        clearTimeout(deadline);
        deadline = deadlineAfter(triedAt);
      } else if (this.holder !== this.lease.terms.identity) lose(`${this.holder} has taken the Lease`);
    }
    clearTimeout(deadline);
  }

  /** Whether the Lease is ours as of now. */
  async #claim(): Promise<boolean> {
    const { identity } = this.lease.terms;
    try {
      const holder = await this.lease.claim();
      if (holder !== identity && holder !== this.holder) this.#say('INFO', `standing by while ${holder} leads`, false);
      [this.holder, this.#complaint] = [holder, undefined];
      return holder === identity;
    } catch (error) {
      this.#complain(error);
      return false;
    } finally {
      this.options.onTurn?.();
    }
  }

  #pause(signal: AbortSignal): Promise<void> {
    const { clock, times: { retryMs } = ELECTION_TIMES } = this.options;
    return clock.sleep(backoff(0, retryMs, retryMs), signal);
  }

  #complain(error: unknown): void {
    const message = `cannot use the Lease ${this.lease.terms.namespace}/${LEASE_NAME}: ${messageOf(error)}`;
    if (message !== this.#complaint) this.options.log('ERROR', message, { event: 'error' });
    this.#complaint = message;
  }

  #say(severity: 'INFO' | 'WARNING', message: string, leading: boolean): void {
    this.options.log(severity, message, { event: 'leader', leading });
  }
}
