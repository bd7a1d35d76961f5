import { commandFor, type CommandTarget } from '../../../cluster/commands.js';
import { ConfigError } from '../../../errors.js';
import { shellLine } from '../../../format/shell.js';

/**
 * The command by which a person sweeps one rule where the sender of a message runs. With ids, it releases those findings
 * and no others, whatever held them. Without, it is a dry run.
 */
export type SweepLine = (plane: CommandTarget, rule: string, approved?: readonly string[]) => string;

/** For a process on the reader's own machine. `flags` are those of its own that the sweep must share. */
export function localSweep(flags: readonly string[] = []): SweepLine {
  return (plane, rule, approved) => commandFor(plane, ['reclaim', ...sweepWords(rule, approved), ...flags]);
}

/** For a process in a Pod, which alone has the config and the journal. `deployment` is `NAMESPACE/NAME`. */
export function sweepInDeployment(deployment: string, home: CommandTarget, flags: readonly string[]): SweepLine {
  const [, namespace, name] = /^([^/]+)\/([^/]+)$/.exec(deployment) ?? [];
  if (!name) throw new ConfigError('RECLAIM_DEPLOYMENT must be NAMESPACE/NAME');
  const exec = commandFor(home, ['kubectl', 'exec', `deploy/${name}`], { namespace });
  // The image has no shell and no `env` for the script's first line.
  const program = process.argv.slice(0, 2);
  return (plane, rule, approved) =>
    `${exec} -- ${shellLine([...program, ...sweepWords(rule, approved), '--cluster', plane.name, ...flags])}`;
}

/** For the functions. `admin` is that function's full name. */
export function sweepByAdmin(admin: string): SweepLine {
  const [, project = '', region = '', name] =
    /^projects\/([^/]+)\/locations\/([^/]+)\/functions\/([^/]+)$/.exec(admin) ?? [];
  if (!name) throw new ConfigError('RECLAIM_ADMIN_FUNCTION must be projects/PROJECT/locations/REGION/functions/NAME');
  const call = ['gcloud', 'functions', 'call', name, '--project', project, '--region', region, '--format', 'value(.)'];
  return (plane, rule, only) => {
    const request = { cluster: plane.name, rule, ...(only && { only, force: true, apply: true }) };
    return shellLine([...call, '--data', JSON.stringify(request)]);
  };
}

function sweepWords(rule: string, approved: readonly string[] | undefined): string[] {
  return ['sweep', '--rule', rule, ...(approved ? ['--only', approved.join(), '--force', '--apply'] : [])];
}
