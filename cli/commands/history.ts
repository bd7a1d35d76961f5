import { type Command, Option } from 'commander';
import { existsSync } from 'node:fs';
import type { Config } from '../../shared/config/schema.js';
import { makeReport } from '../../shared/report/report.js';
import { ConfigError } from '../../shared/errors.js';
import { type Grouping, GROUPINGS, ReleaseHistory } from '../../shared/tools/history.js';
import { plural } from '../../shared/wording.js';
import { command } from '../flags.js';
import { filterFrom, type JournalFlags, readJournals, withJournalFlags } from '../journals.js';
import { renderHistory } from '../render/history.js';
import { jsonLines, printLines } from '../render/long-output.js';
import { withProgress } from '../render/progress.js';
import { printRemarks } from '../render/report.js';
import { offlineConfigFrom, selectedRules } from '../settings.js';

export function historyCommand(): Command {
  return withJournalFlags(
    command('history', 'List what was really released, from journals and their receipts', ['namespace', 'journal']),
  )
    .summary('Say what was released, when and for whom')
    .argument('[journal...]', 'files, folders of them, or - for standard input (default: the configured journal)')
    .addOption(new Option('--by <field>', 'count the releases instead of listing them').choices(GROUPINGS))
    .examples([
      ['What was released in this namespace today?', 'reclaim history --since 24h -n team-a'],
      ['Which controller is leaking?', 'reclaim history --since 7d --by owner-kind'],
      ["Go through the bucket's files", 'reclaim history ./journal --cluster prod --by day'],
    ])
    .action(async (paths: string[], flags: JournalFlags & { by?: Grouping }) => {
      const config = offlineConfigFrom(flags);
      // With no kubeconfig at hand, a context is still the name under which the command line journals a cluster.
      const cluster = flags.cluster ?? (config.clusters.length ? undefined : flags.context);
      const filter = { ...filterFrom(flags, selectedRules(flags, config.rules)), cluster };
      const history = new ReleaseHistory(filter, flags.by);
      const sources = paths.length ? paths : configuredJournal(config, flags);
      const { records, receipts, warnings, errors } = await withProgress(() =>
        readJournals(sources, (line) => history.add(line)),
      );

      const report = history.report();
      if (Object.values(report.counts).every((count) => count === 0)) {
        const read = records ? plural(records, 'journal record') : receipts && plural(receipts, 'receipt');
        const empty = sources.length
          ? 'the input holds no journal records'
          : `there is no journal at ${config.journal?.file ?? ''} yet`;
        warnings.push({ message: read ? `read ${read}, and the flags select none` : empty });
      }
      if (flags.output === 'json')
        await printLines(
          jsonLines({ ...report, ...(errors.length && { errors }), ...(warnings.length && { warnings }) }),
        );
      else {
        await printLines(renderHistory(report, flags.by));
        printRemarks(makeReport({ dryRun: true, errors, warnings }));
      }
      process.exitCode = errors.length ? 1 : 0;
    });
}

/** A journal that was only configured may not have been written yet. One that a flag names is more likely mistyped. */
function configuredJournal({ journal: { file, topic = '' } = {} }: Config, flags: JournalFlags): string[] {
  if (file) return flags.journal !== undefined || existsSync(file) ? [file] : [];
  throw new ConfigError(
    `the journal goes to the topic ${topic}: fetch its bucket with gcloud storage rsync, and name that folder`,
  );
}
