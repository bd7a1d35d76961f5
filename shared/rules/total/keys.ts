import { relistingPages } from '../../cluster/api.js';
import type { Evidence } from '../../cluster/evidence.js';
import { formatKind } from '../../cluster/names.js';
import type { KubeObject } from '../../cluster/objects.js';
import { amountsOf } from '../amounts.js';
import { type Uncounted, unread } from '../correction/source.js';
import type { TotalConfig } from './schema.js';

/** The keys that a total may set to 0. Any other may be another controller's, as `pods` is in a quota that also limits storage. */
export interface ComputedKeys {
  readonly keys: ReadonlySet<string>;
  readonly others: Uncounted;
}

const FOREIGN = { uncounted: "the rule's amounts don't name it, and no member has it" };

/** Reads the members of the whole control plane only if `amounts` itself doesn't settle the keys that are `wanted`. */
export async function readComputedKeys(
  members: TotalConfig['members'],
  wanted: readonly string[],
  evidence: Evidence,
): Promise<ComputedKeys> {
  const { spelled } = members.amounts;
  const keys = new Set(spelled.keys);
  const open = [...new Set(wanted)].filter((key) => !keys.has(key)).sort();
  if (spelled.areAll || open.length === 0) return { keys, others: FOREIGN };
  try {
    for (const key of await evidence.once(`keys ${JSON.stringify(open)}`, () => keysOfMembers(members, open, evidence)))
      keys.add(key);
    return { keys, others: FOREIGN };
  } catch (error) {
    evidence.api.options.signal?.throwIfAborted();
    return { keys, others: unread(`cannot list ${formatKind(members)} in all namespaces`, error) };
  }
}

/** The keys that members have. It stops at the page by which it has seen all that are `wanted`. */
async function keysOfMembers(
  members: TotalConfig['members'],
  wanted: readonly string[],
  { api, since: now }: Evidence,
): Promise<Set<string>> {
  const { labelSelector, when, refs, amounts } = members;
  const keysOf = (object: KubeObject): Iterable<string> => {
    try {
      const isMember = when?.({ object, now }) !== false && refs({ object, now }).some(Boolean);
      return isMember ? amountsOf(amounts, { object, now }).keys() : [];
    } catch {
      // The total that this object belongs to is unknown, and says why.
      return [];
    }
  };
  const keys = new Set<string>();
  const metadataOnly = [when, refs, amounts].every((it) => it?.readsOnlyMetadata('object') ?? true);
  const resource = await api.require(members);
  for await (const { items } of relistingPages(() => api.pages(resource, { labelSelector, metadataOnly }))) {
    for (const key of items.flatMap((object) => [...keysOf(object)])) keys.add(key);
    if (wanted.every((key) => keys.has(key))) break;
  }
  return keys;
}
