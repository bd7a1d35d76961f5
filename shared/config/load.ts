import { closeSync, openSync, readSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import type * as z from 'zod';
import { ConfigError, messageOf } from '../errors.js';
import { isObject, type JsonObject } from '../format/json.js';
import { decodeText } from '../format/text.js';
import { LIMITS } from '../limits.js';
import { brake } from '../rules/schema.js';
import { withDefaults } from '../rules/waiting.js';
import { readDocument, TOO_LARGE } from './document.js';
import { formatProblem, type ConfigIssue, problemsOf } from './issues.js';
import { keysAsInPreset, presetNames, withPreset } from './presets.js';
import { type Config, schema } from './schema.js';

/** Top-level keys that replace the document's, as `--journal` does. */
export type Overrides = Readonly<Record<string, unknown>>;

const MOST_PROBLEMS = 10;

/** Reads a config file. Paths in it are relative to the file. Throws a ConfigError that names each wrong place. */
export function loadConfig(path: string, overrides: Overrides = {}): Config {
  let text: string;
  try {
    text = decodeText(readBounded(path));
  } catch (error) {
    throw new ConfigError(`cannot read the config ${path}: ${messageOf(error)}`);
  }
  return withPathsFrom(resolve(path), parseConfig(text, path, overrides));
}

/** A pipe has no size to ask for. The room is for UTF-16, which takes two bytes for each of ASCII's. */
function readBounded(path: string): Buffer {
  const buffer = Buffer.alloc(2 * LIMITS.configBytes + 3);
  const file = openSync(path, 'r');
  try {
    for (let size = 0; size < buffer.length;) {
      const read = readSync(file, buffer, size, buffer.length - size, null);
      if (read === 0) return buffer.subarray(0, size);
      size += read;
    }
    throw new Error(TOO_LARGE);
  } finally {
    closeSync(file);
  }
}

/** Reads a config from YAML or JSON text. `source` names it in errors. */
export function parseConfig(text: string, source = 'config', overrides: Overrides = {}): Config {
  const document = readDocument(text, source);
  if (!isObject(document.value))
    throw new ConfigError(`${source}: expected a map with keys such as clusters and rules`);
  return check({ ...document.value, ...overrides }, (problem) => `${source}:${document.lineOf(problem.path)}: `);
}

/** Checks a config that is given as an object. */
export function defineConfig(value: Readonly<Record<string, unknown>>): Config {
  return check(value, () => '');
}

function check(value: Readonly<Record<string, unknown>>, placeOf: (problem: ConfigIssue) => string): Config {
  let problems: ConfigIssue[] = [];
  let { rules } = value;
  // Counted first, as one short line stands for a whole preset and its expressions.
  if (Array.isArray(rules) && rules.length > LIMITS.rules) {
    problems.push({ path: ['rules'], message: `more than the limit of ${LIMITS.rules} rules` });
  } else if (Array.isArray(rules))
    rules = rules.map((rule, index) => withBrake(expand(rule, index, problems), value.brake));
  if (problems.length === 0) {
    // Compiling a schema pays only if it is used often, and this one is used once, during a cold start.
    const result = schema.safeParse({ ...value, rules }, { reportInput: true, jitless: true });
    if (result.success) return withOrigins(result.data, value.mode, rules);
    problems = problemsOf(result.error.issues);
  }
  const lines = problems.slice(0, MOST_PROBLEMS).map((problem) => placeOf(problem) + formatProblem(problem));
  if (problems.length > MOST_PROBLEMS) lines.push(`and ${problems.length - MOST_PROBLEMS} more`);
  throw new ConfigError(lines.join('\n'));
}

function expand(rule: unknown, index: number, problems: ConfigIssue[]): unknown {
  if (!isObject(rule) || typeof rule.preset !== 'string') return rule;
  if (presetNames().includes(rule.preset)) return withPreset(rule.preset, rule);
  const message = `unknown preset "${rule.preset}"; the presets are: ${presetNames().join(', ')}`;
  problems.push({ path: ['rules', index, 'preset'], message });
  return rule;
}

/** A top-level brake that is wrong is reported once, at its own place. */
function withBrake(rule: unknown, fallback: unknown): unknown {
  if (!isObject(rule) || !isObject(fallback) || !brake.safeParse(fallback).success) return rule;
  return isObject(rule.brake) || rule.brake === undefined ? { ...rule, brake: { ...fallback, ...rule.brake } } : rule;
}

/** For a caller that asks for writes: nothing overrides a written `mode: dry-run`. */
export function checkApply({ saysDryRun }: Config): void {
  if (!saysDryRun) return;
  throw new ConfigError(
    '--apply was given, but the config says mode: dry-run; remove that line, or change it to mode: enforce',
  );
}

/** Adds what only the document shows: what its author wrote, as opposed to a default or a preset. */
function withOrigins(config: z.output<typeof schema>, mode: unknown, rules: unknown): Config {
  return {
    ...config,
    ...(mode === 'dry-run' && { saysDryRun: true }),
    rules: config.rules.map((rule, index) =>
      withDefaults(rule, rule.preset ? keysAsInPreset(rule.preset, (rules as JsonObject[])[index] ?? {}) : []),
    ),
  };
}

function withPathsFrom(file: string, config: Config): Config {
  const local = (path: string | undefined): string | undefined =>
    path && resolve(dirname(file), path.replace(/^~(?=\/)/, homedir()));
  return {
    ...config,
    journal: config.journal && { ...config.journal, file: local(config.journal.file) },
    notify: config.notify.map((target) => ({ ...target, urlFile: local(target.urlFile) })),
    clusters: config.clusters.map((cluster) => ({
      ...cluster,
      source: { file, declared: cluster },
      caFile: local(cluster.caFile),
      tokenFile: local(cluster.tokenFile),
      kubeconfig: cluster.kubeconfig && { ...cluster.kubeconfig, path: local(cluster.kubeconfig.path) },
    })),
  };
}
