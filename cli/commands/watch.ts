import { type Command, InvalidArgumentError, Option } from 'commander';
import { localActor } from '../../shared/actor.js';
import type { Config } from '../../shared/config/schema.js';
import { Controller } from '../../shared/controller/controller.js';
import { type ListenAddress, parseListenAddress } from '../../shared/controller/probes.js';
import { ConfigError, messageOf } from '../../shared/errors.js';
import { parseFlagDuration } from '../../shared/format/duration.js';
import { urlOf } from '../../shared/report/sinks/notifications/url.js';
import { command, type Flags, once } from '../flags.js';
import { sweepLineFor } from '../notify.js';
import { jsonLog, textLog } from '../render/log.js';
import { inSession } from '../session.js';
import { configFrom } from '../settings.js';

interface WatchFlags extends Flags {
  readonly sweepEvery?: number;
  readonly scanEvery?: number;
  readonly listen?: ListenAddress;
  readonly leaderElect?: boolean;
  readonly logFormat: string;
}

const [SECOND_MS, WEEK_MS] = [1000, 7 * 24 * 3_600_000];

export function watchCommand(): Command {
  return command(
    'watch',
    'Run until stopped: follow deletions and moves, sweep and scan on a schedule, and send notifications',
    ['namespace', 'apply', 'journal'],
  )
    .summary('Run unattended: follow deletions, sweep, scan and notify')
    .option('--sweep-every <duration>', 'also sweep at the start and at this interval, such as 15m', interval)
    .option('--scan-every <duration>', 'also scan at the start and at this interval', interval)
    .option('--listen <host:port>', 'serve /healthz, /readyz and /metrics there; :8080 is every address', address)
    .option('--leader-elect', 'work only while holding a Lease, so that another copy can stand by')
    .addOption(
      new Option('--log-format <format>', 'json puts every line on standard output, as an object')
        .choices(['text', 'json'])
        .default('text'),
    )
    .examples([
      ['Release records as their owners go', 'reclaim watch --apply'],
      ['Scan every hour, and export metrics', 'reclaim watch --scan-every 1h --listen 127.0.0.1:8080'],
      [
        'Do the whole job in one process',
        'reclaim watch --config reclaim.yaml --apply --sweep-every 15m --scan-every 15m --leader-elect',
      ],
    ])
    .action(watch);
}

function watch(flags: WatchFlags): Promise<void> {
  const { sweepEvery: sweepEveryMs, scanEvery: scanEveryMs, listen, leaderElect } = flags;
  const deployment = process.env.RECLAIM_DEPLOYMENT;
  const config = deployment ? forReadersElsewhere(configFrom(flags)) : configFrom(flags);
  return inSession(
    flags,
    async ({ runtime, scope, signal }) => {
      const { pubsub, notify, rules } = config;
      if (pubsub && scope.namespace)
        throw new ConfigError('--namespace cannot narrow what is published; set namespaces on the rules');
      // What is published is reconciled by the functions, under their own mode.
      const enforce = pubsub ? true : (flags.apply ?? false);
      const log = flags.logFormat === 'json' ? jsonLog : textLog(flags.output);
      const sweepLine = sweepLineFor(flags, runtime, deployment);
      const controller = new Controller(
        { runtime, signal, enforce, log, actor: localActor() },
        { scope, sweepEveryMs, scanEveryMs, listen, leaderElect, sweepLine },
      );

      const say = (message: string): void => log('INFO', message, { event: 'watch' });
      if (rules.length === 0) say('the config names no rules, so this only scans');
      else if (pubsub) say(`publishing to the topic ${pubsub.events}; the functions' mode decides what is written`);
      else if (!enforce) say('dry run: nothing is released without --apply');
      const warn = (message: string): void => log('WARNING', message, { event: 'warning' });
      if (notify.length && !pubsub && sweepEveryMs === undefined && scanEveryMs === undefined)
        warn('nobody will be notified: messages follow scans and sweeps, so add --scan-every or --sweep-every');
      // The first message may be weeks away.
      for (const target of notify)
        await urlOf(target).catch((error: unknown) => warn(`cannot notify ${target.name}: ${messageOf(error)}`));
      return controller.run();
    },
    config,
  );
}

/** A Pod's config file isn't on the machine of whoever reads a command in a message. */
function forReadersElsewhere(config: Config): Config {
  return { ...config, clusters: config.clusters.map((cluster) => ({ ...cluster, source: undefined })) };
}

function interval(value: string, earlier: number | undefined): number {
  const ms = parseFlagDuration(once(value, earlier?.toString())) ?? 0;
  if (ms < SECOND_MS || ms > WEEK_MS) throw new InvalidArgumentError('Expected a duration from 1s to 7d, such as 15m.');
  return ms;
}

function address(value: string, earlier: ListenAddress | undefined): ListenAddress {
  const parsed = parseListenAddress(once(value, earlier?.port.toString()));
  if (!parsed)
    throw new InvalidArgumentError('Expected HOST:PORT, such as 127.0.0.1:8080, or :8080 for every address.');
  return parsed;
}
