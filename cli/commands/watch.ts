import { type Command, InvalidArgumentError } from 'commander';
import { localActor } from '../../shared/actor.js';
import { ConfigError } from '../../shared/errors.js';
import { parseFlagDuration } from '../../shared/format/duration.js';
import type { Log } from '../../shared/log.js';
import { Watcher } from '../../shared/controller/watch.js';
import { printable } from '../../shared/wording.js';
import { command, examples, type Flags } from '../flags.js';
import { printJson } from '../render/terminal.js';
import { inSession } from '../session.js';

const [SECOND_MS, WEEK_MS] = [1000, 7 * 24 * 3_600_000];

export function watchCommand(): Command {
  return command(
    'watch',
    'Watch for deletions and moves until stopped: publish them if pubsub is set, else reconcile them',
    ['namespace', 'apply', 'journal'],
  )
    .summary('Follow deletions and moves until stopped')
    .option('--sweep-every <duration>', 'also sweep at the start and at this interval, such as 15m', interval)
    .addHelpText(
      'after',
      examples([
        ['Release records as their owners go', 'reclaim watch --apply'],
        ['Do the whole job in one process', 'reclaim watch --config reclaim.yaml --apply --sweep-every 15m'],
        ['Feed the deployed functions', 'reclaim watch --config reclaim.yaml'],
      ]),
    )
    .action((flags: Flags & { sweepEvery?: number }) =>
      inSession(flags, async ({ runtime, scope, signal }) => {
        const { pubsub } = runtime.config;
        if (pubsub && scope.namespace)
          throw new ConfigError('--namespace cannot narrow what is published; set namespaces on the rules');
        // What is published is reconciled by the functions, under their own mode.
        const enforce = pubsub ? true : (flags.apply ?? false);
        const log = logTo(flags.output);
        const say = (message: string): void => log('INFO', message, { event: 'watch' });
        if (pubsub) say(`publishing to the topic ${pubsub.events}; the functions' mode decides what is written`);
        else if (!enforce) say('dry run: nothing is written without --apply');
        const watcher = new Watcher({ runtime, signal, enforce, log, actor: localActor() }, scope);
        return (await watcher.run(flags.sweepEvery)).ok;
      }),
    );
}

function interval(value: string, earlier: number | undefined): number {
  if (earlier !== undefined) throw new InvalidArgumentError('It may be given only once.');
  const ms = parseFlagDuration(value) ?? 0;
  if (ms < SECOND_MS || ms > WEEK_MS) throw new InvalidArgumentError('Expected a duration from 1s to 7d, such as 15m.');
  return ms;
}

/** Findings are the results, and go to standard output. The rest is log. */
function logTo(output: string): Log {
  return (severity, message, fields) => {
    const time = new Date().toISOString();
    // A sweep's line shows that the process is alive. An event's would only repeat its findings.
    if (fields.event === 'run' && fields.ok && fields.trigger !== 'sweep') return;
    // Among many control planes, a line is of little use without its own.
    const text = printable(typeof fields.cluster === 'string' ? `[${fields.cluster}] ${message}` : message);
    if (fields.event === 'finding' && output === 'json') printJson({ time, ...fields }, 0);
    else if (fields.event === 'finding') process.stdout.write(`${time} ${text}\n`);
    else process.stderr.write(`${time} ${severity.toLowerCase()}: ${text}\n`);
  };
}
