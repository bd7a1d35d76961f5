import type { Expression } from '../cel/cel.js';
import { isObject } from '../format/json.js';

export interface PlacedExpression {
  readonly path: readonly PropertyKey[];
  readonly expression: Expression<unknown>;
}

/** Every CEL expression in a loaded config or a part of one, with the keys that lead to it. */
export function expressionsIn(part: unknown, path: readonly PropertyKey[] = []): PlacedExpression[] {
  if (typeof part === 'function') return [{ path, expression: part as Expression<unknown> }];
  if (Array.isArray(part)) return part.flatMap((item, index) => expressionsIn(item, [...path, index]));
  return isObject(part) ? Object.entries(part).flatMap(([key, item]) => expressionsIn(item, [...path, key])) : [];
}
