import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Clock } from '../../clock.js';
import { VERSION } from '../../version.js';
import { hasVerdict, isErrorFree, notCoveredIn } from '../coverage.js';
import { OUTCOMES } from '../outcome.js';
import { PROBLEM_TYPES, type ScanReport } from '../problem.js';
import { countOf, type Report } from '../report.js';
import { SEVERITIES } from '../severity.js';
import type { RunSummary, ScanSummary, Sink } from '../sink.js';

const TASKS = ['scan', 'sweep'] as const;
type ScheduledTask = (typeof TASKS)[number];

export interface MetricsOptions {
  readonly clock: Clock;
  /** The configured clusters. A server's projects get their series as they are met. */
  readonly clusters: readonly string[];
  readonly rules: readonly string[];
  readonly targets: readonly string[];
  readonly intervalsMs: Readonly<Record<ScheduledTask, number | undefined>>;
  readonly queueDepth: () => number;
}

/** The library's gauges that are named like counters, which promtool objects to. */
const MISNAMED = ['handles', 'requests', 'resources'].map((what) => `nodejs_active_${what}_total`);

/**
 * Prometheus metrics. Each label's values come from the config or a closed list, and never from an object. Counters
 * start at zero, as `increase()` misses the first step of a series that appears with a value.
 */
export class Metrics implements Sink {
  readonly #registry = new Registry();
  /** When each control plane last took part in a scan or a run. */
  readonly #heardOf = new Map<string, number>();

