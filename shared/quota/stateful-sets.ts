import type { Metadata } from '../cluster/objects.js';

/**
 * The StatefulSet that made a volume claim, which it names TEMPLATE-SET-ORDINAL and by default doesn't own. `live` are
 * the names of the sets in the claim's namespace. For a set that is gone, this is a guess from the name alone.
 */
export function statefulSetOf(
  { name, labels = {} }: Pick<Metadata, 'name' | 'labels'>,
  live: Iterable<string>,
): { name: string; gone: boolean } | undefined {
  const [, stem = '', afterFirstDash] = /^([^-]+-(.+))-(?:0|[1-9]\d{0,2})$/.exec(name) ?? [];
  if (afterFirstDash === undefined) return undefined;
  const longestOf = (names: Iterable<string>): string | undefined =>
    [...names].filter((set) => stem.endsWith(`-${set}`)).sort((a, b) => b.length - a.length)[0];
  const set = longestOf(live);
  if (set !== undefined) return { name: set, gone: false };
  // Both parts may hold dashes. The claim has the labels of the set's selector, one of which is often its name.
  return { name: longestOf(Object.values(labels)) ?? afterFirstDash, gone: true };
}
