import { type Command, Option } from 'commander';
import { WHOLE_PLANE } from '../../shared/cluster/pauses.js';
import { type PauseState, setPause } from '../../shared/tools/pause.js';
import { printable } from '../../shared/wording.js';
import { clusterCommand, type Flags, once, repeatable } from '../flags.js';
import { printRemarks } from '../render/report.js';
import { print, printJson } from '../render/terminal.js';
import { inSession } from '../session.js';

const namespaceOption = (): Option =>
  new Option('-n, --namespace <name>', 'only this namespace (default: the whole control plane)').argParser(once);

/** A pause is for all rules. In an emergency it must not fail over a flag that was left from the last sweep. */
const presetOption = (): Option => new Option('--preset <name>').argParser(repeatable).hideHelp();

export function pauseCommand(): Command {
  return clusterCommand('pause', 'Stop all releases within 10 s, wherever kube-reclaim runs. It needs no --apply', [])
    .summary('Stop all releases, in a namespace or everywhere')
    .addOption(namespaceOption())
    .addOption(presetOption())
    .requiredOption('--reason <text>', 'why; findings repeat it', once)
    .examples([
      ['Stop everything in the current cluster', 'reclaim pause --reason "looking into a spike"'],
      ['Spare one namespace while its backup is applied', 'reclaim pause -n shop --reason "restoring a backup"'],
    ])
    .action((flags: Flags & { reason: string }) => apply(flags, flags.reason));
}

export function resumeCommand(): Command {
  return clusterCommand('resume', 'Lift a pause', [])
    .addOption(namespaceOption())
    .addOption(presetOption())
    .examples([['Lift the pause of one namespace', 'reclaim resume -n shop']])
    .action((flags: Flags) => apply(flags, undefined));
}

function apply(flags: Flags, reason: string | undefined): Promise<void> {
  return inSession(flags, async ({ runtime, scope, signal }) => {
    const report = await setPause(runtime, scope, reason, signal);
    if (flags.output === 'json') printJson(report);
    else {
      print(report.namespaces.map(describe));
      printRemarks(report);
    }
    return report.ok;
  });
}

function describe({ cluster, namespace, paused, unchanged }: PauseState): string {
  const isWhole = namespace === WHOLE_PLANE;
  const what = printable(isWhole ? `all of ${cluster}` : `namespace ${namespace} in ${cluster}`);
  if (paused) return `Paused ${what}. Writes stop within 10 s.`;
  if (unchanged) return `There was no pause on ${what}.`;
  return `Lifted the pause on ${what}.${isWhole ? " A namespace's own pause stays." : ''}`;
}
