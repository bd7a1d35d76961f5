import { type Command, Option } from 'commander';
import { VERSION } from '../shared/version.js';
import { completionCommand } from './commands/completion.js';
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
import { CommandWithExamples, PROGRAM } from './flags.js';

const TASKS = {
  'Find what is wrong:': [scanCommand, quotaCommand, explainCommand],
  'Cure it:': [fixCommand, sweepCommand, replayCommand],
  'Run unattended:': [watchCommand, pauseCommand, resumeCommand, testCommand, doctorCommand, rbacCommand],
  'Look back:': [historyCommand, restoreCommand],
  'Other commands:': [completionCommand],
};

/** Every command with its flags and its help. */
export function buildProgram(): Command {
  const program = new CommandWithExamples(PROGRAM)
    .description(
      'Finds what is stuck in a Kubernetes cluster, and releases the quota claims, status entries, totals and finalizers that outlive their owners.',
    )
    .version(VERSION, '-v, --version', 'print the version')
    .helpOption('-h, --help', 'show this help')
    .configureHelp({ subcommandTerm: (subcommand) => subcommand.name() })
    .showHelpAfterError('(add --help for usage)')
    .exitOverride()
    .examples([
      ['Find what is stuck in the current cluster, and why', 'reclaim scan'],
      ['Free a namespace that is stuck Terminating', 'reclaim fix namespace/shop --apply'],
      ['See what fills the quotas of a namespace', 'reclaim quota -n shop'],
      ['See what the rules would release', 'reclaim sweep'],
      ['Check a config against its clusters', 'reclaim doctor --config reclaim.yaml'],
    ])
    .addHelpText(
      'after',
      '\nNothing is released without --apply.\nExits 0 if all is well, 1 if not, and 2 for a wrong call or config.',
    );
  for (const [task, builders] of Object.entries(TASKS)) {
    program.commandsGroup(task);
    for (const build of builders) program.addCommand(withAllNamespaces(build()).copyInheritedSettings(program));
  }
  return program.helpCommand('help [command]', "Show a command's flags and examples");
}

/** As in kubectl, whatever takes -n also takes -A. */
function withAllNamespaces(command: Command): Command {
  if (!command.options.some(({ long }) => long === '--namespace')) return command;
  return command.addOption(new Option('-A, --all-namespaces', 'every namespace').conflicts('namespace'));
}
