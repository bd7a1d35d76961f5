import pLimit from 'p-limit';
import { reportQuotas } from '../../../shared/quota/quota.js';
import type { Runtime } from '../../../shared/reconcile/runtime.js';
import { hasVerdict } from '../../../shared/report/coverage.js';
import { cureCommand } from '../../../shared/report/cure-command.js';
import type { ScanReport } from '../../../shared/report/problem.js';
import type { Examination } from '../../../shared/scan/examine.js';
import { type ScanFlags, scanWords } from '../../scan-flags.js';
import { renderPage } from './page.js';

const PLANES_AT_ONCE = 4;

/** The page for a scan that has just been made. It also reads the quotas of the clusters that answered. */
export async function pageOf(
  runtime: Runtime,
  report: ScanReport,
  parts: readonly Examination[],
  flags: ScanFlags,
): Promise<string> {
  const { namespace } = flags;
  const planes = parts.flatMap((part) => (hasVerdict(part.report) ? part.plane : []));
  const reports = await pLimit(PLANES_AT_ONCE).map(planes, ({ name }) =>
    reportQuotas(runtime, { cluster: name, namespace, holders: false }),
  );
  return renderPage({
    report,
    quotas: reports.flatMap(({ quotas }) => quotas),
    namespace,
    commandOf: (group) => {
      const plane = planes.find(({ name }) => name === group.cluster);
      return (plane && cureCommand(plane, group.problems, scanWords(flags))) ?? group.command;
    },
  });
}
