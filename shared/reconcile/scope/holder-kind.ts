import type { Api } from '../../cluster/api.js';
import type { Resource } from '../../cluster/objects.js';
import { formatKind } from '../../cluster/names.js';
import type { Rule } from '../../rules/rule.js';

/** One kind, unless the rule is about a whole group. */
export type HolderKinds = readonly [Resource, ...Resource[]];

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
