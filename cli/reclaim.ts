#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { ConfigError, messageOf } from '../shared/errors.js';
import { keepHeapSmall } from '../shared/heap.js';
import { VERSION } from '../shared/version.js';
import { doctorCommand } from './commands/doctor.js';
import { explainCommand } from './commands/explain.js';
import { fixCommand } from './commands/fix.js';
import { historyCommand } from './commands/history.js';
import { pauseCommand, resumeCommand } from './commands/pause.js';
import { quotaCommand } from './commands/quota.js';
import { rbacCommand } from './commands/rbac.js';
import { replayCommand } from './commands/replay.js';
import { restoreCommand } from './commands/restore.js';
import { scanCommand } from './commands/scan.js';
import { sweepCommand } from './commands/sweep.js';
import { testCommand } from './commands/test.js';
import { watchCommand } from './commands/watch.js';
import { examples } from './flags.js';
import { complain } from './render/terminal.js';

keepHeapSmall();

const program = new Command('reclaim')
  .description('Releases the quota claims, status entries, totals and finalizers that outlive their owners.')
  .version(VERSION, '-v, --version', 'print the version')
  .helpOption('-h, --help', 'show this help')
  .helpCommand('help [command]', "Show a command's flags and examples")
  .configureHelp({ subcommandTerm: (subcommand) => subcommand.name() })
  .showHelpAfterError('(add --help for usage)')
  .exitOverride()
  .addHelpText(
    'after',
    examples([
      ['Find what is stuck in the current cluster, and why', 'reclaim scan'],
      ['Free a namespace that is stuck Terminating', 'reclaim fix namespace/shop --apply'],
      ['See what fills the quotas of a namespace', 'reclaim quota -n shop'],
      ['See what would be released in the current cluster', 'reclaim sweep'],
      ['Release it', 'reclaim sweep --apply'],
      ['Check a config against its clusters', 'reclaim doctor --config reclaim.yaml'],
    ]),
  )
  .addHelpText(
    'after',
    '\nNothing is released without --apply.\nExits 0 if all is well, 1 if not, and 2 for a wrong call or config.',
  );

for (const build of [
  scanCommand,
  quotaCommand,
  fixCommand,
  sweepCommand,
  explainCommand,
  historyCommand,
  restoreCommand,
  replayCommand,
  watchCommand,
  pauseCommand,
  resumeCommand,
  testCommand,
  doctorCommand,
  rbacCommand,
]) {
  program.addCommand(build().copyInheritedSettings(program));
}

// `reclaim sweep --apply | head` must not die between a write and its second look.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    for (const line of messageOf(error).split('\n')) complain('error', line);
    process.exitCode = error instanceof ConfigError ? 2 : 1;
  }
}

// A credential plugin or a Pub/Sub call that hangs would keep the process alive after its work is done.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
process.exit();
