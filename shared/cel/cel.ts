import { Environment } from '@marcbachmann/cel-js';
import { messageOf } from '../errors.js';
import { LIMITS } from '../limits.js';
import { memo } from '../memo.js';
import { OverBudget, withinBudget } from './budget.js';
import { registerFunctions, registerRewrites } from './functions.js';
import { checkPattern } from './patterns.js';
import { nodesOf, rewrite } from './rewrite.js';
import { shortcutFor } from './shortcut.js';
import { celValue } from './values.js';
import type { Path } from '../format/path.js';
import { isObject, type JsonObject } from '../format/json.js';
import { areMetadata, fieldsRead, keysSpelled, type SpelledKeys } from './fields.js';

/** Every expression may also read `now`, which is given as milliseconds on the API server's clock. */
export type Variables = Readonly<Record<string, unknown> & { now?: number }>;

/** A compiled CEL expression. It throws an Error whose message quotes the expression and none of its input. */
export interface Expression<T> {
  (variables: Variables): T;
  readonly source: string;
  readonly spelled: SpelledKeys;
  /** The fields of that variable on which its result can depend. */
  fieldsOf(variable: string): Path[];
  /** Whether it can do with an object of which only the metadata was read, as that variable. */
  readsOnlyMetadata(variable: string): boolean;
}

export interface ResultType<T> {
  /** CEL's name for the type. */
  readonly name: string;
  accepts(value: unknown): value is T;
}

export const BOOL: ResultType<boolean> = { name: 'bool', accepts: (value) => typeof value === 'boolean' };
export const STRING: ResultType<string> = { name: 'string', accepts: (value) => typeof value === 'string' };
export const LIST: ResultType<unknown[]> = { name: 'list', accepts: (value) => Array.isArray(value) };
export const MAP: ResultType<JsonObject | Map<string, unknown>> = {
  name: 'map',
  accepts: (value): value is JsonObject =>
    value instanceof Map || (isObject(value) && Object.getPrototypeOf(value) === Object.prototype),
};

const base = new Environment({
  enableOptionalTypes: true,
  homogeneousAggregateLiterals: false,
  limits: { maxDepth: LIMITS.expressionDepth },
}).registerVariable('now', 'google.protobuf.Timestamp');
registerFunctions(base);

/** Runs expressions once they are checked and rewritten, which makes them deeper. */
const runner = base.clone({ unlistedVariablesAreDyn: true, limits: { maxDepth: 8 * LIMITS.expressionDepth } });
registerRewrites(runner);

const checkers = memo();

/** Throws if the source doesn't parse, uses a variable that isn't among `names`, or has the wrong type. */
export function compile<T>(source: string, names: readonly string[], type: ResultType<T>): Expression<T> {
  if (source.length > LIMITS.expressionLength) {
    throw new Error(`the expression is longer than the limit of ${LIMITS.expressionLength} characters`);
  }
  const environment = checkers(names.join(), () =>
    names.reduce((known, name) => known.registerVariable(name, 'dyn'), base.clone()),
  );
  const { valid, error, type: actual = 'dyn' } = environment.check(source);
  if (!valid) {
    // A long chain of operators has no depth that the parser counts, and overflows the type checker's stack.
    if ((error as unknown) instanceof RangeError || error?.summary.includes('maxDepth')) {
      throw new Error(`the expression is nested deeper than the limit of ${LIMITS.expressionDepth} levels`);
    }
    throw new Error(`${error?.summary ?? 'invalid'} at character ${(error?.range?.start ?? 0) + 1}`);
  }
  if (actual !== 'dyn' && !actual.startsWith(type.name)) throw new Error(`it yields ${actual}, not ${type.name}`);

  const { ast } = environment.parse(source);
  const nodes = nodesOf(ast);
  nodes.forEach(checkPattern);

  const program = runner.parse(rewrite(ast));
  const shortcut = shortcutFor(ast);
  const shown = `\`${source.trim().replace(/\s+/g, ' ')}\``;
  const evaluate = (variables: Variables): T => {
    let value: unknown = shortcut?.(variables);
    if (type.accepts(value)) return value;
    try {
      const input = Object.fromEntries(names.map((name) => [name, celValue(variables[name])]));
      // With an invalid date every comparison would be false, and its negation true. Without `now`, the expression fails.
      if (variables.now !== undefined && !Number.isNaN(variables.now)) input.now = new Date(variables.now);
      value = withinBudget(() => program(input));
    } catch (cause) {
      throw new Error(`${shown} failed: ${describeFailure(cause, source)}`, { cause });
    }
    if (!type.accepts(value)) throw new Error(`${shown} did not yield a ${type.name}`);
    return value;
  };
  const fields = new Map(names.map((name) => [name, fieldsRead(nodes, name)]));
  return Object.assign(evaluate, {
    source,
    spelled: keysSpelled(ast),
    fieldsOf: (variable: string) => fields.get(variable) ?? [],
    readsOnlyMetadata: (variable: string) => areMetadata(fields.get(variable) ?? []),
  });
}

/** The library's messages can quote data, so only a key that the expression itself spells is repeated. */
function describeFailure(error: unknown, source: string): string {
  if (error instanceof OverBudget) return error.message;
  const key = /^No such key: (.*)/.exec(messageOf(error))?.[1];
  if (key !== undefined && source.includes(key)) return `no such key: ${key}`;
  return isObject(error) && typeof error.code === 'string' ? error.code.replaceAll('_', ' ') : 'evaluation error';
}
