import { basename } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { presetNames } from '../shared/config/presets.js';

/** What the user typed. kubectl runs its plugin through the link kubectl-reclaim. */
export const PROGRAM = basename(process.argv[1] ?? '') === 'kubectl-reclaim' ? 'kubectl reclaim' : 'reclaim';

export interface Flags {
  readonly config?: string;
  readonly preset?: string[];
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly allContexts?: boolean;
  readonly cluster?: string;
  readonly rule?: string[];
  readonly namespace?: string;
  readonly apply?: boolean;
  readonly force?: boolean;
  readonly all?: boolean;
  readonly journal?: string | undefined;
  readonly output: string;
}

/** An unset shell variable must not widen a scope to everything. */
function nonEmpty(value: string): string {
  if (!value.trim()) throw new InvalidArgumentError('It must not be empty.');
  return value;
}

export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, nonEmpty(value)];
}

/** Silently taking the last of two namespaces or clusters would do less, or other, than was asked. */
export function once(value: string, earlier: unknown): string {
  if (earlier !== undefined) throw new InvalidArgumentError('It may be given only once.');
  return nonEmpty(value);
}

const SHARED = {
  namespace: (): Option =>
    new Option('-n, --namespace <name>', 'only holders in this namespace (default: all)').argParser(once),
  apply: (): Option => new Option('--apply', 'write; without it, this is a dry run'),
  force: (): Option =>
    new Option('--force', 'approve every finding, and lift the brake and the hold on an unproven rule'),
  all: (): Option => new Option('--all', 'list live records too'),
  journal: (): Option =>
    new Option(
      '--journal <file>',
      "where releases are recorded (default: the config's, else under ~/.local/state)",
    ).argParser(once),
};

/** A command with the flags that choose clusters and rules, and those of the shared ones that it takes. */
export function command(
  name: string,
  summary: string,
  takes: (keyof typeof SHARED)[],
  formats = ['table', 'json'],
): CommandWithExamples {
  return withRuleFlags(clusterCommand(name, summary, takes, formats).optionsGroup(CHOICES)).optionsGroup('Options:');
}

export function withRuleFlags(built: CommandWithExamples): CommandWithExamples {
  return built
    .option('--preset <name>', `only this preset (repeatable): ${presetNames().join(', ')}`, repeatable)
    .option('--rule <name>', 'only this rule (repeatable)', repeatable);
}

const CHOICES = 'Clusters and rules:';

/** The same, for a command that runs none of the user's rules. */
export function clusterCommand(
  name: string,
  summary: string,
  takes: (keyof typeof SHARED)[],
  formats = ['table', 'json'],
): CommandWithExamples {
  const built = new CommandWithExamples(name).description(summary);
  for (const flag of takes) built.addOption(SHARED[flag]());
  return built
    .addOption(new Option('-o, --output <format>', 'how to print the result').choices(formats).default(formats[0]))
    .optionsGroup(CHOICES)
    .option('--config <file>', 'clusters and rules, as YAML or JSON', once)
    .option('--cluster <name>', 'only this control plane, such as prod, milo/orchard or "milo/*"', once)
    .option('--kubeconfig <file>', 'default: $KUBECONFIG, else ~/.kube/config', once)
    .option('--context <name>', 'default: the current context', once)
    .optionsGroup('Options:');
}

/** A command whose help ends with examples: pairs of what someone wants and what to type. */
export class CommandWithExamples extends Command {
  examples(pairs: readonly (readonly [string, string])[]): this {
    const shown = pairs.map(([what, line]) => `  # ${what}\n  ${line.replace(/(?<=^|[|(] ?)reclaim(?= )/g, PROGRAM)}`);
    return this.addHelpText('after', `\nExamples:\n${shown.join('\n\n')}`);
  }
}
