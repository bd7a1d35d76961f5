import { isObject } from './json.js';
import { formatPath, parsePath, valueAt } from './path.js';

/** `[*]`: every item of a list. */
export const EACH = Symbol('[*]');

/** A path that may lead through lists, and so to many fields. */
export type PathPattern = readonly (string | typeof EACH)[];

/** One of those fields: a pattern with an index for each `[*]`. */
export type FieldPlace = readonly (string | number)[];

/** Splits `spec.groups[*].members`. Undefined if a key is empty. */
export function parsePathPattern(text: string): PathPattern | undefined {
  const pattern = parsePath(text)?.flatMap((key) => {
    let name = key;
    const lists: (typeof EACH)[] = [];
    for (; name.endsWith('[*]'); name = name.slice(0, -3)) lists.push(EACH);
    return [name, ...lists];
  });
  return pattern?.includes('') ? undefined : pattern;
}

export function formatPlace(place: PathPattern | FieldPlace): string {
  return place
    .map((step) => (typeof step === 'string' ? `.${formatPath([step])}` : `[${step === EACH ? '*' : step}]`))
    .join('')
    .slice(1);
}

/** The inverse of formatPlace. A key may itself end as an index does, so `root`, the object it was made for, decides. */
export function parsePlace(text: string, root: unknown): FieldPlace | undefined {
  return parsePath(text)?.reduce<FieldPlace>((place, key) => {
    const [, name = key, indexes = ''] = /^(.+?)((?:\[\d+\])+)$/s.exec(key) ?? [];
    if (valueAtPlace(root, [...place, key]) !== undefined) return [...place, key];
    return [...place, name, ...(indexes.match(/\d+/g) ?? []).map(Number)];
  }, []);
}

export function valueAtPlace(root: unknown, place: FieldPlace): unknown {
  return place.reduce((value, step) => {
    if (typeof step === 'string') return valueAt(value, [step]);
    return Array.isArray(value) ? (value[step] as unknown) : undefined;
  }, root);
}

/** Where a pattern leads. An absent or null list has no items. Throws where `[*]` meets anything else but a list. */
export function placesOf(root: unknown, pattern: PathPattern): FieldPlace[] {
  return pattern.reduce<FieldPlace[]>(
    (places, step) =>
      places.flatMap((place): FieldPlace[] => {
        if (step !== EACH) return [[...place, step]];
        const list = valueAtPlace(root, place) ?? [];
        if (!Array.isArray(list)) throw new Error(`${formatPlace(place)} is not a list`);
        return list.map((_item, index) => [...place, index]);
      }),
    [[]],
  );
}

/** Whether each `[*]` of `pattern` is one of `other`'s, so that `beside` can give it an index. */
export function sharesLists(pattern: PathPattern, other: PathPattern): boolean {
  return pattern.slice(0, pattern.lastIndexOf(EACH) + 1).every((step, index) => step === other[index]);
}

/** The field of `pattern` that lies in the same list items as `place`. */
export function beside(pattern: PathPattern, place: FieldPlace): FieldPlace {
  return pattern.map((step, index) => (step === EACH ? (place[index] ?? NaN) : step));
}

/** The pattern that leads to this place and its fellows. */
export function patternOf(place: FieldPlace): PathPattern {
  return place.map((step) => (typeof step === 'number' ? EACH : step));
}

/** The field itself, unless it lies in a list. */
export function outermostList(field: FieldPlace | PathPattern): string[] {
  const end = field.findIndex((step) => typeof step !== 'string');
  return field.slice(0, end < 0 ? undefined : end) as string[];
}

/** A copy of `root` with this value at the place, or without that key if it is undefined. All else is shared. */
export function withValueAt(root: unknown, [step, ...rest]: FieldPlace, value: unknown): unknown {
  if (step === undefined) return value;
  const inner = withValueAt(valueAtPlace(root, [step]), rest, value);
  if (typeof step === 'number') return (root as unknown[]).with(step, inner);
  const map = isObject(root) ? root : {};
  return inner === undefined
    ? Object.fromEntries(Object.entries(map).filter(([key]) => key !== step))
    : { ...map, [step]: inner };
}
