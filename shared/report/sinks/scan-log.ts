import { formatRef } from '../../cluster/names.js';
import type { Log } from '../../log.js';
import { plural } from '../../wording.js';
import { hasVerdict, notCoveredIn } from '../coverage.js';
import type { ScanReport } from '../problem.js';
import { countBySeverity } from '../severity.js';
import type { ScanSummary } from '../sink.js';

const MOST_PROBLEMS = 1000;

/** One line for each problem, for each error, and for the scan of one control plane. */
export function logScan(log: Log, report: ScanReport, { plane: { name: cluster }, seconds }: ScanSummary): void {
  const { problems, errors, ok, scanned, ignored } = report;
  for (const { id, type, severity, object, reason } of problems.slice(0, MOST_PROBLEMS)) {
    // Cloud Logging takes `severity` for its own.
    const fields = { event: 'problem', cluster, id, type, problemSeverity: severity, object, reason };
    log(severity === 'info' ? 'INFO' : 'WARNING', `${type} ${formatRef(object)}: ${reason}`, fields);
  }
  for (const { message } of errors) log('ERROR', message, { event: 'error', cluster });

  const uncovered = notCoveredIn(report);
  const complete = ok && hasVerdict(report);
  const summary = [
    hasVerdict(report) ? `${plural(problems.length, 'problem')} in ${plural(scanned.objects, 'object')}` : 'no verdict',
    ignored.length > 0 && `${ignored.length} ignored`,
    uncovered.length > 0 && `not covered: ${uncovered.join(', ')}`,
  ];
  log(complete ? 'INFO' : 'WARNING', `scan: ${summary.filter(Boolean).join('; ')}`, {
    event: 'scan',
    cluster,
    ok,
    complete,
    problems: problems.length,
    ...countBySeverity(problems),
    ignored: ignored.length,
    uncovered,
    seconds,
  });
}
