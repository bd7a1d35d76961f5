import type { Clock } from '../../../clock.js';
import { messageOf } from '../../../errors.js';
import { groupBy } from '../../../group-by.js';
import type { Log } from '../../../log.js';
import { hasVerdict, isErrorFree } from '../../coverage.js';
import type { ScanReport } from '../../problem.js';
import type { Report } from '../../report.js';
import type { RunSummary, Sink } from '../../sink.js';
import { TargetChannel } from './channel.js';
import { newsOf } from './compose.js';
import type { NotifyTarget } from './schema.js';
import type { SweepLine } from './sweep-line.js';
import { compare } from './told.js';
import { toldName, ToldStore } from './told-store.js';
import { findingsTopic, problemsTopic, type ScanExtent, type Topic } from './topics.js';

export interface NotifierOptions {
  readonly targets: readonly NotifyTarget[];
  /** Where each control plane keeps what was told. */
  readonly namespace: string;
  /** The names of the config's rules. */
  readonly rules: readonly string[];
  readonly clock: Clock;
  readonly log: Log;
  readonly sweepLine: SweepLine;
  /** No message is begun once this has fired. */
  readonly signal?: AbortSignal | undefined;
  readonly onAttempt?: ((target: string, accepted: boolean) => void) | undefined;
}

/**
 * Tells each target what is new and what is resolved. A message is noted as told only after it was accepted, so one
 * that fails is sent again after the next scan or sweep, and a crash between the two steps repeats it. It never throws.
 */
export class Notifier implements Sink {
  readonly #channels: readonly TargetChannel[];
  /** By ConfigMap. Only the newest state of a topic waits, so a slow target piles nothing up. */
  readonly #lanes = new Map<string, { next: Topic | undefined; done: Promise<void> }>();
  readonly #store: ToldStore;

  constructor(private readonly options: NotifierOptions) {
    this.#store = new ToldStore(options.namespace);
    this.#channels = options.targets.map((target) => new TargetChannel(target, options.clock));
  }

  async scanned(report: ScanReport, scan: ScanExtent): Promise<void> {
    if (hasVerdict(report)) await this.#tellAll([problemsTopic(report, scan, this.options)]);
  }

  /** Only sweeps are heard. A storm of events would be a storm of messages, and a sweep finds what they left. */
  async finished(report: Report, { trigger, work = [], whole = false }: RunSummary): Promise<void> {
    if (trigger !== 'sweep' && trigger !== 'shard') return;
    const findings = groupBy(report.findings, ({ cluster, rule }) => `${cluster} ${rule}`);
    const topics = work.flatMap(({ plane, rules }) =>
      rules.flatMap((rule) => {
        const isWhole = whole && isErrorFree(report, { cluster: plane.name, rule });
        const local = findings.get(`${plane.name} ${rule}`) ?? [];
        // A control plane that couldn't be read has no news, and no store to ask.
        if (!isWhole && local.length === 0) return [];
        return findingsTopic({ plane, rule, isWhole }, local, this.options.sweepLine);
      }),
    );
    await this.#tellAll(topics);
  }

  /** Waits for the messages that are under way. */
  async idle(): Promise<void> {
    await Promise.all(Array.from(this.#lanes.values(), ({ done }) => done));
  }

  async #tellAll(topics: readonly Topic[]): Promise<void> {
    await Promise.all(topics.flatMap((topic) => this.#channels.map((channel) => this.#queue(channel, topic))));
  }

  #queue(channel: TargetChannel, topic: Topic): Promise<void> {
    const key = toldName(topic, channel.target.name);
    const waiting = this.#lanes.get(key);
    if (waiting) {
      waiting.next = topic;
      return waiting.done;
    }
    const lane = { next: topic as Topic | undefined, done: Promise.resolve() };
    const drain = async (): Promise<void> => {
      for (let next; (next = lane.next);) {
        lane.next = undefined;
        await this.#tell(channel, next);
      }
      this.#lanes.delete(key);
    };
    this.#lanes.set(key, lane);
    return (lane.done = drain());
  }

  async #tell(channel: TargetChannel, topic: Topic): Promise<void> {
    const { log, signal, onAttempt } = this.options;
    const { name: target, minSeverity } = channel.target;
    const fields = { cluster: topic.plane.name, target };
    try {
      signal?.throwIfAborted();
      const told = await this.#store.read(topic, target);
      const difference = compare(told, topic, minSeverity);
      if (difference.next.messages > told.messages) {
        const news = newsOf(topic, difference, this.options.clock.now());
        await channel.send(news, signal);
        onAttempt?.(target, true);
        const counts = { new: news.new.count, resolved: news.resolved.count };
        log('INFO', `told ${target}: ${news.headline}`, { event: 'notification', ...fields, ok: true, ...counts });
      }
      await this.#store.save(topic, target, told, difference.next).catch((error: unknown) => {
        const message = `cannot store what ${target} was told, so a restart repeats it: ${messageOf(error)}`;
        log('WARNING', message, { event: 'warning', ...fields });
      });
    } catch (error) {
      if (signal?.aborted) return;
      onAttempt?.(target, false);
      log('ERROR', `cannot notify ${target}: ${messageOf(error)}`, { event: 'notification', ...fields, ok: false });
    }
  }
}
