import { formatKind } from '../cluster/names.js';
import { run } from '../reconcile/run.js';
import type { Runtime } from '../reconcile/runtime.js';
import { matchesGlob } from '../format/glob.js';
import type { RuleConfig } from '../rules/registry.js';
import type { Inventory } from './inventory.js';
import type { Obstacle } from './obstacle.js';
import type { ScanReader } from './reader.js';

/** What the runtime's rules, which are the presets, would release in a dry run. */
export async function findStaleRecords(
  survey: ScanReader,
  inventory: Inventory,
  runtime: Runtime,
): Promise<Obstacle[]> {
  const { api, terms } = survey;
  const rules = runtime.config.rules.filter((rule) => mayFindAny(rule, inventory)).map(({ name }) => name);
  if (rules.length === 0) return [];

  const scope = { cluster: api.plane.name, namespace: terms.namespace, rules };
  // The brake would hide from a dry run the very leaks that are largest.
  const { findings, errors } = await run(runtime, [scope], { force: true, signal: api.options.signal });
  const unread = findings.filter(({ outcome, retryable }) => outcome === 'unknown' && retryable);
  for (const { rule, message } of [...errors, ...unread.map(({ rule, reason }) => ({ rule, message: reason }))]) {
    survey.fail(`the records of ${rule ?? 'the presets'}`, new Error(message));
  }

  const claimRules = new Set(runtime.config.rules.filter(({ type }) => type === 'claim').map(({ name }) => name));
  return findings
    .filter(({ outcome }) => outcome === 'planned')
    .map(({ rule, holder, entry, reason }) => ({
      object: holder,
      problem: {
        type: 'stale-record',
        rule,
        preset: rule,
        deletes: claimRules.has(rule),
        ...(entry !== undefined && { entry }),
      },
      cause: `The preset ${rule} finds stale records`,
      reason: `${entry === undefined ? '' : `${entry}: `}${reason}.`,
      risk: 'Low: a sweep checks each record afresh, and journals it before it writes.',
      fix: `Run reclaim sweep --preset ${rule}, and then again with --apply.`,
      curable: true,
      waitsFor: [],
    }));
}

/** A preset lists its holders again, and whole. The inventory often shows that it would find nothing in them. */
function mayFindAny(rule: RuleConfig, { sizes, terminating }: Inventory): boolean {
  if (rule.type !== 'finalizer') return Boolean(sizes.get(formatKind(rule.holder)));
  const patterns = [rule.finalizer].flat();
  return terminating.some(({ finalizers }) =>
    finalizers.some(({ name }) => patterns.some((pattern) => matchesGlob(pattern, name))),
  );
}
