#!/usr/bin/env node
// kubectl runs this as kubectl_complete-reclaim, with the words typed so far. It is a program of its own so that
// pressing Tab after `sweep --apply` can never run that.
import type { Command } from 'commander';
import { contextNames } from '../shared/cluster/kubeconfig.js';
import { presetNames } from '../shared/config/presets.js';
import { buildProgram } from './program.js';
import { print } from './render/terminal.js';

const before = process.argv.slice(2);
const word = before.pop() ?? '';

const VALUES: Partial<Record<string, () => string[]>> = {
  '--preset': presetNames,
  '--context': () => contextNames({ path: before.find((_word, index) => before[index - 1] === '--kubeconfig') }),
};

/** Each may have a description, after a tab. */
function candidates(program: Command): readonly string[] {
  const help = program.createHelp();
  const command = program.commands.find((it) => it.name() === before[0]) ?? program;
  const open = command.options.find(
    ({ required, flags }) => required && flags.split(/[ ,]+/).includes(before.at(-1) ?? ''),
  );
  if (open) return open.argChoices ?? VALUES[open.long ?? '']?.() ?? [];
  if (word.startsWith('-'))
    return help.visibleOptions(command).map(({ long, description }) => `${long}\t${description}`);
  if (command !== program) return command.registeredArguments[0]?.argChoices ?? [];
  return help.visibleCommands(program).map((it) => `${it.name()}\t${help.subcommandDescription(it)}`);
}

try {
  // A shell splits these at spaces and expands them, and a context may have any name.
  const found = candidates(buildProgram()).filter((line) => line.startsWith(word) && /^[\w@:./-]+(?:\t|$)/.test(line));
  // The last line tells kubectl whether to leave out the names of files (4) or to offer them (0).
  print([...found, found.length ? ':4' : ':0']);
} catch {
  // An unreadable kubeconfig has no contexts to offer.
  print([':1']);
}
