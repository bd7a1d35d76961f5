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

/** The keys that an expression spells out in the maps that it yields. */
export interface SpelledKeys {
  readonly keys: readonly string[];
  /** It can yield no other key. */
  readonly areAll: boolean;
}

export function keysSpelled(node: ASTNode): SpelledKeys {
  if (node.op === 'map') {
    const keys = node.args.flatMap(([key]) => (key.op === 'value' && typeof key.args === 'string' ? key.args : []));
    return { keys, areAll: keys.length === node.args.length };
  }
  const results = resultsOf(node)?.map(keysSpelled) ?? [{ keys: [], areAll: false }];
  return { keys: results.flatMap(({ keys }) => keys), areAll: results.every(({ areAll }) => areAll) };
}

/** The parts whose value a node passes on as its own, if that is what it does. */
function resultsOf(node: ASTNode): ASTNode[] | undefined {
  if (node.op === '?:') return node.args.slice(1);
  if (node.op !== 'rcall') return undefined;
  const [method, receiver, parameters] = node.args;
  if (method === 'bind') return parameters.slice(-1);
  return method === 'orValue' ? [receiver, ...parameters] : undefined;
}
