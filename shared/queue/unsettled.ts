import { groupBy } from '../group-by.js';
import { isNamespaceDeletion } from '../reconcile/scope/hints.js';
import type { Hint } from '../reconcile/scope/scope.js';
import type { Finding, Report } from '../report/report.js';

/**
 * The hints of one control plane to look at again: those that left a record waiting, or ended without a verdict for any
 * reason. A finding or an error is traced to its hints by name. If no hint has its name, all are looked at again.
 */
export function unsettled(report: Report, cluster: string, hints: readonly Hint[], isRecheck: boolean): Set<Hint> {
  if (report.unfinished) return new Set(hints);
  // A total that waits out `retryAfter` has a recheck already, so a new event adds none.
  const isOpen = ({ outcome, resting }: Finding): boolean =>
    outcome === 'unknown' || outcome === 'failed' || (outcome === 'waiting' && (isRecheck || !resting));
  const open = [
    ...report.findings
      .filter((finding) => finding.cluster === cluster && isOpen(finding))
      .map(({ holder, owners = [], total }) => ({
        names: [holder, ...owners].map(({ name }) => name),
        isTotal: !!total,
      })),
    ...[...report.errors, ...(report.skipped ?? []).filter(({ retryable }) => retryable)]
      .filter((error) => (error.cluster ?? cluster) === cluster)
      .map(({ about }) => ({ names: about === undefined ? [] : [about], isTotal: false })),
  ];

  const byName = groupBy(hints, ({ name }) => name);
  // Every event of a kind has all of a rule's totals checked, so one of them will do.
  const oneOfEachKind = Array.from(
    groupBy(hints, ({ transition, group, kind, resource }) => [transition, group, kind, resource].join()).values(),
    ([first]) => first,
  );
  // The deletion of a collection or of a namespace names none of its objects, so it may be behind any open record.
  const wide = hints.filter((hint) => hint.name === undefined || isNamespaceDeletion(hint));
  const again = new Set(open.every(({ isTotal }) => isTotal) ? [] : wide);
  for (const { names, isTotal } of open) {
    const naming = isTotal ? oneOfEachKind : names.flatMap((name) => byName.get(name) ?? []);
    if (naming.length === 0) return new Set(hints);
    for (const hint of naming) again.add(hint);
  }
  return again;
}
