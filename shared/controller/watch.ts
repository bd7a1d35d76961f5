import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { Api } from '../cluster/api.js';
import { formatKind } from '../cluster/names.js';
import { follow, type WatchEvent } from '../cluster/watch.js';
import { mayConcern } from '../reconcile/scope/hints.js';
import { makeReport, type Remark, type Report } from '../report/report.js';
import type { Scope } from '../reconcile/scope/scope.js';
import { planWork } from '../reconcile/scope/work.js';
import { messageOf } from '../errors.js';
import { mergeScopes } from '../events/route.js';
import { watchHint } from '../events/watch.js';
import type { Invocation } from '../queue/invocation.js';
import { logRemarks } from '../report/sinks/log.js';
import type { Heartbeats } from './heartbeats.js';
import { type WatchTarget, targetsIn } from './watch-targets.js';
import { WatchWork } from './watch-work.js';

export interface WatchReport extends Report {
  readonly streams: number;
  /** How many deletions and moves were sent on. */
  readonly published: number;
}

interface Stream {
  readonly server: string;
  readonly plane: string;
  readonly stop: AbortController;
  /** It has opened, or has failed to. */
  readonly tried: Promise<void>;
  readonly done: Promise<void>;
}

/** Watches the kinds that the rules depend on until the invocation's signal fires. It keeps nothing per object. */
export class Watcher {
  readonly #streams = new Map<string, Stream>();
  readonly #work: WatchWork;
  readonly #surveyErrors = new Map<string, readonly Remark[]>();

  constructor(
    private readonly invocation: Invocation,
    private readonly scope: Pick<Scope, 'cluster' | 'rules' | 'namespace'>,
  ) {
    this.#work = new WatchWork(invocation, scope);
  }

  /** The events, rechecks and sweeps that wait or are under way. */
  get queueDepth(): number {
    return this.#work.queue.depth;
  }

  async run(sweepEveryMs?: number, heartbeats?: Heartbeats): Promise<WatchReport> {
    const { runtime, signal, enforce } = this.invocation;
    setMaxListeners(0, signal);
    await Promise.all(
      runtime.fleet.serversFor(this.scope.cluster).map((server) => this.#loop(server, sweepEveryMs, heartbeats)),
    );

    const streams = [...this.#streams.values()];
    for (const { stop } of streams) stop.abort();
    await Promise.all(streams.map(({ done }) => done));
    await this.#work.queue.drained();
    const errors = [...[...this.#surveyErrors.values()].flat(), ...this.#work.troubles.values()];
    return { ...makeReport({ dryRun: !enforce, errors }), streams: streams.length, published: this.#work.published };
  }

  /** Each configured cluster has its own, so that a silent one delays no other. */
  async #loop(server: string, sweepEveryMs?: number, heartbeats?: Heartbeats): Promise<void> {
    const { runtime, signal } = this.invocation;
    let sweeping: Promise<void> | undefined;
    for (let first = true; !signal.aborted; first = false) {
      const busyMs = await this.#survey(server, first);
      // The streams come first, or a deletion between the first sweep and their opening would be seen by neither.
      if (sweepEveryMs !== undefined)
        sweeping ??= Promise.all(this.#streamsOf(server).map(({ tried }) => tried)).then(() =>
          this.#work.sweepEvery(sweepEveryMs, server, heartbeats),
        );
      // Finding computed kinds means reading every holder, which must stay a small part of what a large fleet serves.
      await runtime.clock.sleep(Math.max(runtime.config.watch.rediscover, 10 * busyMs), signal);
    }
    await sweeping;
  }

  #streamsOf(server: string): Stream[] {
    return [...this.#streams.values()].filter((stream) => stream.server === server);
  }

  /**
   * Opens streams for kinds and projects that have appeared, and closes those of projects that have gone. Returns how
   * long the control planes that answered took, so that one which hangs doesn't put off the next survey of the rest.
   */
  async #survey(server: string, first: boolean): Promise<number> {
    const { runtime, signal, log } = this.invocation;
    const { maxStreams } = runtime.config.watch;
    const started = runtime.clock.now();
    const planned = await planWork(runtime, { ...this.scope, server }, signal);
    const [work, errors] = [planned.work, [...planned.errors]];
    const planes = new Set(work.map(({ plane }) => plane.name));
    if (errors.length === 0)
      for (const { plane, stop } of this.#streamsOf(server)) if (!planes.has(plane)) stop.abort();

    let refused = 0;
    let busyMs = 0;
    await pLimit(16).map(work, async ({ plane, rules }) => {
      const found = await targetsIn(new Api(plane, { writable: false, signal }), rules);
      errors.push(...found.errors);
      logRemarks(log, { warnings: found.warnings });
      for (const target of found.targets) {
        if (this.#streams.has(target.key) || signal.aborted) continue;
        if (this.#streams.size >= maxStreams) refused++;
        else this.#open(server, target, !first);
      }
      if (!errors.some(({ cluster, retryable }) => retryable && cluster === plane.name))
        busyMs = runtime.clock.now() - started;
    });
    if (signal.aborted) return busyMs;
    if (refused)
      errors.push({
        message: `${refused} more streams are needed than watch.maxStreams (${maxStreams}); their kinds are left to the sweep`,
      });
    if (first && this.#streamsOf(server).length + errors.length === 0)
      log('NOTICE', 'nothing to watch yet: no record or policy names an owner kind that is served', {
        event: 'watch',
        cluster: server,
      });
    this.#surveyErrors.set(server, errors);
    logRemarks(log, { errors });
    return busyMs;
  }

  #open(server: string, target: WatchTarget, late: boolean): void {
    const stop = new AbortController();
    let onTried = (): void => undefined;
    const tried = new Promise<void>((resolve) => (onTried = resolve));
    const done = this.#follow(target, late, stop.signal, onTried).finally(() => {
      this.#streams.delete(target.key);
      onTried();
    });
    this.#streams.set(target.key, { server, plane: target.plane.name, stop, tried, done });
  }

  async #follow(target: WatchTarget, late: boolean, signal: AbortSignal, onTried: () => void): Promise<void> {
    const { runtime, log } = this.invocation;
    const { key, plane, resource } = target;
    const fields = { event: 'watch', cluster: plane.name, kind: formatKind(resource) };
    const api = new Api(plane, { writable: false, signal });
    let opened = false;

    for await (const news of follow(api, resource, { idleMs: runtime.config.watch.idleTimeout, signal })) {
      if (news.is === 'changes') await this.#send(target, news.changes);
      else if (news.is === 'gap') this.#work.sweepAfterGap(plane.name);
      else if (news.is === 'down') {
        const message = `cannot watch ${fields.kind}: ${messageOf(news.error)}`;
        if (!this.#work.troubles.has(key)) log('WARNING', message, fields);
        this.#work.troubles.set(key, { cluster: plane.name, message });
      } else {
        if (this.#work.troubles.delete(key) || !opened) log('INFO', `watching ${fields.kind}`, fields);
        // A kind that was found late may have had deletions already.
        if (late && !opened) this.#work.sweepAfterGap(plane.name);
        opened = true;
      }
      onTried();
    }
    if (!this.invocation.signal.aborted) this.#work.troubles.delete(key);
  }

  async #send(target: WatchTarget, changes: readonly WatchEvent[]): Promise<void> {
    const { plane, resource, rules } = target;
    const hints = changes
      .map(({ type, object }) => watchHint(type, resource, object.metadata))
      .filter((hint) => rules.some((rule) => mayConcern(rule, hint)));
    await this.#work.send(mergeScopes([{ cluster: plane.name, hints }]));
  }
}
