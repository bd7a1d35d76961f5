import type { Api } from '../cluster/api.js';
import type { Sighting } from '../cluster/evidence.js';
import { formatKind, type GroupKind, type ObjectRef } from '../cluster/names.js';
import { isTerminating, type KubeObject, ownerReferencesOf, refOf } from '../cluster/objects.js';
import { groupBy } from '../group-by.js';
import { memo } from '../memo.js';
import type { Holding, QuotaHolder } from './report.js';

/** All that is kept of an object to trace its owners. */
export interface Dependent {
  readonly object: ObjectRef;
  readonly owners: readonly ObjectRef[];
  readonly isTerminating: boolean;
}

export function dependentOf(object: KubeObject): Dependent {
  return { object: refOf(object), owners: ownerReferencesOf(object), isTerminating: isTerminating(object) };
}

export type TopOwner = QuotaHolder['owner'];

export function holdingOf({ object, isTerminating }: Dependent, owner: TopOwner, reason?: Holding['reason']): Holding {
  const state = isTerminating ? 'terminating' : owner?.gone ? 'stale' : reason ? 'idle' : 'in-use';
  return { object, state, ...(owner && { owner }), ...(state === 'idle' && reason && { reason }) };
}

/** Ends a circle of owners. */
const MOST_LEVELS = 8;

/** Follows ownerReferences upwards, by one list of each kind. An owner that can't be read is the topmost known. */
export class Ancestry {
  readonly #lists = memo();

  constructor(
    private readonly api: Api,
    private readonly namespace: string | undefined,
    private readonly sight: (owners: readonly ObjectRef[]) => Promise<(owner: ObjectRef) => Sighting>,
  ) {}

  /** Takes complete lists, by kind, that were read for another purpose. */
  learn(known: ReadonlyMap<string, readonly Dependent[]>): void {
    for (const [kind, all] of known) void this.#lists(kind, () => Promise.resolve(all));
  }

  /** Undefined if the kind can't be listed. */
  list(kind: GroupKind): Promise<readonly Dependent[] | undefined> {
    const { api, namespace } = this;
    return this.#lists(formatKind(kind), () =>
      api
        .require(kind)
        .then((resource) => api.collect(resource, { namespace, metadataOnly: true }, dependentOf))
        .catch(() => undefined),
    );
  }

  async topOwners(dependents: readonly Dependent[]): Promise<(dependent: Dependent) => TopOwner> {
    const [found, gone] = [new Map<unknown, Dependent>(), new Set<unknown>()];
    let level = dependents;
    for (let depth = 0; depth < MOST_LEVELS && level.length; depth++) {
      const sought = new Map(level.flatMap(({ owners }) => owners.map((owner) => [owner.uid, owner] as const)));
      const lists = await Promise.all(
        Array.from(groupBy(sought.values(), formatKind).values(), ([kind]) => this.list(kind)),
      );
      level = lists.flatMap((all = []) => all.filter(({ object }) => sought.has(object.uid) && !found.has(object.uid)));
      for (const owner of level) found.set(owner.object.uid, owner);

      // A list may be older than the dependent, so only a fresh read shows that an owner is gone.
      const missing = [...sought.values()].filter(({ uid }) => !found.has(uid));
      const read = await this.sight(missing);
      for (const owner of missing) {
        const seen = read(owner);
        if (seen.state === 'absent' || (seen.state === 'present' && seen.uid !== owner.uid)) gone.add(owner.uid);
      }
    }

    const above = ({ owners }: Dependent, depth = 1): TopOwner => {
      const owner = owners.find(({ uid }) => !gone.has(uid));
      if (!owner) return owners[0] && { ...owners[0], gone: true };
      const next = found.get(owner.uid);
      return (next && depth < MOST_LEVELS && above(next, depth + 1)) || (next?.object ?? owner);
    };
    return above;
  }
}
