import pLimit from 'p-limit';
import { cureCommand } from '../../../shared/report/cure-command.js';
import { reportQuotas } from '../../../shared/quota/quota.js';
import type { Runtime } from '../../../shared/reconcile/runtime.js';
import type { ScanReport } from '../../../shared/report/problem.js';
import type { Flags } from '../../flags.js';
import { standingsOf } from '../fleet.js';
import { renderPage } from './page.js';

const PLANES_AT_ONCE = 4;

/** The page for a scan that has just been made. It also reads the quotas of the clusters that answered. */
export async function pageOf(runtime: Runtime, report: ScanReport, { cluster, namespace }: Flags): Promise<string> {
  const answered = new Set(standingsOf(report).flatMap(({ name, scan }) => (scan === 'failed' ? [] : name)));
  const planes = (await runtime.fleet.select(cluster)).planes.filter(({ name }) => answered.has(name));
  const reports = await pLimit(PLANES_AT_ONCE).map(planes, ({ name }) =>
    reportQuotas(runtime, { cluster: name, namespace, holders: false }),
  );
  return renderPage({
    report,
    quotas: reports.flatMap(({ quotas }) => quotas),
    namespace,
    commandOf: (group) => {
      const plane = planes.find(({ name }) => name === group.cluster);
      return (plane && cureCommand(plane, group.problems)) ?? group.command;
    },
  });
}
