import { Api } from '../cluster/api.js';
import { distinctKinds, formatKind, type GroupKind, type ObjectRef, sameKind } from '../cluster/names.js';
import { plural } from '../wording.js';
import { danglingOwner, type GoneOwner } from './dangling-owner.js';
import { dataAtStake } from './data.js';
import type { DeadWebhooks } from './dead-webhook.js';
import { invalidOwner } from './invalid-owner.js';
import { index, type Inventory } from './inventory.js';
import { type ListedObject, listedOf, PAGE_SIZE, readAgain } from './listed.js';
import type { Obstacle } from './obstacle.js';
import { type Judgement, referenceJudge } from './references.js';
import type { ScanReader } from './reader.js';

/** The garbage collector begins within milliseconds, so this is ample to see whether it is at work. */
const PAUSE_MS = 2000;
const MOST_LOOKS = 15;

/** Dangling and invalid ownerReferences: suspected from the inventory, proved by fresh reads, and then seen to last. */
export async function findOwnerProblems(
  survey: ScanReader,
  inventory: Inventory,
  webhooks: DeadWebhooks,
): Promise<Obstacle[]> {
  const judge = referenceJudge(inventory);
  const judgeAll = ({ object, references }: ListedObject): Judgement[] => references.map((each) => judge(object, each));
  const isOld = ({ createdAt, deletedAt }: ListedObject): boolean =>
    inventory.now - (deletedAt ?? createdAt) >= survey.terms.stuckFor;
  const suspects = inventory.dependents.filter((listed) =>
    judgeAll(listed).some(({ state }) => state !== 'sound' && state !== 'unknown'),
  );
  if (suspects.length === 0) return [];
  const ownersThatAre = (wanted: Judgement['state'], among: readonly ListedObject[]): ObjectRef[] =>
    among
      .flatMap(judgeAll)
      .filter(({ state, owner }) => state === wanted && !survey.terms.skip.some((kind) => sameKind(kind, owner)))
      .map(({ owner }) => owner);

  const searched = await searchEverywhere(survey, inventory, ownersThatAre('missing', suspects));
  // Of a kind that couldn't be listed, every owner is missing, and asking for each would fail as often.
  const wasListed = (kind: GroupKind): boolean =>
    inventory.sizes.has(formatKind(kind)) || searched.has(formatKind(kind));
  const read = await survey.sight(ownersThatAre('missing', suspects.filter(isOld)).filter(wasListed));
  const newKinds = await servedSince(survey, ownersThatAre('unserved-kind', suspects));
  const atStake = dataAtStake(inventory.dependents);

  const accuse = (listed: ListedObject): Obstacle[] => {
    const judgements = judgeAll(listed);
    const gone = new Map<Judgement, GoneOwner>();
    for (const judgement of isOld(listed) ? judgements.filter(({ state }) => state === 'missing') : []) {
      const { owner } = judgement;
      const sighting = read(owner);
      const hasNamesake = sighting.state === 'present' && sighting.uid !== owner.uid;
      const mayBeElsewhere = owner.namespace !== undefined && !searched.has(formatKind(owner));
      if (sighting.state === 'absent' || hasNamesake)
        gone.set(judgement, { ...judgement, hasNamesake, mayBeElsewhere });
    }
    if (gone.size === judgements.length) {
      const refusals = listed.deletedAt === undefined ? webhooks.refusing('DELETE', listed) : [];
      const data = atStake.get(listed.object.uid);
      return [danglingOwner(listed, [...gone.values()], { now: inventory.now, refusals, data })];
    }
    return judgements.flatMap((judgement) => {
      const { state, owner } = judgement;
      if (state === 'missing') return gone.has(judgement) ? invalidOwner(listed.object, 'gone', judgement) : [];
      if (state === 'sound' || state === 'unknown' || newKinds.has(formatKind(owner))) return [];
      return invalidOwner(listed.object, state, judgement);
    });
  };
  const accused = suspects.filter((listed) => accuse(listed).length > 0);
  return (await outlasting(survey, accused)).flatMap(accuse);
}

/**
 * An owner that one namespace lacks may live in another, so a scan of one namespace lists the kinds of its missing
 * owners everywhere. Returns the kinds that have been listed everywhere.
 */
async function searchEverywhere(survey: ScanReader, inventory: Inventory, owners: ObjectRef[]): Promise<Set<string>> {
  const { api, terms } = survey;
  if (terms.namespace === undefined) return new Set(inventory.sizes.keys());
  const uids = new Set(owners.map(({ uid }) => uid));
  const searches = distinctKinds(owners).map(async (kind) => {
    const found = await survey.attempt(kind, async () => {
      const resource = await api.require(kind);
      return api.collect(resource, { metadataOnly: true, pageSize: PAGE_SIZE }, (item) =>
        uids.has(item.metadata.uid) ? listedOf(resource, item).object : undefined,
      );
    });
    for (const object of found ?? []) index(inventory, object);
    return found ? formatKind(kind) : [];
  });
  return new Set((await Promise.all(searches)).flat());
}

/** Those of these kinds that may have been installed while the scan ran. */
async function servedSince(survey: ScanReader, owners: ObjectRef[]): Promise<Set<string>> {
  const api = new Api(survey.api.plane, survey.api.options);
  const checks = distinctKinds(owners).map(async (kind) =>
    (await survey.attempt(kind, async () => !(await api.resolve(kind)))) ? [] : formatKind(kind),
  );
  return new Set((await Promise.all(checks)).flat());
}

/**
 * In a healthy cluster too, dependents dangle until the garbage collector gets to them, which after a large deletion
 * takes a while. So they are read again for as long as it makes headway, and those that it leaves are returned.
 */
async function outlasting(survey: ScanReader, accused: ListedObject[]): Promise<ListedObject[]> {
  const { plane, options } = survey.api;
  const stateOf = ({ deletedAt, references }: ListedObject): string => JSON.stringify([deletedAt, references]);
  for (let look = 0; look < MOST_LOOKS; look++) {
    if (accused.length === 0) return [];
    survey.terms.progress.add('watched', accused.length);
    await plane.connection.options.clock.sleep(PAUSE_MS, options.signal);
    survey.terms.progress.add('watched', -accused.length);
    const unchanged = await readAgain(survey, accused, true, (item, earlier) => {
      const listed = listedOf(earlier.resource, item);
      return stateOf(listed) === stateOf(earlier) ? listed : undefined;
    });
    if (unchanged.length === accused.length) return unchanged;
    accused = unchanged;
  }
  if (accused.length > 0) {
    const left = plural(accused.length, 'object');
    survey.fail('ownerReferences', new Error(`the garbage collector is still at work on ${left}; scan again later`));
  }
  return [];
}
