import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { contextNames, loadKubeconfig } from '../shared/cluster/kubeconfig.js';
import type { ClusterConfig } from '../shared/config/clusters.js';
import { defineConfig, loadConfig } from '../shared/config/load.js';
import { DEFAULT_PRESETS, presetNames } from '../shared/config/presets.js';
import type { Config } from '../shared/config/schema.js';
import { ConfigError } from '../shared/errors.js';
import { matchesGlob } from '../shared/format/glob.js';
import type { RuleConfig } from '../shared/rules/registry.js';
import type { Flags } from './flags.js';

/** The config that the flags amount to. With none at all: the current context, and the default presets. */
export function configFrom(flags: Flags): Config {
  const config = offlineConfigFrom(flags);
  return { ...config, clusters: clustersFrom(flags, config.clusters) };
}

/** The same for a command that needs no cluster, and so no kubeconfig. */
export function offlineConfigFrom(flags: Flags): Config {
  const journal = flags.journal === undefined ? undefined : { file: resolve(flags.journal) };
  const config = flags.config === undefined ? defineConfig({}) : loadConfig(flags.config, journal && { journal });
  return {
    ...config,
    rules: rulesFrom(flags, config),
    journal: journal ?? config.journal ?? { file: join(stateFolder(), 'kube-reclaim', 'journal.jsonl') },
  };
}

function stateFolder(): string {
  return process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state');
}

/** The configured rules all stay, as a `releaseFirst` finalizer waits for their records whichever rules are selected. */
function rulesFrom({ config, preset: presets }: Flags, { brake, rules: configured }: Config): RuleConfig[] {
  const added = [...new Set(presets ?? (config === undefined ? DEFAULT_PRESETS : []))].flatMap((preset) => {
    if (!presetNames().includes(preset))
      throw new ConfigError(`--preset: unknown preset "${preset}"; the presets are: ${presetNames().join(', ')}`);
    return configured.some((rule) => standsFor(rule, preset)) ? [] : defineConfig({ brake, rules: [{ preset }] }).rules;
  });
  return [...configured, ...added];
}

/** A config's own version of a preset, tuned or copied, is the one that runs: it may say `mode: dry-run`. */
function standsFor(rule: RuleConfig, preset: string): boolean {
  return rule.preset === preset || rule.name === preset;
}

/** The names of the rules that `--preset` and `--rule` both select, or undefined for all. */
export function selectedRules(
  { preset: presets, rule: names }: Flags,
  rules: readonly RuleConfig[],
): string[] | undefined {
  if (!presets) return names;
  const chosen = rules.filter((rule) => presets.some((preset) => standsFor(rule, preset))).map(({ name }) => name);
  const other = names?.find((name) => !chosen.includes(name));
  if (other !== undefined)
    throw new ConfigError(`unknown rule "${other}"; with --preset, the rules are: ${chosen.join(', ')}`);
  return names ?? chosen;
}

function clustersFrom(
  { config, kubeconfig: path, context, allContexts, cluster: pattern = '*' }: Flags,
  configured: ClusterConfig[],
): ClusterConfig[] {
  if (configured.length === 0) {
    const names = allContexts ? contextNames({ path }) : [loadKubeconfig({ path, context }).context];
    if (names.length === 0) throw new ConfigError('--all-contexts: the kubeconfig has no contexts');
    const source = config === undefined ? undefined : { file: resolve(config) };
    return names.map((name) => ({ name, kubeconfig: { path, context: name }, source }));
  }
  if (allContexts) throw new ConfigError('--all-contexts would have no effect, as the config names its own clusters');
  const matching = configured.filter(({ name }) => matchesGlob(pattern, name) || pattern.startsWith(`${name}/`));
  const chosen = matching.length ? matching : configured;
  // Someone who names a context believes that it is the one to be swept.
  for (const [flag, key, value] of [
    ['--kubeconfig', 'path', path && resolve(path)],
    ['--context', 'context', context],
  ] as const) {
    const other = chosen.find(({ kubeconfig }) => !kubeconfig || ![undefined, value].includes(kubeconfig[key]));
    if (value !== undefined && other) {
      throw new ConfigError(
        `${flag} would have no effect on the config's cluster ${other.name}; choose clusters with --cluster`,
      );
    }
  }
  return configured.map(({ kubeconfig, ...cluster }) => ({
    ...cluster,
    kubeconfig: kubeconfig && { path: kubeconfig.path ?? path, context: kubeconfig.context ?? context },
  }));
}
