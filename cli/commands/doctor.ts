import type { Command } from 'commander';
import { plural } from '../../shared/wording.js';
import type { Diagnosis } from '../../shared/tools/diagnosis.js';
import { examine } from '../../shared/tools/doctor.js';
import { command, type Flags } from '../flags.js';
import { withProgress } from '../render/progress.js';
import { paint, print, printJson } from '../render/terminal.js';
import { inSession } from '../session.js';

const STYLES = { pass: 'green', warn: 'yellow', fail: 'red' } as const;

export function doctorCommand(): Command {
  return command(
    'doctor',
    'Check the config, reach, served kinds, permissions and topics, and say how to mend each failure',
    ['journal'],
  )
    .summary('Check the set-up, and say how to mend each failure')
    .option('--read-only', 'check only what a dry run needs')
    .option('--leader-elect', 'also check the Lease that watch --leader-elect needs')
    .option('--notify', "send a test message to each of the config's notification targets")
    .examples([
      ['Check the current context', 'reclaim doctor'],
      ['Check a config before enforcing it', 'reclaim doctor --config reclaim.yaml'],
    ])
    .action((flags: Flags & { readOnly?: boolean; leaderElect?: boolean; notify?: boolean }) =>
      inSession(flags, async ({ runtime, scope, signal }) => {
        const duties = { readOnly: flags.readOnly ?? false, leaderElect: flags.leaderElect, sendsTest: flags.notify };
        const checks = await withProgress(() => examine(runtime, scope, duties, signal));
        const failures = checks.filter(({ status }) => status === 'fail').length;
        if (flags.output === 'json') printJson({ version: 1, ok: failures === 0, checks });
        else print(checks.flatMap(render), [failures ? `${plural(failures, 'check')} failed.` : 'No check failed.']);
        return failures === 0;
      }),
    );
}

/** Checks in a row that have the same fix share it. */
function render(
  { status, cluster, rule, message, fix }: Diagnosis,
  index: number,
  all: readonly Diagnosis[],
): string[] {
  const place = [rule, cluster].filter(Boolean).join(' in ');
  return [
    `${paint(status, STYLES[status])}  ${paint(place ? `${place}: ${message}` : message)}`,
    ...(fix && fix !== all[index + 1]?.fix ? [`      ${paint(`fix: ${fix}`, 'cyan')}`] : []),
  ];
}
