import type { Settled, WrittenConfig } from './schema.js';

// Safety rules 11, 17 and 18, as far as a rule's config decides them: how long absence must last, whether a record must
// once have been seen in use, and so whether the rule needs the memory.

/** A wait of up to this long is sat out in the run, and a longer one is remembered. */
export const LONGEST_WAIT_IN_RUN = 60_000;

const DEFAULT_WAIT = 10 * 60_000;

/** The memory lets the brake count a loss that arrives event by event, and a few records at a time. */
const BRAKE_COUNT = { withMemory: 10, without: 100 };

const OWNER_KEYS = ['owner', 'usedBy', 'ledgers'] as const;

type WrittenRule = WrittenConfig & Partial<Record<(typeof OWNER_KEYS)[number] | 'releaseFirst', unknown>>;

/**
 * The keys by which a rule names owners that may come back, or be yet to come. An ownerReference has a UID, which never
 * returns, and `releaseFirst` keeps the owner in sight.
 */
export function ownerKeysOf(rule: WrittenRule): string[] {
  return rule.releaseFirst ? [] : OWNER_KEYS.filter((key) => rule[key] !== undefined);
}

/** Fills in the defaults that depend on the rest of the rule. */
export function withDefaults<T extends WrittenRule>(rule: T, fromPreset: readonly string[]): Settled<T> {
  const keys = ownerKeysOf(rule);
  const trusted = rule.trusted ?? keys.every((key) => fromPreset.includes(key));
  const confirmAfter = rule.confirmAfter ?? (keys.length ? DEFAULT_WAIT : 0);
  const mustBeSeenLive = keys.length > 0 && !trusted;
  const remembers = mustBeSeenLive || confirmAfter > LONGEST_WAIT_IN_RUN;
  const count = rule.brake.count ?? (remembers ? BRAKE_COUNT.withMemory : BRAKE_COUNT.without);
  return { ...rule, fromPreset, confirmAfter, mustBeSeenLive, remembers, brake: { ...rule.brake, count } };
}
