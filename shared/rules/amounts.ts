import type { KubeObject } from '../cluster/objects.js';
import { CelQuantity } from '../cel/functions.js';
import type { Expression, Variables } from '../cel/cel.js';
import { isObject, type JsonObject } from '../format/json.js';
import type { FieldPlace } from '../format/path-pattern.js';
import { addQuantities, formatQuantity, ONE, parseQuantity, type Quantity, ZERO } from '../format/quantity.js';

export interface Amount extends Quantity {
  /** It was given as a number, and not as text or a `quantity`. */
  readonly isNumber?: boolean;
}

export const NOTHING: Amount = { ...ZERO, isNumber: true };

export type Amounts = Map<string, Amount>;

export type AmountsExpression = Expression<JsonObject | Map<string, unknown>>;

/** An amount as a field holds it. */
export type Figure = string | number | bigint;

/** Evaluates a rule's `amounts`. Throws unless each value is a quantity or a number. */
export function amountsOf(expression: AmountsExpression, variables: Variables): Amounts {
  const map = expression(variables);
  const pairs = Array.from(map instanceof Map ? map : Object.entries(map), ([key, value]): [string, Amount] => {
    const quantity = value instanceof CelQuantity ? value.amount : parseQuantity(value);
    if (!quantity) throw new Error('one of its amounts is neither a quantity nor an integer');
    return [key, { ...quantity, isNumber: isNumber(value) }];
  });
  return new Map(pairs);
}

export function addAmounts(sums: Amounts, more: Amounts): void {
  for (const [key, amount] of more) {
    const sum = sums.get(key) ?? NOTHING;
    sums.set(key, { ...addQuantities(sum, amount), isNumber: Boolean(sum.isNumber && amount.isNumber) });
  }
}

/** A map of quantities, as an object holds it. Anything else in it, or in its place, is nothing. */
export function amountsIn(map: unknown): Amounts {
  const amounts: Amounts = new Map();
  for (const [key, value] of isObject(map) ? Object.entries(map) : []) {
    const quantity = parseQuantity(value);
    if (quantity) amounts.set(key, quantity);
  }
  return amounts;
}

export function amountOf(count: number): Amount {
  return { nanos: BigInt(count) * ONE, binary: false };
}

export function sumOf(...all: readonly Amounts[]): Amounts {
  const sums: Amounts = new Map();
  for (const amounts of all) addAmounts(sums, amounts);
  return sums;
}

/** The largest amount of each key. */
export function maxOf(...all: readonly Amounts[]): Amounts {
  const most: Amounts = new Map();
  for (const amounts of all)
    for (const [key, amount] of amounts) if (amount.nanos >= (most.get(key)?.nanos ?? 0n)) most.set(key, amount);
  return most;
}

/** A schema may allow only text or only numbers, so a figure takes the type of the first of `examples` that exists. */
export function figureLike(amount: Amount, examples: readonly unknown[]): Figure {
  const example = examples.find((value) => value !== undefined && value !== null);
  const asNumber = example === undefined ? amount.isNumber : isNumber(example);
  if (amount.nanos % ONE !== 0n)
    return asNumber && amount.isNumber ? Number(amount.nanos) / Number(ONE) : formatQuantity(amount);
  const whole = amount.nanos / ONE;
  if (asNumber) return Number.isSafeInteger(Number(whole)) ? Number(whole) : whole;
  return amount.isNumber ? String(whole) : formatQuantity(amount);
}

/** An example for `figureLike`, where a field can hold nothing but text. */
export function textIfRequired({ apiVersion }: KubeObject, [top]: FieldPlace): string | undefined {
  return top === 'metadata' || (apiVersion === 'v1' && top === 'data') ? '' : undefined;
}

function isNumber(value: unknown): boolean {
  return typeof value === 'number' || typeof value === 'bigint';
}
