import { Evidence } from '../cluster/evidence.js';
import { labelMatcher } from '../cluster/saved/selectors.js';
import type { KubeObject } from '../cluster/objects.js';
import { defineConfig } from '../config/load.js';
import type { Decision } from '../rules/decision.js';
import { recordsOf } from '../rules/holders.js';
import { buildRules, type RuleConfig } from '../rules/registry.js';
import type { QuotaReader } from './reader.js';

// A quota system's preset already says how its objects are read and when one is stale, so the report asks it.

/** A fleet would otherwise compile a preset once for each control plane. */
const loaded = new Map<string, RuleConfig>();

export function presetConfig<T extends RuleConfig['type']>(preset: string, type: T): Extract<RuleConfig, { type: T }> {
  const config = loaded.get(preset) ?? defineConfig({ rules: [{ preset }] }).rules[0];
  if (config?.type !== type) throw new Error(`the preset ${preset} is no ${type} rule`);
  loaded.set(preset, config);
  return config as Extract<RuleConfig, { type: T }>;
}

/** By UID, what a claim rule makes of those of these holders that it selects. */
export async function judge(
  reader: QuotaReader,
  config: RuleConfig,
  holders: readonly KubeObject[],
): Promise<Map<string, Decision>> {
  const { api } = reader;
  const [rule] = buildRules([config]);
  const isSelected = labelMatcher(config.holder.labelSelector ?? '');
  if (!rule || !isSelected || holders.length === 0) return new Map();
  const records = holders.filter(isSelected).flatMap((holder) => recordsOf(rule, holder, api.now()));
  const decisions = await rule.assess(records, {
    evidence: new Evidence(api),
    resource: await api.require(config.holder),
  });
  for (const { outcome, record, reason, retryable } of decisions)
    if (outcome === 'unknown') reader.doubt(record.owners[0] ?? config.holder, reason, retryable);
  return new Map(decisions.map((decision) => [decision.record.holder.metadata.uid, decision]));
}
