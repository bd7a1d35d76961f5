import { Argument, type Command } from 'commander';
import { CommandWithExamples } from '../flags.js';
import { print } from '../render/terminal.js';

/** Each asks cli/complete.ts, drops its last line, which is for kubectl, and falls back to the names of files. */
const SCRIPTS = {
  bash: `_reclaim() {
  COMPREPLY=($(kubectl_complete-reclaim "\${COMP_WORDS[@]:1:COMP_CWORD}" | sed '$d' | cut -f 1))
}
complete -o default -F _reclaim reclaim`,
  zsh: `_reclaim() {
  compadd -- $(kubectl_complete-reclaim "\${(@)words[2,CURRENT]}" | sed '$d' | cut -f 1) || _files
}
compdef _reclaim reclaim`,
  fish: `function __reclaim
  set -l word (commandline -ct)
  kubectl_complete-reclaim (commandline -opc)[2..] "$word" | sed '$d'
end
complete -c reclaim -a '(__reclaim)'`,
};

export function completionCommand(): Command {
  return new CommandWithExamples('completion')
    .description('Print the script that completes commands in a shell')
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .examples([
      ['In ~/.bashrc; likewise in ~/.zshrc, after compinit', 'source <(reclaim completion bash)'],
      ["In fish's config.fish", 'reclaim completion fish | source'],
    ])
    .action((shell: keyof typeof SCRIPTS) => print([SCRIPTS[shell]]));
}
