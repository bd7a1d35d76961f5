import { type Command, Option } from 'commander';
import { createRuntime } from '../../shared/reconcile/runtime.js';
import { hasVerdict } from '../../shared/report/coverage.js';
import { type ProblemSeverity, SEVERITIES } from '../../shared/report/severity.js';
import { scanFleet, termsOf } from '../../shared/scan/scan.js';
import { clusterCommand, once } from '../flags.js';
import { notifyOfScan, requireTargets } from '../notify.js';
import { withStatusLine } from '../render/progress.js';
import { describeProgress, printScan, printScanErrors } from '../render/scan.js';
import { note, printJson } from '../render/terminal.js';
import { scanExitCode } from '../scan-exit.js';
import { type ScanFlags, scanWords, withScanFlags } from '../scan-flags.js';
import { configFrom } from '../settings.js';
import { checkReplaceable, writeSuggestions } from '../suggestions.js';

export function scanCommand(): Command {
  return withScanFlags(
    clusterCommand(
      'scan',
      'Find what is stuck in a cluster, why, and how to free it safely. It never writes.',
      [],
      ['table', 'json', 'html'],
    ),
  )
    .summary('Find what is stuck in a cluster, and why')
    .option('-n, --namespace <name>', 'only this namespace, and what holds it (default: all)', once)
    .option('--suggest <file>', 'write the rules that would cure the problems, each as a dry run', once)
    .option('--check', 'exit 1 if there is any problem above info')
    .addOption(new Option('--fail-on <severity>', 'exit 3 if a problem is at least this severe').choices(SEVERITIES))
    .addOption(new Option('--all-contexts', 'scan every context of the kubeconfig').conflicts('context'))
    .option('--notify', "tell the config's targets what is new and what is resolved")
    .examples([
      ['What is stuck in the current context?', 'reclaim scan'],
      ['Get rules that would free one namespace', 'reclaim scan -n shop --suggest fixes.yaml'],
      ['Fail a nightly job if anything has blocked others for a day', 'reclaim scan --stuck-for 1d --fail-on critical'],
      ['Make one page of every cluster, to hand on', 'reclaim scan --all-contexts -o html > fleet.html'],
    ])
    .action(
      async (flags: ScanFlags & { suggest?: string; check?: boolean; failOn?: ProblemSeverity; notify?: boolean }) => {
        const { cluster, namespace, suggest } = flags;
        // A scan compiles a preset only once it has seen holders for it.
        const config = configFrom({ ...flags, preset: [] });
        const terms = termsOf(config, { namespace, stuckFor: flags.stuckFor, skip: flags.skip });
        if (suggest !== undefined) checkReplaceable(suggest);
        if (flags.notify) requireTargets(config);
        // With no config, nothing else says which cluster the current context is.
        note(`Scanning ${cluster ?? config.clusters.map(({ name }) => name).join(', ')}`);
        const runtime = createRuntime(config);
        const { report, parts } = await withStatusLine(describeProgress, (onProgress) =>
          scanFleet(runtime, { ...terms, cluster, onProgress }),
        );
        // A scan that saw nothing must not replace the rules of one that did.
        const suggested =
          suggest !== undefined && hasVerdict(report) ? await writeSuggestions(suggest, parts) : undefined;
        if (flags.output === 'json') printJson(report);
        else if (flags.output === 'html') {
          const { pageOf } = await import('../render/html/index.js');
          process.stdout.write(await pageOf(runtime, report, parts, flags));
          printScanErrors(report, 'error', namespace);
        } else
          printScan(report, { ...terms, planes: parts.map(({ plane }) => plane), words: scanWords(flags), suggested });
        const told = !flags.notify || (await notifyOfScan(runtime, parts, flags));
        process.exitCode = told ? scanExitCode(report, flags) : 1;
      },
    );
}
