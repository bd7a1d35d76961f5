import type { ASTNode } from '@marcbachmann/cel-js';
import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import { messageOf } from '../errors.js';
import { LIMITS } from '../limits.js';

const compiled = new LRUCache<string, RE2JS | Error>({
  max: 200,
  memoMethod(pattern) {
    try {
      return RE2JS.compile(pattern);
    } catch (error) {
      return new Error(messageOf(error).replace('error parsing regexp: ', ''));
    }
  },
});

/** Patterns are RE2, as in Kubernetes, and so take linear time. */
export function re2(pattern: string): RE2JS | Error {
  // A computed pattern comes from an object, and compiling a long one is costly.
  return pattern.length > LIMITS.expressionLength ? new Error('too long') : compiled.memo(pattern);
}

/** Throws if this is a call with a written-out pattern that could never run. */
export function checkPattern({ op, args }: ASTNode): void {
  if ((op !== 'call' && op !== 'rcall') || !['matches', 'find', 'findAll'].includes(args[0])) return;
  const pattern = op === 'rcall' ? args[2][0] : args[1][1];
  if (pattern?.op !== 'value' || typeof pattern.args !== 'string') return;
  const found = re2(pattern.args);
  if (found instanceof Error)
    throw new Error(`the pattern at character ${pattern.start + 1} is not RE2: ${found.message}`);
}
