import { formatKind, homeOf, type ObjectRef } from '../cluster/names.js';
import type { IgnoreEntry } from '../config/scan.js';
import { matchesGlob } from '../format/glob.js';

interface Triaged {
  readonly id: string;
  readonly type: string;
  readonly cluster: string;
  readonly object: ObjectRef;
}

/** Why this problem is known and needs nobody, if an entry of `scan.ignore` that is still in force says so. */
export function reasonToIgnore(problem: Triaged, entries: readonly IgnoreEntry[], now: number): string | undefined {
  return entries.find((entry) => !(now >= (entry.until ?? Infinity)) && matches(entry, problem))?.reason;
}

function matches(entry: IgnoreEntry, { id, type, cluster, object }: Triaged): boolean {
  const namespace = homeOf(object);
  const fits = (pattern: string | undefined, text: string | undefined): boolean =>
    pattern === undefined || (text !== undefined && matchesGlob(pattern, text));
  return (
    (entry.id ?? id) === id &&
    (entry.type ?? type) === type &&
    [undefined, object.kind, formatKind(object)].includes(entry.kind) &&
    fits(entry.cluster, cluster) &&
    fits(entry.namespace, namespace) &&
    fits(entry.name, object.name)
  );
}
