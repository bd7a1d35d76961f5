import { Api } from '../cluster/api.js';
import { distinctKinds, formatKind, type GroupKind, type ObjectRef } from '../cluster/names.js';
import { afterCollector } from './collector.js';
import { type ListedObject, listedOf } from './listed.js';
import { referenceJudge, type ReferenceJudgement } from './references.js';
import type { Scene } from './scene.js';

/** An object with an ownerReference that is not sound. */
export interface FlawedDependent {
  readonly listed: ListedObject;
  readonly judgements: readonly ReferenceJudgement[];
  /** Those of them whose owner a fresh read has shown gone. */
  readonly gone: readonly GoneOwner[];
  /** The garbage collector is at work, and may yet get to it. */
  readonly isLate: boolean;
}

export interface GoneOwner extends ReferenceJudgement {
  /** Its name now belongs to an object with another UID. */
  readonly hasNamesake: boolean;
  /** Its kind couldn't be listed in the other namespaces. */
  readonly mayBeElsewhere: boolean;
}

/** Flawed ownerReferences: suspected from the inventory, proved by fresh reads, and then seen to last. */
export async function flawedDependents(scene: Scene): Promise<FlawedDependent[]> {
  const { inventory, reader } = scene;
  const judge = referenceJudge(inventory);
  const judgeAll = ({ object, references }: ListedObject): ReferenceJudgement[] =>
    references.map((each) => judge(object, each));
  const ownersThatAre = (state: ReferenceJudgement['state'], among: readonly ListedObject[]): ObjectRef[] =>
    among
      .flatMap(judgeAll)
      .filter((each) => each.state === state && !reader.skips(each.owner))
      .map(({ owner }) => owner);
  const suspects = inventory.dependents.filter((listed) =>
    judgeAll(listed).some(({ state }) => state !== 'sound' && state !== 'unknown'),
  );
  if (suspects.length === 0) return [];

  const unowned = suspects.filter((listed) => ownersThatAre('missing', [listed]).length > 0);
  const { searched, elsewhere } = await beyondNamespace(scene, [
    ...ownersThatAre('missing', unowned),
    ...unowned.map(({ object }) => object),
  ]);
  // Of a kind that couldn't be listed, every owner is missing, and asking for each would fail as often.
  const wasListed = (kind: GroupKind): boolean => inventory.objectsOf(kind) !== undefined || searched(kind);
  const missingAmong = (some: readonly ListedObject[], isKnown: typeof searched): [ListedObject, ObjectRef[]][] =>
    some.map((listed) => [listed, ownersThatAre('missing', [listed]).filter(isKnown)]);
  const own = missingAmong(unowned, wasListed);
  const [{ read, left, isLate }, newKinds] = await Promise.all([
    afterCollector(
      scene,
      new Map([...own, ...missingAmong(elsewhere, searched)]),
      own.flatMap(([, owners]) => owners),
    ),
    servedSince(scene, ownersThatAre('unserved-kind', suspects)),
  ]);

  const examine = (listed: ListedObject): Omit<FlawedDependent, 'isLate'> => {
    const judgements = judgeAll(listed).map((each) =>
      each.state === 'unserved-kind' && newKinds.has(formatKind(each.owner))
        ? { ...each, state: 'unknown' as const }
        : each,
    );
    const gone = judgements.flatMap((judgement) => {
      const { state, owner } = judgement;
      const sighting = state === 'missing' ? read(owner) : undefined;
      const hasNamesake = sighting?.state === 'present' && sighting.uid !== owner.uid;
      const mayBeElsewhere = owner.namespace !== undefined && !searched(owner);
      return sighting?.state === 'absent' || hasNamesake ? { ...judgement, hasNamesake, mayBeElsewhere } : [];
    });
    return { listed, judgements, gone };
  };
  return suspects.flatMap((listed) => {
    const first = examine(listed);
    if (first.gone.length === 0) return { ...first, isLate: false };
    const now = left.get(listed);
    return now ? { ...first, listed: now, isLate } : [];
  });
}

/**
 * A scan of one namespace lists these kinds everywhere: an owner that it lacks may live in another, and the collector's
 * backlog may lie there too.
 */
async function beyondNamespace(
  { inventory, reader }: Scene,
  kinds: readonly GroupKind[],
): Promise<{ searched: (kind: GroupKind) => boolean; elsewhere: ListedObject[] }> {
  const { namespace } = reader.terms;
  if (namespace === undefined) return { searched: (kind) => inventory.objectsOf(kind) !== undefined, elsewhere: [] };
  const searches = distinctKinds(kinds).map(async (kind) => {
    const resource = await reader.api.require(kind);
    const found = await reader.collect(kind, { metadataOnly: true }, (item) =>
      inventory.withUid(item.metadata.uid) ? undefined : listedOf(resource, item, false),
    );
    return found ? [[formatKind(kind), found] as const] : [];
  });
  const found = new Map((await Promise.all(searches)).flat());
  const all = [...found.values()].flat();
  for (const listed of all) inventory.index(listed);
  return { searched: (kind) => found.has(formatKind(kind)), elsewhere: all };
}

/** Those of these kinds that may have been installed while the scan ran. */
async function servedSince({ reader }: Scene, owners: readonly ObjectRef[]): Promise<Set<string>> {
  const api = new Api(reader.api.plane, reader.api.options);
  const checks = distinctKinds(owners).map(async (kind) =>
    (await reader.attempt(kind, async () => !(await api.resolve(kind)))) ? [] : formatKind(kind),
  );
  return new Set((await Promise.all(checks)).flat());
}
