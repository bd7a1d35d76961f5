import { formatRef } from '../../cluster/names.js';
import type { Log } from '../../log.js';
import { isTrouble } from '../outcome.js';
import type { Report } from '../report.js';
import type { Sink } from '../sink.js';
import { logScan } from './scan-log.js';

/** One line for each finding that isn't live, for each error and warning, and for the run; likewise for a scan. */
export function logSink(log: Log): Sink {
  return {
    finished(report, { trigger, cluster, rule, heardAt = [] }) {
      const { runId, sweepId, ok, dryRun, counts, errors } = report;
      for (const { id, cluster, rule, outcome, code, holder, entry, reason } of report.findings) {
        if (outcome === 'live') continue;
        const fields = { event: 'finding', runId, sweepId, id, cluster, rule, outcome, code, holder, entry, reason };
        const message = `${outcome} ${formatRef(holder)}${entry ? ` ${entry}` : ''}: ${reason}`;
        log(isTrouble(outcome) ? 'WARNING' : 'INFO', message, fields);
      }
      logRemarks(log, report);
      const summary = Object.entries(counts).map(([outcome, count]) => `${count} ${outcome}`);
      log(ok ? 'INFO' : 'WARNING', `${trigger}${dryRun ? ' (dry run)' : ''}: ${summary.join(', ')}`, {
        ...{ event: 'run', trigger, runId, sweepId, cluster, rule, ok, dryRun },
        complete: errors.length === 0 && !report.unfinished,
        counts,
        events: heardAt.length > 1 ? heardAt.length : undefined,
      });
    },
    scanned: (report, summary) => logScan(log, report, summary),
  };
}

export function logRemarks(log: Log, { runId, sweepId, errors = [], warnings = [] }: Partial<Report>): void {
  for (const { message, cluster, rule } of errors)
    log('ERROR', message, { event: 'error', runId, sweepId, cluster, rule });
  for (const { message, cluster, rule } of warnings)
    log('WARNING', message, { event: 'warning', runId, sweepId, cluster, rule });
}
