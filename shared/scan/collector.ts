import type { Sighting } from '../cluster/evidence.js';
import { formatKind, type ObjectRef } from '../cluster/names.js';
import type { KubeObject } from '../cluster/objects.js';
import type { ListedObject } from './listed.js';
import type { Scene } from './scene.js';

/** A collector with a backlog works in bursts, up to some 3 s apart. */
const QUIET_MS = 5000;
const MOST_LOOKS = 3;

/** What the collector changes in a dependent, and the labels, which the inventory leaves out. */
const FIELDS = ['deletionTimestamp', 'ownerReferences', 'labels'].map((field) => ['metadata', field]);

export interface AfterCollector {
  /** The owners, read after their dependents, so that a missing one is really gone. */
  readonly read: (owner: ObjectRef) => Sighting;
  /** The dependents that the collector has left alone, each with its labels. */
  readonly left: ReadonlyMap<ListedObject, ListedObject>;
  /** The collector is at work, and may yet get to them. */
  readonly isLate: boolean;
}

/**
 * Nothing records when an owner went, and in a healthy cluster too its dependents dangle until the collector gets to
 * them. So the `backlog`, in which each dependent has its missing owners, is read again until the collector has left it
 * alone for a while. The first look reads the `owners` too, so one list serves a kind that has both.
 */
export async function afterCollector(
  scene: Scene,
  backlog: ReadonlyMap<ListedObject, readonly ObjectRef[]>,
  owners: readonly ObjectRef[],
): Promise<AfterCollector> {
  let watched = [...backlog].flatMap(([listed, missing]) => (missing.length ? listed : []));
  if (!watched.some(({ createdAt, deletion }) => scene.hasLasted(deletion?.at ?? createdAt))) {
    const left = new Map(watched.map((listed) => [listed, listed]));
    return { read: await scene.reader.sight(owners), left, isLate: false };
  }

  const { read, unchanged } = await lookLater(scene, watched, owners);
  const mayBeGone = (owner: ObjectRef): boolean => {
    const sighting = read(owner);
    return sighting.state !== 'present' || sighting.uid !== owner.uid;
  };
  watched = watched.filter((listed) => backlog.get(listed)?.some(mayBeGone));
  const isWatched = new Set(watched);
  let left = new Map(unchanged.filter(([listed]) => isWatched.has(listed)));
  for (let looks = 1; ; looks++) {
    const isLate = left.size > 0 && left.size < watched.length;
    if (!isLate || looks === MOST_LOOKS) return { read, left, isLate };
    watched = [...left.keys()];
    left = new Map((await lookLater(scene, watched, [])).unchanged);
  }
}

/** A dependent as the inventory has it, and as it is now. */
type Reread = readonly [ListedObject, ListedObject];

async function lookLater(
  { reader, runtime }: Scene,
  dependents: readonly ListedObject[],
  owners: readonly ObjectRef[],
): Promise<Pick<AfterCollector, 'read'> & { unchanged: Reread[] }> {
  reader.count('watched', dependents.length);
  // Whoever asks for a shorter `stuckFor` wants to hear of what has lasted only that long.
  await runtime.clock.sleep(Math.min(QUIET_MS, reader.terms.stuckFor), reader.api.options.signal);
  reader.count('watched', -dependents.length);

  const ownerKinds = new Set(owners.map(formatKind));
  const withOwners = dependents.filter(({ object }) => ownerKinds.has(formatKind(object)));
  const others = dependents.filter(({ object }) => !ownerKinds.has(formatKind(object)));
  const [read, unchanged] = await Promise.all([
    reader.sight([...owners, ...withOwners.map(({ object }) => ({ ...object, fields: FIELDS }))]),
    reader.again(others, true, ifUnchanged),
  ]);
  const sighted = withOwners.map((listed) => {
    const now = read(listed.object);
    const isSame = now.state === 'present' && now.uid === listed.object.uid;
    return isSame ? ifUnchanged(now.content as KubeObject, listed) : undefined;
  });
  return { read, unchanged: [...unchanged, ...sighted.filter((reread) => reread !== undefined)] };
}

function ifUnchanged({ metadata }: KubeObject, listed: ListedObject): Reread | undefined {
  const { deletionTimestamp = '', ownerReferences, labels } = metadata;
  const now = [Date.parse(deletionTimestamp) || undefined, ownerReferences];
  const isSame = JSON.stringify(now) === JSON.stringify([listed.deletion?.at, listed.references]);
  return isSame ? [listed, { ...listed, labels }] : undefined;
}
