import { type Environment, EvaluationError } from '@marcbachmann/cel-js';
import { Duration, UnsignedInt } from '@marcbachmann/cel-js/evaluator';
import { isDeepStrictEqual } from 'node:util';
import type { RE2JS } from 're2js';
import { charge, spend } from './budget.js';
import { STRICT } from './conversions.js';
import { re2 } from './patterns.js';
import { celValue } from './values.js';
import { tryParseJson } from '../format/json.js';
import { addQuantities, ONE, parseQuantity, type Quantity, ZERO } from '../format/quantity.js';

/** A quantity as a CEL value. The library knows a type by its class. */
export class CelQuantity {
  readonly #amount: Quantity;

  constructor(amount: Quantity) {
    this.#amount = amount;
  }

  get amount(): Quantity {
    return this.#amount;
  }

  valueOf(): bigint {
    return this.#amount.nanos;
  }
}

/** Only the code is ever shown, so it says what is wrong without quoting the value. */
function fail(code: string): never {
  throw new EvaluationError({ code, message: code });
}

/** Adds the functions of Kubernetes' CEL that rules need and the library lacks, and `fromJson`. */
export function registerFunctions(environment: Environment): void {
  environment.registerType('Quantity', { ctor: CelQuantity, fields: {} });
  environment.registerOperator('Quantity == Quantity', (a: CelQuantity, b: CelQuantity) => compare(a, b) === 0n);
  register(environment, {
    'quantity(string): Quantity': quantity,
    'quantity(int): Quantity': quantity,
    'isQuantity(string): bool': (text: string) => parseQuantity(text) !== undefined,
    'Quantity.add(Quantity): Quantity': add,
    'Quantity.add(int): Quantity': (a: CelQuantity, b: bigint) => add(a, quantity(b)),
    'Quantity.sub(Quantity): Quantity': (a: CelQuantity, b: CelQuantity) =>
      add(a, new CelQuantity({ ...b.amount, nanos: -b.amount.nanos })),
    'Quantity.sub(int): Quantity': (a: CelQuantity, b: bigint) => add(a, quantity(-b)),
    'Quantity.compareTo(Quantity): int': compare,
    'Quantity.isLessThan(Quantity): bool': (a: CelQuantity, b: CelQuantity) => compare(a, b) < 0,
    'Quantity.isGreaterThan(Quantity): bool': (a: CelQuantity, b: CelQuantity) => compare(a, b) > 0,
    'Quantity.sign(): int': (a: CelQuantity) => compare(a, new CelQuantity(ZERO)),
    'Quantity.isInteger(): bool': isInteger,
    'Quantity.asInteger(): int': (a: CelQuantity) => (isInteger(a) ? a.amount.nanos / ONE : fail('not_an_integer')),
    'Quantity.asApproximateFloat(): double': (a: CelQuantity) => Number(a.amount.nanos) / Number(ONE),

    'string.replace(string, string): string': replace,
    'string.replace(string, string, int): string': replace,

    'matches(string, string): bool': (text: string, pattern: string) => patternOf(pattern).test(text),
    'string.find(string): string': (text: string, pattern: string) => findAll(text, pattern, 1n)[0] ?? '',
    'string.findAll(string): list<string>': findAll,
    'string.findAll(string, int): list<string>': findAll,

    'int(google.protobuf.Timestamp): int': (time: Date) => BigInt(Math.floor(time.getTime() / 1000)),
    'string(google.protobuf.Timestamp): string': (time: Date) => time.toISOString().replace(/\.?0*Z$/, 'Z'),
    'string(google.protobuf.Duration): string': (duration: Duration) => `${duration.valueOf() / 1000}s`,

    'list.indexOf(dyn): int': (list: unknown[], item: unknown) => BigInt(list.findIndex((it) => equals(it, item))),
    'list.lastIndexOf(dyn): int': (list: unknown[], item: unknown) =>
      BigInt(list.findLastIndex((it) => equals(it, item))),
    'list.sum(): dyn': sum,
    'list.min(): dyn': (list: Ordered[]) => ordered(list).reduce((a, b) => (b < a ? b : a)),
    'list.max(): dyn': (list: Ordered[]) => ordered(list).reduce((a, b) => (b > a ? b : a)),

    'fromJson(string): dyn': (text: string) => {
      const value = tryParseJson(text);
      return value === undefined ? fail('invalid_JSON') : celValue(value);
    },
  });
}