  readonly #leader = this.#gauge('leader', 'Whether this process does the work (1) or stands by (0).');
  readonly #queueDepth = this.#gauge('queue_depth', 'Events, rechecks and sweeps that wait or are under way.');
  readonly #problems = this.#gauge('problems', 'Problems in the latest scan.', 'cluster', 'type', 'severity');
  readonly #ignored = this.#gauge('ignored_problems', 'Ignored problems in the latest scan.', 'cluster');
  readonly #uncovered = this.#gauge(
    'uncovered_kinds',
    'Kinds that the latest scan was not allowed to list.',
    'cluster',
  );
  readonly #lastSuccess = this.#gauge(
    'last_success_timestamp_seconds',
    'When a scan or sweep last ended with no error, or 0 if none has.',
    'cluster',
    'task',
  );
  readonly #findings = this.#counter('findings_total', 'Findings other than live.', 'cluster', 'rule', 'outcome');
  readonly #tasks = this.#counter('tasks_total', 'Scans and sweeps that have ended.', 'cluster', 'task', 'result');
  readonly #notifications = this.#counter('notifications_total', 'Attempts to notify.', 'target', 'result');
  readonly #duration = this.#histogram('task_duration_seconds', 'How long scans and sweeps took.', 'task');
  readonly #latency = this.#histogram('event_to_release_seconds', 'From hearing of a deletion to its release.');

  constructor(private readonly options: MetricsOptions) {
    collectDefaultMetrics({ register: this.#registry });
    for (const name of MISNAMED) this.#registry.removeSingleMetric(name);
    this.#gauge('build_info', 'The version of kube-reclaim, as a label.', 'version').set({ version: VERSION }, 1);
    const interval = this.#gauge('task_interval_seconds', 'How often scans and sweeps are due.', 'task');
    for (const task of this.#scheduled()) {
      interval.set({ task }, (options.intervalsMs[task] ?? 0) / 1000);
      this.#duration.zero({ task });
    }
    for (const target of options.targets)
      for (const result of ['sent', 'failed']) this.#notifications.inc({ target, result }, 0);
    for (const cluster of options.clusters) this.#meet(cluster);
  }

  /** Only the leader reports the clusters' state, so that a sum over all replicas counts nothing twice. */
  setLeading(isLeading: boolean): void {
    this.#leader.set(Number(isLeading));
    for (const gauge of [this.#problems, this.#ignored, this.#uncovered, this.#lastSuccess]) gauge.reset();
    for (const cluster of isLeading ? this.options.clusters : [])
      for (const task of this.#scheduled()) this.#lastSuccess.set({ cluster, task }, 0);
  }

  notified(target: string, accepted: boolean): void {
    this.#notifications.inc({ target, result: accepted ? 'sent' : 'failed' });
  }

  scanned(report: ScanReport, { plane: { name: cluster }, seconds }: ScanSummary): void {
    this.#meet(cluster);
    this.#ended(cluster, 'scan', report.ok && hasVerdict(report));
    this.#duration.observe({ task: 'scan' }, seconds);
    // A scan that saw nothing must not make an alert about a problem look resolved.
    if (!hasVerdict(report)) return;
    for (const type of PROBLEM_TYPES)
      for (const severity of SEVERITIES) this.#problems.set({ cluster, type, severity }, 0);
    for (const { type, severity } of report.problems) this.#problems.inc({ cluster, type, severity });
    this.#ignored.set({ cluster }, report.ignored.length);
    this.#uncovered.set({ cluster }, notCoveredIn(report).length);
  }

  finished(report: Report, { trigger, work = [], seconds = 0, heardAt = [] }: RunSummary): void {
    for (const { plane } of work) this.#meet(plane.name);
    for (const { cluster, rule, outcome } of report.findings)
      if (outcome !== 'live') this.#findings.inc({ cluster, rule, outcome });
    // Events that were merged share a run, and its releases are put down to those that waited longest.
    const oldest = heardAt.toSorted((a, b) => a - b).slice(0, countOf(report, 'released', 'corrected'));
    for (const at of oldest) this.#latency.observe(Math.max(0, this.options.clock.now() - at) / 1000);

    if (trigger !== 'sweep') return;
    for (const { plane } of work) this.#ended(plane.name, 'sweep', isErrorFree(report, { cluster: plane.name }));
    this.#duration.observe({ task: 'sweep' }, seconds);
  }

  async text(): Promise<string> {
    this.#queueDepth.set(this.options.queueDepth());
    await this.#forgetDeletedProjects();
    return this.#registry.metrics();
  }

  #ended(cluster: string, task: ScheduledTask, ok: boolean): void {
    this.#tasks.inc({ cluster, task, result: ok ? 'success' : 'failure' });
    if (ok) this.#lastSuccess.set({ cluster, task }, this.options.clock.now() / 1000);
    else this.#lastSuccess.inc({ cluster, task }, 0);
  }

  #meet(cluster: string): void {
    const isKnown = this.#heardOf.has(cluster);
    this.#heardOf.set(cluster, this.options.clock.now());
    if (isKnown) return;
    for (const task of this.#scheduled())
      for (const result of ['success', 'failure']) this.#tasks.inc({ cluster, task, result }, 0);
    for (const rule of this.options.rules)
      for (const outcome of OUTCOMES) if (outcome !== 'live') this.#findings.inc({ cluster, rule, outcome }, 0);
  }

  /** A project that has missed three turns is gone. Its series would pile up, and its last success would alert for ever. */
  async #forgetDeletedProjects(): Promise<void> {
    const { clock, clusters, intervalsMs } = this.options;
    const longestMs = Math.max(...this.#scheduled().map((task) => intervalsMs[task] ?? 0), 5 * 60_000);
    for (const [cluster, at] of this.#heardOf)
      if (!clusters.includes(cluster) && clock.now() - at > 3 * longestMs) this.#heardOf.delete(cluster);
    for (const metric of [
      this.#problems,
      this.#ignored,
      this.#uncovered,
      this.#lastSuccess,
      this.#tasks,
      this.#findings,
    ])
      for (const { labels } of (await metric.get()).values)
        if (!this.#heardOf.has(String(labels.cluster))) metric.remove(labels);
  }

  #scheduled(): ScheduledTask[] {
    return TASKS.filter((task) => this.options.intervalsMs[task] !== undefined);
  }

  #gauge(name: string, help: string, ...labelNames: string[]): Gauge {
    return new Gauge({ name: `kube_reclaim_${name}`, help, labelNames, registers: [this.#registry] });
  }

  #counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `kube_reclaim_${name}`, help, labelNames, registers: [this.#registry] });
  }

  #histogram(name: string, help: string, ...labelNames: string[]): Histogram {
    const buckets = [0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 900];
    return new Histogram({ name: `kube_reclaim_${name}`, help, labelNames, buckets, registers: [this.#registry] });
  }
}
