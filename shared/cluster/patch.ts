import { isObject } from '../format/json.js';
import { type FieldPlace, valueAtPlace } from '../format/path-pattern.js';

/** One step of a JSON Patch (RFC 6902). Fields that a patch doesn't name never pass through us. */
export type Operation =
  { op: 'add' | 'replace' | 'test'; path: string; value: unknown } | { op: 'remove'; path: string };

export function pointer(place: FieldPlace): string {
  return place.map((key) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

export function remove(place: FieldPlace): Operation {
  return { op: 'remove', path: pointer(place) };
}

/** Sets each field of `root`, first creating the maps that it lacks, each once. The lists on the way must exist. */
export function setAll(root: unknown, fields: readonly (readonly [FieldPlace, unknown])[]): Operation[] {
  const parents = new Set<string>();
  for (const [place] of fields) {
    for (let depth = 1; depth < place.length; depth++) {
      const parent = place.slice(0, depth);
      if (typeof place[depth] === 'string' && !isObject(valueAtPlace(root, parent))) parents.add(pointer(parent));
    }
  }
  return [
    ...Array.from(parents, (path): Operation => ({ op: 'add', path, value: {} })),
    // At an index, `add` would insert.
    ...fields.map(([place, value]): Operation => ({
      op: typeof place.at(-1) === 'number' ? 'replace' : 'add',
      path: pointer(place),
      value,
    })),
  ];
}

export function set(root: unknown, place: FieldPlace, value: unknown): Operation[] {
  return setAll(root, [[place, value]]);
}
