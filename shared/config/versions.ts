import { ConfigError } from '../errors.js';
import type { CommonConfig } from '../rules/schema.js';
import { expressionsIn } from './expressions.js';
import type { Problem } from './issues.js';
import type { Config } from './schema.js';

/** All that config version 2 does differently. Version 1 goes on in each case, and warns with these words. */
const VERSION_2 = {
  unprovenMapping: 'holds what is due under it',
  applyInDryRun: 'refuses that',
  systemHolder: 'keeps them',
  unvouchedForce: 'ignores it',
  javascriptPattern: 'refuses it',
} as const;

export type Difference = keyof typeof VERSION_2;

export function isStrict({ version }: Pick<Config, 'version'>): boolean {
  return version >= 2;
}

/** Version 1's warning, where version 2 would have stopped. */
export function lenientWarning(difference: Difference, what: string): string {
  return `${what} (config version 2 ${VERSION_2[difference]})`;
}

export interface Objection extends Problem {
  readonly difference: Difference;
}

/** What version 2 refuses in a rule. The paths start at the rule. */
export function objectionsTo(rule: CommonConfig): Objection[] {
  const objections: Objection[] = [];
  for (const { path, expression } of expressionsIn(rule)) {
    const { javascriptOnly, computedJavascript } = expression.patterns;
    const patterns = javascriptOnly.map((pattern) => `the pattern ${JSON.stringify(pattern)}`);
    for (const pattern of computedJavascript ? [...patterns, 'a computed pattern'] : patterns) {
      const message = `${pattern} is JavaScript's and not RE2, which has no lookarounds or backreferences`;
      objections.push({ difference: 'javascriptPattern', path, message });
    }
  }
  return objections;
}

/** For a caller that asks for writes. Returns version 1's warnings, and throws version 2's refusal. */
export function checkApply(config: Config): string[] {
  if (!config.saysDryRun) return [];
  const what = '--apply was given, but the config says mode: dry-run';
  if (isStrict(config)) throw new ConfigError(`${what}; remove that line, or change it to mode: enforce`);
  return [lenientWarning('applyInDryRun', `${what}, and writes are made all the same`)];
}
