import { type ASTNode, type Environment, EvaluationError } from '@marcbachmann/cel-js';
import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import { messageOf } from '../errors.js';
import { LIMITS } from '../limits.js';

/** The library's type checker and evaluator, as far as its documented macro hooks use them. */
interface MacroHost {
  check(node: ASTNode, context: unknown): { readonly name: string };
  getType(name: string): unknown;
  run(node: ASTNode, context: unknown): unknown;
}

const compiled = new LRUCache<string, RE2JS | Error>({ max: 200 });

function re2(pattern: string): RE2JS | Error {
  // A computed pattern comes from an object, and compiling a long one is costly.
  if (pattern.length > LIMITS.expressionLength) return new Error('too long');
  let known = compiled.get(pattern);
  try {
    known ??= RE2JS.compile(pattern);
  } catch (error) {
    known = new Error(messageOf(error).replace('error parsing regexp: ', ''));
  }
  compiled.set(pattern, known);
  return known;
}

function javascript(pattern: string): RegExp | undefined {
  try {
    return new RegExp(pattern);
  } catch {
    return undefined;
  }
}

function invalid(): never {
  throw new EvaluationError({ code: 'invalid_RE2_pattern', message: 'invalid RE2 pattern' });
}

function strictly(pattern: string): RE2JS {
  const found = re2(pattern);
  return found instanceof Error ? invalid() : found;
}

/**
 * The regular expressions of one CEL expression. They are RE2, as in Kubernetes. Config version 1 promised JavaScript's,
 * so `text.matches(pattern)` falls back to those for what RE2 refuses, such as a lookahead.
 */
export class Patterns {
  /** The written-out patterns that need the fallback. */
  readonly javascriptOnly: string[] = [];
  /** Whether a computed pattern has needed it so far. That pattern is an object's content, and so isn't kept. */
  computedJavascript = false;
  #fallback = true;

  /** From now on, a pattern that RE2 refuses makes the expression fail. */
  requireRe2(): void {
    this.#fallback = false;
  }

  /** Throws if the call is given a written-out pattern that could never run. */
  check(call: ASTNode): void {
    if (call.op !== 'call' && call.op !== 'rcall') return;
    const [name] = call.args;
    if (!['matches', 'find', 'findAll'].includes(name)) return;
    const pattern = call.op === 'rcall' ? call.args[2][0] : call.args[1][1];
    if (pattern?.op !== 'value' || typeof pattern.args !== 'string') return;
    const found = re2(pattern.args);
    if (!(found instanceof Error)) return;
    if (name !== 'matches' || call.op !== 'rcall' || !javascript(pattern.args)) {
      throw new Error(`the pattern at character ${pattern.start + 1} is not RE2: ${found.message}`);
    }
    this.javascriptOnly.push(pattern.args);
  }

  matches(text: unknown, pattern: unknown): boolean {
    if (typeof text !== 'string' || typeof pattern !== 'string') {
      throw new EvaluationError({ code: 'no_matching_overload', message: 'matches takes strings' });
    }
    const found = re2(pattern);
    if (!(found instanceof Error)) return found.test(text);
    const fallback = (this.#fallback ? javascript(pattern) : undefined) ?? invalid();
    this.computedJavascript ||= !this.javascriptOnly.includes(pattern);
    return fallback.test(text);
  }
}

/** `patternsOf` gives the patterns of the expression that is being parsed. */
export function registerPatterns(environment: Environment, patternsOf: () => Patterns): void {
  // The built-in `string.matches` can't be registered again. But the parser expands a macro by its name and number of
  // arguments alone, whatever its receiver is declared to be, and so this one takes every such call.
  environment.registerFunction('bytes.matches(ast): bool', (call: { receiver: ASTNode; args: [ASTNode] }) => {
    const operands = [call.receiver, call.args[0]] as const;
    const patterns = patternsOf();
    return {
      async: false,
      typeCheck(checker: MacroHost, _macro: unknown, context: unknown): unknown {
        if (operands.some((operand) => !['string', 'dyn'].includes(checker.check(operand, context).name))) {
          throw new EvaluationError('matches takes strings', call.receiver);
        }
        return checker.getType('bool');
      },
      evaluate: (evaluator: MacroHost, _macro: unknown, context: unknown): boolean =>
        patterns.matches(evaluator.run(operands[0], context), evaluator.run(operands[1], context)),
    };
  });
  environment.registerFunction('matches(string, string): bool', (text: string, pattern: string) =>
    strictly(pattern).test(text),
  );
  environment.registerFunction(
    'string.find(string): string',
    (text: string, pattern: string) => findAll(text, pattern, 1n)[0] ?? '',
  );
  environment.registerFunction('string.findAll(string): list<string>', (text: string, pattern: string) =>
    findAll(text, pattern, -1n),
  );
  environment.registerFunction('string.findAll(string, int): list<string>', findAll);
}

/** A negative `most` means all. */
function findAll(text: string, pattern: string, most: bigint): string[] {
  const matcher = strictly(pattern).matcher(text);
  const found: string[] = [];
  while ((most < 0 || found.length < most) && matcher.find()) found.push(matcher.group() ?? '');
  return found;
}
