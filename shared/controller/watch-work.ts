import { every } from '../clock.js';
import { messageOf } from '../errors.js';
import type { HintedScope } from '../events/messages.js';
import { consume } from '../queue/consume.js';
import { forward } from '../queue/forward.js';
import { type Consumer, type LocalMessage, MemoryQueue } from '../queue/in-memory.js';
import type { Invocation, Reply } from '../queue/invocation.js';
import { pubsubQueue } from '../queue/queue.js';
import { comesAgain } from '../queue/requeue.js';
import { sweepFleet } from '../queue/sweep.js';
import type { Scope } from '../reconcile/scope/scope.js';
import type { Remark } from '../report/report.js';
import type { Heartbeats } from './heartbeats.js';

/** A sweep has no deadline, and a large one against a struggling server is slow without being wedged. */
const LONGEST_SWEEP_MS = 2 * 3_600_000;

/** What a watch does with its events, and the sweeps that make up for what it doesn't hear. All go through one queue. */
export class WatchWork implements Consumer {
  readonly queue: MemoryQueue;
  /** What is wrong at present. What has been mended since doesn't count against the watch's report. */
  readonly troubles = new Map<string, Remark>();
  /** How many deletions and moves were sent on. */
  published = 0;
  readonly #queued: Invocation;

  constructor(
    private readonly invocation: Invocation,
    private readonly scope: Scope,
  ) {
    this.queue = new MemoryQueue(this, invocation.runtime.clock, invocation.signal);
    this.#queued = { ...invocation, queue: this.queue, within: { rules: scope.rules, namespace: scope.namespace } };
  }

  async send(scopes: readonly HintedScope[]): Promise<void> {
    await forward(this.#queued, scopes);
  }

  /** It waits a moment, as the streams of one control plane tend to lose their history together. */
  sweepAfterGap(cluster: string): void {
    this.queue.later({ type: 'sweep', cluster });
  }

  sweepEvery(intervalMs: number, server: string, heartbeats?: Heartbeats): Promise<void> {
    const { runtime, signal } = this.invocation;
    const loop = `the sweep of ${server}`;
    return every(intervalMs, runtime.clock, signal, async () => {
      heartbeats?.beat(loop, LONGEST_SWEEP_MS);
      await this.queue.now({ type: 'sweep', server });
      heartbeats?.end(loop);
    });
  }

  async deliver(message: LocalMessage): Promise<boolean> {
    const cluster = clusterOf(message);
    try {
      const { status = 200, requeue } = (await this.#handle(message)) ?? {};
      if (message.type === 'event') this.published++;
      if (requeue !== 'fault') this.troubles.delete(cluster);
      else {
        this.troubles.set(cluster, { cluster, message: 'an event met a transient fault' });
        // Its time is up.
        if (message.type === 'recheck' && status === 200) this.giveUp(message);
      }
      return status === 200;
    } catch (error) {
      const trouble = { cluster, message: messageOf(error) };
      // While Pub/Sub is out of reach, every event fails alike.
      if (this.troubles.get(cluster)?.message !== trouble.message)
        this.invocation.log('ERROR', trouble.message, { event: 'error', cluster });
      this.troubles.set(cluster, trouble);
      throw error;
    }
  }

  giveUp(message: LocalMessage): void {
    if (message.type !== 'sweep') this.sweepAfterGap(clusterOf(message));
  }

  /** Only what is reconciled here has a reply. */
  async #handle(message: LocalMessage): Promise<Reply | undefined> {
    const pubsub = pubsubQueue(this.invocation.runtime);
    if (message.type === 'sweep') await this.#sweep(message);
    else if (pubsub) await pubsub.add(message);
    else return consume(this.#queued, message);
    return undefined;
  }

  async #sweep({ cluster, server }: Pick<Scope, 'cluster' | 'server'>): Promise<void> {
    const { log, signal } = this.invocation;
    if (cluster)
      log('NOTICE', `changes in ${cluster} may have been missed, so it is swept`, { event: 'watch', cluster });
    const reply = await sweepFleet(this.invocation, { ...this.scope, ...(cluster ? { cluster } : { server }) });
    // On the schedule, as under Scheduler, one control plane's fault waits for the next turn.
    const hasFailed = cluster
      ? reply.status !== 200 || comesAgain('sweep', reply)
      : reply.status !== 200 && !signal.aborted;
    if (hasFailed) throw new Error('the sweep did not go through');
  }
}

function clusterOf(message: LocalMessage): string {
  if ('scopes' in message) return message.scopes[0]?.cluster ?? '';
  return message.cluster ?? ('server' in message ? message.server : undefined) ?? '';
}
