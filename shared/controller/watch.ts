import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { Api } from '../cluster/api.js';
import { formatKind } from '../cluster/names.js';
import { type Change, follow } from '../cluster/watch.js';
import { mayConcern } from '../reconcile/hints.js';
import { makeReport, type Remark, type Report } from '../report/report.js';
import type { Scope } from '../reconcile/scope.js';
import { planWork } from '../reconcile/work.js';
import { messageOf } from '../errors.js';
import { mergeScopes } from '../events/route.js';
import { watchHint } from '../events/watch.js';
import { eventsIn, forward } from '../queue/forward.js';
import type { Invocation } from '../queue/invocation.js';
import { WatchEvents } from './watch-events.js';
import { WatchSweeps } from './watch-sweeps.js';
import { type Target, targetsIn } from './watch-targets.js';
import { Troubles } from './watch-troubles.js';

export interface WatchReport extends Report {
  readonly streams: number;
  /** How many deletions and moves were sent on. */
  readonly published: number;
}

interface Stream {
  readonly plane: string;
  readonly stop: AbortController;
  /** It has opened, or has failed to. */
  readonly tried: Promise<void>;
  readonly done: Promise<void>;
}

/** Watches the kinds that the rules depend on until the invocation's signal fires. It keeps nothing per object. */
export class Watcher {
  readonly #streams = new Map<string, Stream>();
  readonly #troubles: Troubles;
  readonly #sweeps: WatchSweeps;
  readonly #events: WatchEvents;
  #surveyErrors: readonly Remark[] = [];
  #published = 0;

  constructor(
    private readonly invocation: Invocation,
    private readonly scope: Pick<Scope, 'cluster' | 'rules' | 'namespace'>,
  ) {
    this.#troubles = new Troubles(invocation);
    this.#sweeps = new WatchSweeps(invocation, scope, this.#troubles);
    this.#events = new WatchEvents(invocation, scope, this.#troubles, this.#sweeps);
  }

  async run(sweepEveryMs?: number): Promise<WatchReport> {
    const { runtime, signal, enforce } = this.invocation;
    const { clock, config } = runtime;
    setMaxListeners(0, signal);
    let sweeping: Promise<void> | undefined;
    for (let first = true; !signal.aborted; first = false) {
      const busyMs = await this.#survey(first);
      if (sweepEveryMs !== undefined) sweeping ??= this.#sweepEvery(sweepEveryMs);
      // Finding computed kinds means reading every holder, which must stay a small part of what a large fleet serves.
      await clock.sleep(Math.max(config.watch.rediscover, 10 * busyMs), signal);
    }

    const streams = [...this.#streams.values()];
    for (const { stop } of streams) stop.abort();
    await Promise.all(streams.map(({ done }) => done));
    await this.#events.finished();
    await Promise.all([sweeping, this.#sweeps.finished()]);
    const errors = [...this.#surveyErrors, ...this.#troubles.values()];
    return { ...makeReport({ dryRun: !enforce, errors }), streams: streams.length, published: this.#published };
  }

  /** The streams come first, or a deletion between the first sweep and their opening would be seen by neither. */
  async #sweepEvery(intervalMs: number): Promise<void> {
    await Promise.all(Array.from(this.#streams.values(), ({ tried }) => tried));
    await this.#sweeps.every(intervalMs);
  }

  /**
   * Opens streams for kinds and projects that have appeared, and closes those of projects that have gone. Returns how
   * long the control planes that answered took, so that one which hangs doesn't put off the next survey of the rest.
   */
  async #survey(first: boolean): Promise<number> {
    const { runtime, signal, log } = this.invocation;
    const { maxStreams } = runtime.config.watch;
    const started = runtime.clock.now();
    const planned = await planWork(runtime, this.scope, signal);
    const [work, errors] = [planned.work, [...planned.errors]];
    const planes = new Set(work.map(({ plane }) => plane.name));
    if (errors.length === 0) for (const { plane, stop } of this.#streams.values()) if (!planes.has(plane)) stop.abort();

    let refused = 0;
    let busyMs = 0;
    await pLimit(16).map(work, async ({ plane, rules }) => {
      const found = await targetsIn(new Api(plane, { writable: false, signal }), rules);
      errors.push(...found.errors);
      for (const { message, ...place } of found.warnings) log('WARNING', message, { event: 'warning', ...place });
      for (const target of found.targets) {
        if (this.#streams.has(target.key) || signal.aborted) continue;
        if (this.#streams.size >= maxStreams) refused++;
        else this.#open(target, !first);
      }
      if (!errors.some(({ cluster, retryable }) => retryable && cluster === plane.name))
        busyMs = runtime.clock.now() - started;
    });
    if (signal.aborted) return busyMs;
    if (refused)
      errors.push({
        message: `${refused} more streams are needed than watch.maxStreams (${maxStreams}); their kinds are left to the sweep`,
      });
    if (first && this.#streams.size + errors.length === 0)
      log('NOTICE', 'nothing to watch yet: no record or policy names an owner kind that is served', { event: 'watch' });
    this.#surveyErrors = errors;
    for (const { message, cluster, rule } of errors) log('ERROR', message, { event: 'error', cluster, rule });
    return busyMs;
  }

  #open(target: Target, late: boolean): void {
    const stop = new AbortController();
    let onTried = (): void => undefined;
    const tried = new Promise<void>((resolve) => (onTried = resolve));
    const done = this.#follow(target, late, stop.signal, onTried).finally(() => {
      this.#streams.delete(target.key);
      onTried();
    });
    this.#streams.set(target.key, { plane: target.plane.name, stop, tried, done });
  }

  async #follow(target: Target, late: boolean, signal: AbortSignal, onTried: () => void): Promise<void> {
    const { runtime, log } = this.invocation;
    const { key, plane, resource } = target;
    const fields = { event: 'watch', cluster: plane.name, kind: formatKind(resource) };
    const api = new Api(plane, { writable: false, signal });
    let opened = false;

    for await (const progress of follow(api, resource, runtime.config.watch.idleTimeout, signal)) {
      if (progress.is === 'changes') await this.#send(target, progress.changes);
      else if (progress.is === 'gap') this.#sweeps.afterGap(plane.name);
      else if (progress.is === 'down') {
        const message = `cannot watch ${fields.kind}: ${messageOf(progress.error)}`;
        if (!this.#troubles.has(key)) log('WARNING', message, fields);
        this.#troubles.set(key, { cluster: plane.name, message });
      } else {
        if (this.#troubles.delete(key) || !opened) log('INFO', `watching ${fields.kind}`, fields);
        // A kind that was found late may have had deletions already.
        if (late && !opened) this.#sweeps.afterGap(plane.name);
        opened = true;
      }
      onTried();
    }
    if (!this.invocation.signal.aborted) this.#troubles.delete(key);
  }

  async #send(target: Target, changes: readonly Change[]): Promise<void> {
    const { plane, resource, rules } = target;
    const hints = changes
      .map(({ type, metadata }) => watchHint(type, resource, metadata))
      .filter((hint) => rules.some((rule) => mayConcern(rule, hint)));
    if (hints.length === 0) return;
    const events = eventsIn(mergeScopes([{ cluster: plane.name, hints }]));
    if (this.invocation.runtime.config.pubsub) {
      const sent = await this.#troubles.persist(plane.name, () => forward(this.invocation, events));
      if (!sent) {
        this.#sweeps.afterGap(plane.name);
        return;
      }
    } else await this.#events.take(events);
    this.#published += events.length;
  }
}
