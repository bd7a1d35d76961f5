import type { ASTNode } from '@marcbachmann/cel-js';
import { isObject } from '../format/json.js';
import type { Path } from '../format/path.js';

/** The fields of a variable that an expression selects. An empty path stands for any use of the whole. */
export function fieldsRead(nodes: readonly ASTNode[], variable: string): Path[] {
  const selections = new Map(
    nodes.flatMap((node) => (node.op === '.' || node.op === '.?' ? [[node.args[0], node]] : [])),
  );
  return nodes
    .filter((node) => node.op === 'id' && node.args === variable)
    .map((start) => {
      const path: string[] = [];
      for (let node = selections.get(start); node; node = selections.get(node)) path.push(node.args[1]);
      return path;
    });
}

/** A value with only these fields. To an expression that reads no others, it looks like the whole. */
export function withOnly(value: unknown, fields: readonly Path[]): unknown {
  if (!isObject(value) || fields.some(({ length }) => length === 0)) return value;
  const keys = new Set(fields.flatMap(([key = '']) => (Object.hasOwn(value, key) ? key : [])));
  const below = (key: string): Path[] => fields.flatMap(([first, ...rest]) => (first === key ? [rest] : []));
  return Object.fromEntries(Array.from(keys, (key) => [key, withOnly(value[key], below(key))]));
}

export function areMetadata(fields: readonly Path[]): boolean {
  return fields.every(([first]) => first === 'metadata');
}
