import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import { formatKind, NAMESPACE } from '../../shared/cluster/names.js';
import type { Config } from '../../shared/config/schema.js';
import { ConfigError, messageOf } from '../../shared/errors.js';
import { parseFlagDuration } from '../../shared/format/duration.js';
import { explainNamespace } from '../../shared/scan/explain-namespace.js';
import type { ScanReport } from '../../shared/report/problem.js';
import { hasVerdict, scan, stuckForOf } from '../../shared/scan/scan.js';
import { suggestRules } from '../../shared/scan/suggest.js';
import { SUGGESTION_HEADER, type SuggestionFile, suggestionFile } from '../../shared/scan/suggestion-file.js';
import { clusterCommand, examples, type Flags, once, repeatable } from '../flags.js';
import type { ScanFlags } from '../render/next-step.js';
import { withStatusLine } from '../render/progress.js';
import { describeProgress, printNamespaceChain, printScan } from '../render/scan.js';
import { note, printJson } from '../render/terminal.js';
import { configFrom } from '../settings.js';

export function scanCommand(): Command {
  return clusterCommand('scan', 'Find what is stuck in a cluster, why, and how to free it safely. It never writes.', [])
    .summary('Find what is stuck in a cluster, and why')
    .option('-n, --namespace <name>', 'only this namespace, and what holds it (default: all)', once)
    .option('--stuck-for <duration>', 'how long something must have lasted to be a problem (default: 10m)', duration)
    .option('--suggest <file>', 'write the rules that would cure the problems, each as a dry run', once)
    .option('--skip <kind>', 'leave this kind unread, such as secrets (repeatable)', repeatable)
    .option('--check', 'exit 1 if there is any problem')
    .addHelpText(
      'after',
      examples([
        ['What is stuck in the current context?', 'reclaim scan'],
        ['Get rules that would free one namespace', 'reclaim scan -n shop --suggest fixes.yaml'],
        ['Fail a nightly job if anything has been stuck for a day', 'reclaim scan --stuck-for 1d --check -o json'],
      ]),
    )
    .action(async (flags: ScanFlags) => {
      const { cluster, namespace, stuckFor, skip, suggest } = flags;
      const config = configFrom(flags);
      if (suggest !== undefined) checkReplaceable(suggest);
      // With no config, nothing else says which cluster the current context is.
      note(`Scanning ${cluster ?? config.clusters.map(({ name }) => name).join(', ')}`);
      const report = await withStatusLine(describeProgress, (onProgress) =>
        scan(config, { cluster, namespace, stuckFor, skip, onProgress }),
      );
      // A scan that saw nothing must not replace the rules of one that did.
      const suggested =
        suggest !== undefined && hasVerdict(report) ? writeSuggestions(suggest, report, flags) : undefined;
      if (flags.output === 'json') printJson(report);
      else printScan(report, flags, suggested);
      process.exitCode = report.ok && !(flags.check && report.problems.length > 0) ? 0 : 1;
    });
}

/** `explain namespace/NAME`. Says whether the Namespace could be read, which is all that an answer needs. */
export async function explainStuckNamespace(
  config: Config,
  name: string,
  flags: Flags,
  signal: AbortSignal,
): Promise<boolean> {
  const report = await withStatusLine(describeProgress, (onProgress) =>
    explainNamespace(config, name, { cluster: flags.cluster, signal, onProgress }),
  );
  const answered =
    report.problems.length > 0 ||
    report.errors.every(({ unread }) => unread !== undefined && unread !== formatKind(NAMESPACE));
  if (flags.output === 'json') printJson(report);
  else printNamespaceChain(report, name, flags, answered);
  return answered;
}

function duration(value: string, earlier: string | undefined): string {
  if (parseFlagDuration(value) === undefined)
    throw new InvalidArgumentError('Expected a duration such as 90s, 10m or 7d.');
  return once(value, earlier);
}

/** `--suggest reclaim.yaml` is an easy slip, and must not cost anyone their config. */
function checkReplaceable(file: string): void {
  try {
    const found = statSync(file, { throwIfNoEntry: false });
    if (!found) statSync(dirname(file));
    else if (found.isDirectory()) throw new Error('it is a folder');
    else if (found.isFile() && found.size > 0 && !readFileSync(file, 'utf8').startsWith(SUGGESTION_HEADER))
      throw new Error('it holds something other than earlier suggestions');
  } catch (error) {
    throw cannotWrite(file, error);
  }
}

function writeSuggestions(file: string, { problems }: ScanReport, { stuckFor }: ScanFlags): SuggestionFile {
  const clusters = new Set(problems.filter(({ curable }) => curable).map(({ cluster }) => cluster));
  if (clusters.size > 1)
    throw new ConfigError(`--suggest is for one cluster: choose ${[...clusters].join(' or ')} with --cluster`);
  const suggested = suggestionFile(suggestRules(problems, stuckForOf(stuckFor)));
  try {
    writeFileSync(file, suggested.text);
  } catch (error) {
    throw cannotWrite(file, error);
  }
  return suggested;
}

function cannotWrite(file: string, error: unknown): ConfigError {
  return new ConfigError(`--suggest cannot write ${file}: ${messageOf(error)}`);
}
