import type { Api } from '../cluster/api.js';
import type { Resource } from '../cluster/objects.js';
import { ConfigError } from '../errors.js';
import { formatKind, parseKind } from '../cluster/names.js';

/**
 * Finds what a person typed: a kind, plural or short name in any case, with or without its group. As for kubectl, the core
 * group's kind comes first. Between other groups it never guesses.
 */
export async function findKind(api: Api, typed: string): Promise<Resource | undefined> {
  const { group, kind: word } = parseKind(typed.toLowerCase());
  const matches = ({ kind, plural, shortNames }: Resource): boolean =>
    [kind.toLowerCase(), plural, ...shortNames].includes(word);
  if (typed.includes('.')) return api.find(group, matches);

  // A group that is broken can't be what was meant, as nothing in it can be read.
  const all = await Promise.all((await api.groups()).map((name) => api.find(name, matches).catch(() => undefined)));
  const found = all.filter((resource) => resource !== undefined);
  if (found.length < 2) return found[0];
  const core = found.find(({ group }) => group === '');
  if (core) return core;
  throw new ConfigError(`"${typed}" is a kind in several groups; say ${found.map(formatKind).join(' or ')}`);
}
