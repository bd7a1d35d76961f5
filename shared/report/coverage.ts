import type { ScanReport } from './problem.js';
import type { Place, Report } from './report.js';

// How much a scan or a run saw. What it didn't list is known to be gone only where it saw everything.

/** Whether any control plane was judged. */
export function hasVerdict({ scanned }: ScanReport): boolean {
  return scanned.planes.some(({ time, kinds }) => time !== undefined && kinds > 0);
}

export function notCoveredIn({ scanned }: ScanReport): string[] {
  return scanned.planes.flatMap(({ notCovered = [] }) => notCovered);
}

/** Whether no error of the run touches this control plane, or this rule in it. */
export function isErrorFree({ errors }: Report, place: Place): boolean {
  const touches = (mine: string | undefined, asked: string | undefined): boolean => !mine || !asked || mine === asked;
  return !errors.some(({ cluster, rule }) => touches(cluster, place.cluster) && touches(rule, place.rule));
}
