import type { ScanReport } from '../shared/report/problem.js';
import { isAtLeast, type ProblemSeverity } from '../shared/report/severity.js';
import { standingsOf } from './render/fleet.js';

export interface ExitFlags {
  readonly check?: boolean | undefined;
  readonly failOn?: ProblemSeverity | undefined;
}

/**
 * 3 says that every cluster was scanned and has problems. It outranks a kind that couldn't be read, as a problem such
 * as a dead APIService is often why.
 */
export function scanExitCode(report: ScanReport, { check, failOn }: ExitFlags): 0 | 1 | 3 {
  const has = (least: ProblemSeverity): boolean => report.problems.some(({ severity }) => isAtLeast(severity, least));
  // An error about a whole cluster, and not one of its kinds, says that it or its projects were missed.
  const isMissed = report.errors.some(({ cluster, unread }) => cluster !== undefined && unread === undefined);
  if (isMissed || standingsOf(report).some(({ scan }) => scan === 'failed')) return 1;
  if (failOn && has(failOn)) return 3;
  return report.ok && !(check && has('warning')) ? 0 : 1;
}
