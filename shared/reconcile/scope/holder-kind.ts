import { Api } from '../../cluster/api.js';
import type { Resource } from '../../cluster/objects.js';
import { formatKind } from '../../cluster/names.js';
import type { Rule } from '../../rules/rule.js';
import type { Found } from '../result.js';
import type { Work } from './work.js';

/** For events, a preset's system that wasn't installed this long ago is taken not to be installed now. */
const UNSERVED_MEMORY_MS = 30_000;

/** One kind, unless the rule is about a whole group. */
export type HolderKinds = readonly [Resource, ...Resource[]];

/** The rule's holder kinds that the scope reaches. A selected preset whose system isn't installed is noted as skipped. */
export async function holderKindsIn(
  { plane, scope, rules }: Work,
  rule: Rule,
  { skipped, warnings }: Found,
  signal: AbortSignal,
): Promise<HolderKinds | undefined> {
  const api = new Api(plane, { writable: false, signal });
  const place = { cluster: plane.name, rule: rule.config.name };
  const missAgeMs = scope.hints ? UNSERVED_MEMORY_MS : 0;
  const served = await resolveHolder(api, rule, missAgeMs);
  if (!served && rules.includes(rule)) {
    skipped.push({ ...place, message: `${formatKind(rule.config.holder)} is not served` });
    const message = await renameWarning(api, rule, missAgeMs);
    if (message) warnings.push({ ...place, message });
  }
  const [first, ...others] = (served ?? []).filter(({ namespaced }) => namespaced || scope.namespace === undefined);
  return first && [first, ...others];
}

/** Undefined for a preset whose system isn't installed here. In a user's own rule, that is most likely a typo. */
export async function resolveHolder(api: Api, { config }: Rule, missAgeMs = 0): Promise<HolderKinds | undefined> {
  const [first, ...others] = await api.resolveAll(config.holder, missAgeMs);
  if (first) return [first, ...others];
  if (config.preset) return undefined;
  throw new Error(`${formatKind(config.holder)} is not served: check the rule's holder.group and holder.kind`);
}

/**
 * For a preset whose holder kind isn't served. If its group is, the system is installed and may have renamed the kind,
 * which would otherwise switch the preset off in silence.
 */
export async function renameWarning(api: Api, { config }: Rule, missAgeMs = 0): Promise<string | undefined> {
  if (!(await api.find(config.holder.group, () => true, missAgeMs))) return undefined;
  return `${formatKind(config.holder)} is not served although its group is, so the preset does nothing here; if the kind was renamed, override holder.kind`;
}
