import { addAbortListener } from 'node:events';
import type { Invocation } from '../queue/invocation.js';
import type { Report } from '../report/report.js';
import type { RunSummary, Sink } from '../report/sink.js';

const LONGEST_WAIT_MS = 60_000;

/** Lets a cluster's first scan wait for its first sweep, or people would be told of records that are being released. */
export class FirstSweeps implements Sink {
  /** By configured cluster. Each fires when its sweep has ended. */
  readonly #ends = new Map<string, AbortController>();

  constructor(private readonly invocation: Pick<Invocation, 'runtime' | 'signal'>) {}

  finished(_report: Report, { trigger, work = [] }: RunSummary): void {
    for (const { plane } of trigger === 'sweep' ? work : [])
      this.#ends.get(this.invocation.runtime.fleet.rootOf(plane.name)?.name ?? '')?.abort();
  }

  async ended(server: string): Promise<void> {
    const { runtime, signal } = this.invocation;
    const end = new AbortController();
    this.#ends.set(server, end);
    const listening = addAbortListener(signal, () => end.abort());
    await runtime.clock.sleep(LONGEST_WAIT_MS, end.signal);
    listening[Symbol.dispose]();
  }
}
