import { type Command, Option } from 'commander';
import { localActor } from '../../shared/actor.js';
import { withBuckets } from '../../shared/quota/buckets.js';
import { run } from '../../shared/reconcile/run.js';
import { runPlan } from '../../shared/tools/plan.js';
import { command, type Flags, once } from '../flags.js';
import { readPlan } from '../plan.js';
import { withProgress } from '../render/progress.js';
import { printReport } from '../render/report.js';
import { note } from '../render/terminal.js';
import { inSession } from '../session.js';

export function sweepCommand(): Command {
  return command('sweep', 'Find the records whose owners are gone, and with --apply release them', [
    'namespace',
    'apply',
    'force',
    'all',
    'journal',
  ])
    .summary('Release the records whose owners are gone')
    .option('--name <name>', 'only holders of this name', once)
    .option('--plan <file>', "only what is planned or held in this dry run's JSON report; - for standard input", once)
    .addOption(
      new Option('--only <ids>', 'only the findings with these ids, which this approves; with commas')
        .argParser((ids, earlier?: string[]) => [...(earlier ?? []), ...ids.split(',').filter(Boolean)])
        .conflicts('plan'),
    )
    .option('--any-cluster', 'apply a plan or a suggested rule although it was made for another cluster')
    .examples([
      ['A dry run of the current context, with each preset that it serves', 'reclaim sweep'],
      ["Free one namespace's quota", 'reclaim sweep --preset milo-quota -n default --apply'],
      ['Save a plan for review', 'reclaim sweep -o json > plan.json'],
      ['Release what is in it and still due, and nothing else', 'reclaim sweep --plan plan.json --apply'],
      [
        'Sweep every project of a Milo server, for a script',
        'reclaim sweep --config reclaim.yaml --cluster "milo/*" -o json',
      ],
    ])
    .action((flags: Flags & { name?: string; plan?: string; only?: string[]; anyCluster?: boolean }) =>
      inSession(flags, async ({ runtime, scope, signal }) => {
        const { apply, force, all, anyCluster } = flags;
        const plan = flags.plan === undefined ? undefined : await readPlan(flags.plan, signal);
        // With no config, nothing else says which cluster the current context is.
        const where = scope.cluster ?? runtime.config.clusters.map(({ name }) => name).join(', ');
        note(`Sweeping ${where}${apply ? '' : ' (dry run)'}`);
        const chosen = { ...scope, name: flags.name, only: flags.only };
        const { report } = await withProgress((onProgress) => {
          const options = { apply, force, all, anyCluster, trigger: 'cli', actor: localActor(), signal, onProgress };
          return withBuckets(runtime, options, async (options) => ({
            report: await (plan ? runPlan(runtime, plan, chosen, options) : run(runtime, [chosen], options)),
          }));
        });
        return printReport(report, flags, { runtime });
      }),
    );
}
