import { type Command } from 'commander';
import { existsSync } from 'node:fs';
import { localActor } from '../../shared/actor.js';
import { countsOf, makeReport, type Remark } from '../../shared/report/report.js';
import { Attempts } from '../../shared/journal/attempts.js';
import { receiptsFileOf } from '../../shared/journal/receipt.js';
import { restore } from '../../shared/tools/restore.js';
import { plural } from '../../shared/wording.js';
import { command } from '../flags.js';
import { filterFrom, type JournalFlags, readJournals, withJournalFlags } from '../journals.js';
import { withProgress } from '../render/progress.js';
import { printReport } from '../render/report.js';
import { inSession } from '../session.js';

export function restoreCommand(): Command {
  const summary = 'Put back the claims and entries of a journal that are still absent';
  return withJournalFlags(command('restore', summary, ['namespace', 'apply', 'all', 'journal']))
    .summary('Undo releases, from a journal')
    .argument('<journal...>', 'files, folders of them, or - for standard input')
    .option('--any-cluster', 'also put back what was released in another cluster, as after a rebuild')
    .examples([
      [
        'See what undoing the last hour would put back',
        'reclaim restore ~/.local/state/kube-reclaim/journal.jsonl --since 1h',
      ],
      ["Undo one run from the bucket's files", 'reclaim restore ./journal --config reclaim.yaml --run RUN_ID --apply'],
    ])
    .action((paths: string[], flags: JournalFlags & { anyCluster?: boolean }) =>
      inSession({ ...flags, journal: flags.journal ?? paths.find(hasReceipts) }, async ({ runtime, scope, signal }) => {
        const { apply = false, anyCluster } = flags;
        const attempts = new Attempts(filterFrom(flags, scope.rules));
        const input = await withProgress(() => readJournals(paths, (line) => attempts.add(line), signal));
        const { findings, errors, warnings, ...rest } = await withProgress(() =>
          restore(runtime, attempts, { apply, anyCluster, actor: localActor(), signal }),
        ).finally(() => attempts.close());

        const counts = countsOf(findings);
        const { planned, restored, failed, unknown } = counts;
        const report = makeReport({
          ...rest,
          dryRun: !apply || Boolean(planned && !(restored ?? failed ?? unknown)),
          counts,
          findings: flags.all ? findings : findings.filter(({ outcome }) => outcome !== 'live'),
          errors: [...input.errors, ...errors],
          warnings: [...input.warnings, ...(attempts.size ? [] : [noneSelected(input.records)]), ...warnings],
        });
        return printReport(report, flags, { words: { live: 'there already' } });
      }),
    );
}

/** A restore's receipts belong beside those of the releases that it undoes, where `history` finds both. */
function hasReceipts(path: string): boolean {
  return existsSync(receiptsFileOf(path));
}

function noneSelected(read: number): Remark {
  return {
    message: read
      ? `read ${plural(read, 'journal record')}, and the flags select none`
      : 'the input holds no journal records',
  };
}
