import type { ASTNode } from '@marcbachmann/cel-js';
import { LIMITS } from '../limits.js';
import { isObject } from '../format/json.js';

/** A node of the library's syntax tree, with the method by which the budget stands between it and its caller. */
type SyntaxNode = ASTNode & { evaluate: (...args: unknown[]) => unknown };

/** Without these nothing is evaluated or used twice, so the cost can only follow the size of the input. */
const REPEATING = new Set(['all', 'exists', 'exists_one', 'map', 'filter', 'bind', 'replace']);

/** Handling this many items or characters costs as much as one step. */
const ITEMS_PER_STEP = 10;

type Program<I> = ((input: I) => unknown) & { readonly ast: unknown };

export class OverBudget extends Error {
  constructor() {
    super(`it takes more than the limit of ${LIMITS.expressionSteps} steps`);
  }
}

/** For a function whose result could fill the heap before the budget gets to see it. */
export function checkAffordable(characters: number): void {
  if (characters / ITEMS_PER_STEP > LIMITS.expressionSteps) throw new OverBudget();
}

/**
 * The budget hooks into the syntax tree in a way that the library doesn't promise, which is why its version is pinned.
 * Throws if a loop gets past the hook. `parse` must know the variable `items`.
 */
export function checkBudgetHolds(parse: (source: string) => Program<{ items: string[] }>): void {
  for (const loop of ['items.all(item, item == "")', 'items.map(item, item)']) {
    try {
      budgeted(parse(loop), 50)({ items: Array<string>(100).fill('') });
    } catch (error) {
      if (error instanceof OverBudget) continue;
    }
    throw new Error('the limit on steps has no effect with this version of @marcbachmann/cel-js; use the pinned one');
  }
}

/**
 * Limits what one evaluation may cost, which the library doesn't: a few nested loops or doublings fit on one line, and
 * would outlast any deadline or heap. A run that is over the limit throws OverBudget.
 */
export function budgeted<I>(program: Program<I>, limit: number = LIMITS.expressionSteps): (input: I) => unknown {
  const nodes = nodesOf(program.ast);
  if (!nodes.some(({ op, args }) => op === 'rcall' && REPEATING.has(args[0]))) return program;

  const overBudget = new OverBudget();
  let spent = 0;
  const spend = (steps: number): void => {
    spent += steps;
    if (spent > limit) throw overBudget;
  };
  for (const node of nodes) {
    let { evaluate } = node;
    const metered: SyntaxNode['evaluate'] = (...args) => {
      spend(1);
      const value = evaluate.apply(node, args);
      spend(sizeOf(value, node.op === 'map') / ITEMS_PER_STEP);
      return value;
    };
    // A node replaces its own `evaluate` when it first runs.
    Object.defineProperty(node, 'evaluate', { get: () => metered, set: (next: typeof evaluate) => (evaluate = next) });
  }
  return (input) => {
    spent = 0;
    const value = program(input);
    // `||`, `&&` and the quantifiers can absorb an error.
    spend(0);
    return value;
  };
}

export function nodesOf(part: unknown): SyntaxNode[] {
  if (Array.isArray(part)) return part.flatMap(nodesOf);
  if (!isObject(part) || typeof part.evaluate !== 'function') return [];
  return [part as unknown as SyntaxNode, ...nodesOf(part.args)];
}

const sizes = new WeakMap<object, number>();

/** A part that a value holds twice counts twice. The input's own maps, which no expression can grow, count as one. */
function sizeOf(value: unknown, isMapLiteral = false): number {
  if (typeof value === 'string' || value instanceof Uint8Array) return value.length;
  if (typeof value !== 'object' || value === null) return 1;
  let size = sizes.get(value);
  if (size === undefined && (isMapLiteral || Array.isArray(value))) {
    const parts: unknown[] = Array.isArray(value) ? value : Object.values(value);
    size = parts.reduce<number>((sum, part) => sum + Math.max(1, sizeOf(part)), 1);
    sizes.set(value, size);
  }
  return size ?? 1;
}
