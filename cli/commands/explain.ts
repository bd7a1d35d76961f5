import type { Command } from 'commander';
import { existsSync } from 'node:fs';
import { type Finding, type Report, withWarnings } from '../../shared/report/report.js';
import type { Runtime } from '../../shared/reconcile/runtime.js';
import type { Config } from '../../shared/index.js';
import { receiptsFileOf } from '../../shared/journal/receipt.js';
import { parseTarget } from '../../shared/scan/target.js';
import { explain } from '../../shared/tools/explain.js';
import { LastWord, type Missing } from '../../shared/tools/last-word.js';
import { command, type Flags } from '../flags.js';
import { explainHeld } from '../held.js';
import { readJournals } from '../journals.js';
import { renderBuckets } from '../render/buckets.js';
import { renderChecks } from '../render/checks.js';
import { withProgress } from '../render/progress.js';
import { renderAdvice, renderQuotas } from '../render/quota.js';
import { printRemarks, renderFindings } from '../render/report.js';
import { print, printJson } from '../render/terminal.js';
import { renderTree } from '../render/tree.js';
import { inSession } from '../session.js';
import { explainQuota, printQuotas } from './quota.js';

export function explainCommand(): Command {
  return command('explain', 'Say why a holder is kept or released, check by check, or what fills a quota', [
    'namespace',
    'journal',
  ])
    .summary('Say why a holder is kept or released, what fills a quota, or what holds a deletion')
    .argument(
      '<kind[.group]/name>',
      'a holder, a quota or any terminating object; the kind may be a plural or a short name',
    )
    .examples([
      ['Why is this claim still there?', 'reclaim explain ResourceClaim.quota.miloapis.com/httpproxy-kiosk -n default'],
      ['Why is this namespace still Terminating?', 'reclaim explain namespace/shop'],
      [
        'Where did this claim go?',
        'reclaim explain ResourceClaim.quota.miloapis.com/httpproxy-kiosk --journal ./journal',
      ],
      ['What fills this quota?', 'reclaim explain resourcequota/compute -n shop'],
      ['Is this total right?', 'reclaim explain hrq/orchard-budget -n orchard'],
    ])
    .action((target: string, flags: Flags) => {
      const { kind, name } = parseTarget(target);
      return inSession(flags, async (session) => {
        const { runtime, scope, signal } = session;
        const held = await explainHeld(session, { kind, name });
        if (held && !held.hasRule) {
          if (flags.output === 'json') printJson(held.report);
          else held.print();
          return held.ok;
        }
        const quota = await explainQuota(session, kind, name);
        if (quota && !quota.hasRule) return printQuotas(quota.report, flags, scope);
        const byRules = await withProgress(() =>
          explain(runtime, kind, { ...scope, name }, signal, (missing) => recall(runtime.config, missing, signal)),
        );
        const report = withWarnings(
          {
            ...byRules,
            ok: [byRules, quota?.report, held].every((part) => part?.ok ?? true),
            errors: [...byRules.errors, ...(quota?.report.errors ?? [])],
          },
          quota?.report.warnings?.map(({ message }) => message) ?? [],
        );
        if (flags.output === 'json')
          printJson({
            ...report,
            errors: [...report.errors, ...(held?.report.errors ?? [])],
            quotas: quota?.report.quotas,
            advice: quota?.report.advice,
            problems: held?.report.problems,
          });
        else {
          const manyClusters = new Set(report.buckets?.map(({ cluster }) => cluster)).size > 1;
          const records = report.buckets
            ? [renderFindings(report.findings, manyClusters)]
            : report.findings
                .filter(({ code }) => !held || code !== 'not-selected')
                .flatMap((finding) => [renderChecks(finding, nextFor(finding, runtime)), renderTree(finding)]);
          if (quota) print(...renderQuotas(quota.report, scope), ...records, renderAdvice(quota.report, scope));
          else print(renderBuckets(report, manyClusters, true), ...records);
          printRemarks(report);
          held?.print();
        }
        return report.ok;
      });
    });
}

/** What the receipts of the configured journal, which may be a fetched folder, know of a holder. */
async function recall(
  { journal: { file } = {} }: Config,
  missing: Missing,
  signal: AbortSignal,
): Promise<Pick<Report, 'findings' | 'warnings'>> {
  if (file === undefined) {
    const message =
      'the journal goes to a topic; to ask its receipts, fetch the bucket and name that folder with --journal';
    return { findings: [], warnings: [{ message }] };
  }
  const last = new LastWord(missing);
  const sources = [receiptsFileOf(file), file].filter(existsSync).slice(0, 1);
  const { warnings } = await readJournals(sources, (line) => last.add(line), signal);
  return { findings: last.findings(), warnings };
}

function nextFor({ cluster, rule, outcome, needsApproval }: Finding, { fleet, config }: Runtime): string {
  if (outcome !== 'planned') return '';
  const isDry =
    fleet.rootOf(cluster)?.dryRun === true ||
    config.rules.some(({ name, mode }) => name === rule && mode === 'dry-run');
  if (isDry) return 'Nothing is written, because of mode: dry-run.';
  return needsApproval
    ? 'It goes only when a person approves it, with a plan (--plan).'
    : 'A sweep with --apply would act on it.';
}
