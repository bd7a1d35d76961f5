import type { ASTNode } from '@marcbachmann/cel-js';
import { isObject } from '../format/json.js';
import { STRICT } from './conversions.js';

/** Their first argument names a variable. Without them nothing is evaluated twice, so the cost follows the input. */
const MACROS = new Set(['all', 'exists', 'exists_one', 'map', 'filter', 'bind']);

export function nodesOf(part: unknown): ASTNode[] {
  if (Array.isArray(part)) return part.flatMap(nodesOf);
  return isObject(part) && 'op' in part ? [part as unknown as ASTNode, ...nodesOf(part.args)] : [];
}

/**
 * The library has no limit on cost, and its functions can't be replaced. So what runs is a copy of the user's
 * expression that calls ours: `matches(a, b)` for `a.matches(b)`, `int(strict("int", a))` for `int(a)` and, if it has
 * a loop, `spend(a)` for each operand.
 */
export function rewrite(root: ASTNode): string {
  const loops = nodesOf(root).some(({ op, args }) => op === 'rcall' && MACROS.has(args[0]));
  const operand = (node: ASTNode): string => `${loops ? 'spend' : ''}(${print(node)})`;
  const operands = (nodes: readonly ASTNode[]): string => nodes.map(operand).join(', ');
  // The steps of a path cost no more than the path's end does.
  const base = (node: ASTNode): string => (['id', '.', '.?'].includes(node.op) ? print(node) : operand(node));

  const print = (node: ASTNode): string => {
    switch (node.op) {
      case 'value':
        return node.input.slice(node.start, node.end);
      case 'id':
        return node.args;
      case '.':
      case '.?':
        return `${base(node.args[0])}${node.op}${node.args[1]}`;
      case '[]':
      case '[?]':
        return `${base(node.args[0])}${node.op.slice(0, -1)}${operand(node.args[1])}]`;
      case 'list':
        return `[${operands(node.args)}]`;
      case 'map':
        return `{${node.args.map((entry) => entry.map(operand).join(': ')).join(', ')}}`;
      case '!_':
      case '-_':
        return node.op.slice(0, 1) + operand(node.args);
      case '?:':
        return `${operand(node.args[0])} ? ${operand(node.args[1])} : ${operand(node.args[2])}`;
      case 'call': {
        const [name, given] = node.args;
        if (name === 'has') return `has(${given.map(print).join()})`;
        return `${name}(${Object.hasOwn(STRICT, name) ? `strict("${name}", ${operands(given)})` : operands(given)})`;
      }
      case 'rcall': {
        const [name, receiver, given] = node.args;
        if (name === 'matches' || name === 'join') return `${name}(${operands([receiver, ...given])})`;
        const shown = given.map((it, index) => (index === 0 && MACROS.has(name) ? print(it) : operand(it)));
        return `${operand(receiver)}.${name}(${shown.join(', ')})`;
      }
      default: {
        const [left, right] = node.args;
        // A long chain of one operator stays flat, or it would be too deep to parse.
        return `${left.op === node.op ? print(left) : operand(left)} ${node.op} ${operand(right)}`;
      }
    }
  };
  return print(root);
}
