import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { hostname } from 'node:os';
import { Api } from '../cluster/api.js';
import { Fleet } from '../cluster/fleet.js';
import { ConfigError } from '../errors.js';
import { formatDuration } from '../format/duration.js';
import { matchesGlob } from '../format/glob.js';
import type { Invocation } from '../queue/invocation.js';
import { notifierFor } from '../queue/notifier.js';
import type { Scope } from '../reconcile/scope/scope.js';
import type { Sink } from '../report/sink.js';
import type { Metrics } from '../report/sinks/metrics.js';
import type { SweepLine } from '../report/sinks/notifications/sweep-line.js';
import { termsOf } from '../scan/scan.js';
import { Election, ELECTION_TIMES } from './election.js';
import { FirstSweeps } from './first-sweeps.js';
import { Heartbeats } from './heartbeats.js';
import { Lease } from './lease.js';
import { type ListenAddress, serveProbes } from './probes.js';
import { ScanSchedule } from './scans.js';
import { Watcher } from './watch.js';

export interface ControllerOptions {
  readonly scope: Pick<Scope, 'cluster' | 'rules' | 'namespace'>;
  readonly sweepEveryMs?: number | undefined;
  readonly scanEveryMs?: number | undefined;
  readonly listen?: ListenAddress | undefined;
  readonly leaderElect?: boolean | undefined;
  readonly sweepLine: SweepLine;
}

/** Kubernetes kills a Pod 30 s after SIGTERM. */
const STOP_WITHIN_MS = 22_000;
const LEASE_TIMEOUT_MS = 3000;
const LONGEST_ELECTION_TURN_MS = 5 * 60_000;

/** The whole system in one process: it watches, sweeps, scans and notifies, for as long as it leads. */
export class Controller {
  readonly #heartbeats: Heartbeats;
  readonly #election: Election | undefined;
  #metrics: Metrics | undefined;
  #watcher: Watcher | undefined;
  #ok = true;

  constructor(
    private readonly invocation: Invocation,
    private readonly options: ControllerOptions,
  ) {
    const [{ runtime }, { scope }] = [invocation, options];
    if (runtime.rules.length === 0 && options.scanEveryMs === undefined)
      throw new ConfigError('the config names no rules; add some, or --scan-every to only scan');
    // A wrong call must fail now, and not in a loop or only once this copy leads.
    runtime.fleet.serversFor(scope.cluster);
    termsOf(runtime.config, scope);
    this.#heartbeats = new Heartbeats(runtime.clock);
    this.#election = options.leaderElect ? this.#electionInFirstCluster() : undefined;
  }

  /** Runs until the invocation's signal fires, and a little longer to finish writes. Says whether all was well by then. */
  async run(): Promise<boolean> {
    const { runtime, signal, log } = this.invocation;
    const close = this.options.listen && (await this.#listen(this.options.listen));
    const working = this.#election?.run((term) => this.#work(term), signal) ?? this.#work(signal);

    const ended = new AbortController();
    const overdue = async (): Promise<void> => {
      if (!signal.aborted) await once(signal, 'abort');
      await runtime.clock.sleep(STOP_WITHIN_MS, ended.signal);
      if (ended.signal.aborted) return;
      this.#ok = false;
      const message = `work is still in flight after ${formatDuration(STOP_WITHIN_MS)}; the journal has every attempt`;
      log('WARNING', message, { event: 'warning' });
    };
    try {
      await Promise.race([working, overdue()]);
    } finally {
      ended.abort();
      close?.();
    }
    return this.#ok;
  }

  /** With Pub/Sub, the functions do the sweeping. */
  get #sweepsHere(): boolean {
    const { rules, pubsub } = this.invocation.runtime.config;
    return this.options.sweepEveryMs !== undefined && rules.length > 0 && !pubsub;
  }

