import type { GroupKind } from '../cluster/names.js';
import { plural } from '../wording.js';

const NOUNS = new Map([
  ['Pod', 'pod'],
  ['PersistentVolumeClaim', 'claim'],
  ['ResourceClaim', 'claim'],
  ['Namespace', 'namespace'],
]);

/** "2 idle claims", "1 NetworkPolicy", "3 Ingresses" */
export function countOfKind(count: number, { kind }: GroupKind, adjective?: string): string {
  const one = [adjective, NOUNS.get(kind) ?? kind].filter(Boolean).join(' ');
  return plural(count, one, `${one.replace(/(?<![aeiou])y$/, 'ie').replace(/(?<=s|x|ch|sh)$/, 'e')}s`);
}