/** Adds those that only a rewritten expression calls: see rewrite.ts. */
export function registerRewrites(environment: Environment): void {
  register(environment, {
    'spend(A): A': spend,
    'strict(string, dyn): dyn': (name: string, value: unknown) =>
      typeof value === 'string' ? (STRICT[name]?.(value) ?? fail(`invalid_${name}`)) : value,
    'join(list): string': join,
    'join(list, string): string': join,
  });
}

function register(environment: Environment, functions: Record<string, (...args: never[]) => unknown>): void {
  for (const [signature, handler] of Object.entries(functions)) {
    environment.registerFunction(signature, handler as (...args: unknown[]) => unknown, { async: false });
  }
}

function patternOf(source: string): RE2JS {
  const pattern = re2(source);
  return pattern instanceof Error ? fail('invalid_RE2_pattern') : pattern;
}

/** A negative `most` means all. */
function findAll(text: string, pattern: string, most = -1n): string[] {
  const matcher = patternOf(pattern).matcher(text);
  const found: string[] = [];
  while ((most < 0 || found.length < most) && matcher.find()) found.push(matcher.group() ?? '');
  return found;
}

function join(list: unknown[], separator = ''): string {
  charge(list.length * separator.length);
  return list.every((item) => typeof item === 'string') ? list.join(separator) : fail('the_items_are_not_strings');
}

function quantity(value: string | bigint): CelQuantity {
  return new CelQuantity(parseQuantity(value) ?? fail('invalid_quantity'));
}

function add(a: CelQuantity, b: CelQuantity): CelQuantity {
  return new CelQuantity(addQuantities(a.amount, b.amount));
}

function compare(a: CelQuantity, b: CelQuantity): bigint {
  return BigInt(Math.sign(Number(a.amount.nanos - b.amount.nanos)));
}

function fitsInt(value: bigint): boolean {
  return BigInt.asIntN(64, value) === value;
}

function isInteger({ amount: { nanos } }: CelQuantity): boolean {
  return nanos % ONE === 0n && fitsInt(nanos / ONE);
}

/** As Go's strings.Replace: a negative `most` means all, and an empty `old` is found around every character. */
function replace(text: string, old: string, replacement: string, most = -1n): string {
  const parts = old === '' ? ['', ...Array.from(text), ''] : text.split(old);
  const count = most < 0 ? parts.length - 1 : Math.min(Number(most), parts.length - 1);
  charge(text.length + count * replacement.length);
  return [parts.slice(0, count + 1).join(replacement), ...parts.slice(count + 1)].join(old);
}

type Ordered = number | bigint | string | boolean | Date | Duration | UnsignedInt | CelQuantity;

/** Values of one family can be compared with each other. JSON doesn't tell 1 from 1.0, so all numbers are one. */
function familyOf(value: unknown): unknown {
  if (typeof value === 'number' || typeof value === 'bigint' || value instanceof UnsignedInt) return Number;
  if (typeof value === 'string' || typeof value === 'boolean') return typeof value;
  return [Date, Duration, CelQuantity].find((type) => value instanceof type);
}

function equals(a: unknown, b: unknown): boolean {
  if (familyOf(a) === undefined) return isDeepStrictEqual(a, b);
  return familyOf(a) === familyOf(b) && (a as Ordered) <= (b as Ordered) && (a as Ordered) >= (b as Ordered);
}

function ordered(list: Ordered[]): Ordered[] {
  if (list.length === 0) fail('the_list_is_empty');
  const family = familyOf(list[0]);
  return family && list.every((item) => familyOf(item) === family) ? list : fail('the_items_cannot_be_compared');
}

function sum(list: unknown[]): unknown {
  if (list.every((item) => typeof item === 'bigint')) {
    const total = list.reduce((a, b) => a + b, 0n);
    return fitsInt(total) ? total : fail('numeric_overflow');
  }
  if (list.every((item) => item instanceof CelQuantity)) return list.reduce(add);
  if (list.every((item) => item instanceof Duration)) return list.reduce((a, b) => a.addDuration(b));
  if (list.every((item) => item instanceof UnsignedInt))
    return list.reduce((a, b) => new UnsignedInt(a.value + b.value));
  if (list.every((item) => familyOf(item) === Number)) return list.reduce<number>((a, b) => a + Number(b), 0);
  return fail('the_items_cannot_be_added');
}
