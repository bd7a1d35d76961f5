import { backoff } from '../clock.js';
import type { Remark } from '../report/report.js';
import { messageOf } from '../errors.js';
import type { Invocation } from '../queue/invocation.js';

const TRIES = 6;

/** What is wrong with a watch at present. What has been mended since doesn't count against its report. */
export class Troubles extends Map<string, Remark> {
  constructor(private readonly invocation: Invocation) {
    super();
  }

  /** Tries the work a few times, and says whether it got done. */
  async persist(cluster: string, work: () => Promise<unknown>): Promise<boolean> {
    const { runtime, signal, log } = this.invocation;
    for (let tries = 1; ; tries++) {
      try {
        await work();
        this.delete(cluster);
        return true;
      } catch (error) {
        log('ERROR', messageOf(error), { event: 'error', cluster });
        this.set(cluster, { cluster, message: messageOf(error) });
        if (tries === TRIES || signal.aborted) return false;
        await runtime.clock.sleep(backoff(tries, 500, 30_000), signal);
      }
    }
  }
}
