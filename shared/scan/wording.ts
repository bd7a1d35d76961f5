import { formatKind, type ObjectRef, qualifiedName } from '../cluster/names.js';
import { formatDuration } from '../format/duration.js';
import { groupBy } from '../group-by.js';

/** How many names stand for a longer list. */
export const FEW = 3;

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

/** No more exact than is of use: `45s`, `12m`, `3h20m`, `51d`. */
export function formatAge(ms: number): string {
  if (ms >= 2 * DAY) return `${Math.floor(ms / DAY)}d`;
  return formatDuration(ms - (ms % (ms >= 10 * HOUR ? HOUR : ms >= 5 * MINUTE ? MINUTE : 1000)));
}

export function formatCount(count: number): string {
  return count.toLocaleString('en');
}

/** `a, b, c and 497 more`, where `names` may be only the first of `count`. */
export function aFew(names: readonly string[], count = names.length, most = FEW): string {
  const shown = names.slice(0, most);
  if (count > shown.length) shown.push(`${formatCount(count - shown.length)} more`);
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1) ?? ''}` : shown.join('');
}

/** `Widget shop/a, shop/b and Pod shop/c`: a kind is said once. */
export function nameObjects(objects: readonly ObjectRef[], count = objects.length): string {
  const names = [...groupBy(objects.slice(0, FEW), formatKind).values()].flatMap((same) =>
    same.map((object, index) => (index ? qualifiedName(object) : `${object.kind} ${qualifiedName(object)}`)),
  );
  return aFew(names, count);
}
