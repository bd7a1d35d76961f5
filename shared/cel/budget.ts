import { isProxy } from 'node:util/types';
import { LIMITS } from '../limits.js';

/** Handling this many items or characters costs as much as one step. */
const ITEMS_PER_STEP = 10;

export class OverBudget extends Error {
  constructor() {
    super(`it takes more than the limit of ${LIMITS.expressionSteps} steps`);
  }
}

/** Evaluation is synchronous, so there is one at a time. */
let spent = 0;

/**
 * Limits what one evaluation may cost, which the library doesn't: a few nested loops or doublings fit on one line, and
 * would outlast any deadline or heap.
 */
export function withinBudget(evaluate: () => unknown): unknown {
  spent = 0;
  const value = evaluate();
  // `||`, `&&` and the quantifiers can absorb an error.
  charge(0);
  return value;
}

/** The CEL function that each operand passes through: see rewrite.ts. */
export function spend<T>(value: T): T {
  charge(ITEMS_PER_STEP + sizeOf(value));
  return value;
}

/** Called beforehand by a function whose result could fill the heap. */
export function charge(items: number): void {
  spent += items / ITEMS_PER_STEP;
  if (spent > LIMITS.expressionSteps) throw new OverBudget();
}

const sizes = new WeakMap<object, number>();

/** A part that a value holds twice counts twice. The input's own maps, which no expression can grow, count as one. */
function sizeOf(value: unknown): number {
  if (typeof value === 'string' || value instanceof Uint8Array) return value.length;
  if (typeof value !== 'object' || value === null || isProxy(value)) return 1;
  const size = sizes.get(value) ?? Object.values(value).reduce<number>((sum, part) => sum + (sizeOf(part) || 1), 1);
  sizes.set(value, size);
  return size;
}