  /** One term of leadership. */
  async #work(signal: AbortSignal): Promise<void> {
    const { runtime, log, enforce } = this.invocation;
    const { scope, sweepEveryMs, scanEveryMs, sweepLine } = this.options;
    const metrics = this.#metrics;
    const onAttempt = (target: string, accepted: boolean): void => metrics?.notified(target, accepted);
    const notifier = notifierFor(runtime, { log, sweepLine, signal, onAttempt });
    // No loop waits for a target.
    const notify: Sink = {
      scanned: (report, scan) => void notifier.scanned(report, scan),
      finished: (report, run) => void notifier.finished(report, run),
    };
    const firstSweeps = this.#sweepsHere && enforce ? new FirstSweeps({ runtime, signal }) : undefined;
    const sinks = [metrics, notify, firstSweeps].filter((sink) => sink !== undefined);
    const invocation = { ...this.invocation, signal, sinks };

    metrics?.setLeading(true);
    this.#watcher = runtime.rules.length ? new Watcher(invocation, scope) : undefined;
    const [report] = await Promise.all([
      this.#watcher?.run(sweepEveryMs, this.#heartbeats),
      scanEveryMs &&
        new ScanSchedule(invocation, scope, this.#heartbeats).run(scanEveryMs, (server) => firstSweeps?.ended(server)),
    ]);
    await notifier.idle();
    this.#ok = report?.ok ?? true;
    this.#watcher = undefined;
    metrics?.setLeading(false);
  }

  #electionInFirstCluster(): Election | undefined {
    const { runtime, log } = this.invocation;
    const { config, clock } = runtime;
    // A connection of its own, so that a renewal never queues behind a sweep's requests.
    const fleet = new Fleet(config.clusters.slice(0, 1), { concurrency: 2, timeoutMs: LEASE_TIMEOUT_MS, clock });
    const plane = fleet.rootOf(config.clusters[0]?.name ?? '');
    if (!plane) throw new ConfigError('--leader-elect needs a cluster for its Lease');
    const lease = new Lease(new Api(plane, { writable: true }), clock, {
      namespace: config.state.namespace,
      identity: `${hostname()}_${randomBytes(4).toString('hex')}`,
      durationMs: ELECTION_TIMES.durationMs,
    });
    const onTurn = (): void => this.#heartbeats.beat('the election', LONGEST_ELECTION_TURN_MS);
    return new Election(lease, { clock, log, onTurn });
  }

  /** Returns the way to close the port. */
  async #listen(address: ListenAddress): Promise<() => void> {
    const { runtime, log } = this.invocation;
    const { config, clock, fleet } = runtime;
    const { scope, scanEveryMs, sweepEveryMs } = this.options;
    const rules = scope.rules ?? config.rules.map(({ name }) => name);
    const { Metrics } = await import('../report/sinks/metrics.js');
    const metrics = (this.#metrics = new Metrics({
      clock,
      clusters: fleet.serversFor(scope.cluster).filter((name) => matchesGlob(scope.cluster ?? '*', name)),
      rules,
      targets: config.notify.map(({ name }) => name),
      intervalsMs: { scan: scanEveryMs, sweep: this.#sweepsHere ? sweepEveryMs : undefined },
      queueDepth: () => this.#watcher?.queueDepth ?? 0,
    }));
    const server = await serveProbes(address, {
      whyUnhealthy: () => this.#whyUnhealthy(),
      whyUnready: () => this.#whyUnready(),
      metrics: () => metrics.text(),
    });
    const { port } = server.address() as AddressInfo;
    log('INFO', `serving /healthz, /readyz and /metrics on port ${port}`, { event: 'listen', port });
    return () => server.close().closeAllConnections();
  }

  #whyUnhealthy(): string | undefined {
    const wedged = this.#heartbeats.wedged();
    return wedged.length ? `wedged: ${wedged.join(', ')}` : undefined;
  }

  /** A standby is ready, or a rolling update would wait for ever. One that can't use the Lease would never work. */
  #whyUnready(): string | undefined {
    if (this.invocation.signal.aborted) return 'stopping';
    return this.#election && this.#election.holder === undefined ? 'the Lease has not been read yet' : undefined;
  }
}
