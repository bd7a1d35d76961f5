import { metTransientFault } from '../report/report.js';
import type { Scope } from '../reconcile/scope/scope.js';
import type { Invocation } from '../queue/invocation.js';
import { sweepFleet } from '../queue/sweep.js';
import type { Troubles } from './watch-troubles.js';

/** The streams of one control plane tend to lose their history together, and one sweep makes up for all. */
const GATHER_GAPS_MS = 1000;

/** The sweeps that make up for what a watch doesn't hear. */
export class WatchSweeps {
  readonly #gaps = new Set<string>();
  /** When each of the sweeps that are under way at their interval began. */
  readonly turns = new Map<string, number>();
  readonly #running = new Set<Promise<unknown>>();

  constructor(
    private readonly invocation: Invocation,
    private readonly scope: Scope,
    private readonly troubles: Troubles,
  ) {}

  /** Sweeps a control plane in which changes may have been missed. */
  afterGap(cluster: string): void {
    if (this.#gaps.has(cluster)) return;
    this.#gaps.add(cluster);
    const { runtime, signal, log } = this.invocation;
    const sweep = runtime.clock.sleep(GATHER_GAPS_MS, signal).then(() => {
      this.#gaps.delete(cluster);
      log('NOTICE', `changes in ${cluster} may have been missed, so it is swept`, { event: 'watch', cluster });
      return this.troubles.persist(cluster, async () => {
        const { status, report } = await sweepFleet(this.invocation, { ...this.scope, cluster });
        if (status !== 200 || metTransientFault(report)) throw new Error('the sweep did not go through');
      });
    });
    this.#running.add(sweep);
    void sweep.finally(() => this.#running.delete(sweep));
  }

  /** Sweeps one configured cluster now and at this interval, until the signal fires. A long sweep puts off the next. */
  async every(intervalMs: number, server: string): Promise<void> {
    const { runtime, signal } = this.invocation;
    while (!signal.aborted) {
      const started = runtime.clock.now();
      this.turns.set(server, started);
      // As under Scheduler, one control plane's fault waits for the next turn.
      await this.troubles.persist(server, async () => {
        const { status } = await sweepFleet(this.invocation, { ...this.scope, server });
        if (status !== 200 && !signal.aborted) throw new Error('the sweep did not go through');
      });
      this.turns.delete(server);
      const elapsedMs = Math.max(0, runtime.clock.now() - started);
      await runtime.clock.sleep(Math.max(0, intervalMs - elapsedMs), signal);
    }
  }

  async finished(): Promise<void> {
    await Promise.all(this.#running);
  }
}
