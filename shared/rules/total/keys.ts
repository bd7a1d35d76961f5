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
  if (spelled.areAll || wanted.every((key) => keys.has(key))) return { keys, others: FOREIGN };
  try {
    for (const key of await evidence.once('keys', () => keysOfAll(members, evidence))) keys.add(key);
    return { keys, others: FOREIGN };
  } catch (error) {
    evidence.api.options.signal?.throwIfAborted();
    return { keys, others: unread(`cannot list ${formatKind(members)} in all namespaces`, error) };
  }
}

async function keysOfAll(members: TotalConfig['members'], { api, since: now }: Evidence): Promise<Set<string>> {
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
  await api.collect(await api.require(members), { labelSelector, metadataOnly }, (object) => {
    for (const key of keysOf(object)) keys.add(key);
  });
  return keys;
}
