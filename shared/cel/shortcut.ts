import type { ASTNode } from '@marcbachmann/cel-js';
import { isObject } from '../format/json.js';

/** Yields what the library would, or undefined to leave the case to the library. */
type Shortcut<T> = (variables: unknown) => T | undefined;

interface FieldStep {
  readonly key: string;
  readonly isOptional: boolean;
}

/**
 * Most expressions only pick a text, as `self.spec.?group.orValue("")` does, or compare two. A sweep runs several for each
 * record, and the library takes ten times as long over them.
 */
export function shortcutFor(node: ASTNode): Shortcut<string | boolean> | undefined {
  if (node.op !== '==') return textOf(node);
  const [left, right] = node.args.map(textOf);
  if (!left || !right) return undefined;
  return (variables) => {
    const [a, b] = [left(variables), right(variables)];
    return a === undefined || b === undefined ? undefined : a === b;
  };
}

function textOf(node: ASTNode): Shortcut<string> | undefined {
  const literal = literalOf(node);
  if (literal !== undefined) return () => literal;
  const orValue = node.op === 'rcall' && node.args[0] === 'orValue' ? node.args : undefined;
  const [path, fallback] = [stepsOf(orValue?.[1] ?? node), literalOf(orValue?.[2][0])];
  if (!path || (orValue && fallback === undefined)) return undefined;
  if (path.some(({ isOptional }) => isOptional) !== Boolean(orValue)) return undefined;
  return (variables) => {
    let value = variables;
    for (const { key, isOptional } of path) {
      if (!isObject(value)) return undefined;
      if (!Object.hasOwn(value, key)) return isOptional ? fallback : undefined;
      value = value[key];
    }
    return typeof value === 'string' ? value : undefined;
  };
}

function stepsOf(node: ASTNode): FieldStep[] | undefined {
  if (node.op === 'id') return [{ key: node.args, isOptional: false }];
  if (node.op !== '.' && node.op !== '.?' && node.op !== '[]' && node.op !== '[?]') return undefined;
  const [base, selector] = node.args;
  const [above, key] = [stepsOf(base), typeof selector === 'string' ? selector : literalOf(selector)];
  return above && key !== undefined ? [...above, { key, isOptional: node.op.includes('?') }] : undefined;
}

function literalOf(node: ASTNode | undefined): string | undefined {
  return node?.op === 'value' && typeof node.args === 'string' ? node.args : undefined;
}
