import type { Sighting } from '../cluster/evidence.js';
import { isTransient } from '../cluster/fault.js';
import {
  formatKind,
  formatRef,
  type GroupKind,
  isKindName,
  normalGroup,
  type ObjectRef,
  sameKind,
  SECRET,
} from '../cluster/names.js';
import type { KubeObject } from '../cluster/objects.js';
import type { Text } from '../config/fields.js';
import { messageOf } from '../errors.js';
import type { Variables } from '../cel/cel.js';
import type { HeldRecord, Owner, Standing } from './decision.js';
import type { AssessContext } from './rule.js';
import { NO_SECRETS, type CommonConfig, type OwnerConfig } from './schema.js';

/** Whether an object was seen under the owner's name, whichever one and in whatever state. */
export function wasSeen({ state, uid }: Standing): boolean {
  return state === 'live' || uid !== undefined;
}

/** The same, less what `goneWhen` calls gone or can't judge: a wrong one must prove nothing. */
export function isThere({ state }: Standing): boolean {
  return state === 'live' || state === 'terminating' || state === 'namesake';
}

/** Evaluates a rule's `owner` on a holder, and in a ledger on one entry. */
export function nameOwner(
  config: OwnerConfig | undefined,
  self: KubeObject,
  more: Variables,
  mapping = 'owner',
): Pick<HeldRecord, 'owners' | 'problem'> {
  if (!config) return { owners: [] };
  const variables = { self, ...more };
  const read = (text: Text | undefined): string | undefined =>
    (typeof text === 'function' ? text(variables) : text) || undefined;
  try {
    const [kind, name] = [read(config.kind), read(config.name)];
    if (!kind || !name) return { owners: [], problem: `the owner's ${kind ? 'name' : 'kind'} is empty` };
    const namespace = read(config.namespace) ?? self.metadata.namespace;
    const group = normalGroup(read(config.group) ?? '');
    const owner = { group, kind, namespace, name, uid: read(config.uid), mapping };
    const { goneWhen } = config;
    if (!goneWhen) return { owners: [owner] };
    if (sameKind(owner, SECRET)) return { owners: [], problem: `goneWhen ${NO_SECRETS}` };
    const isDone = (content: unknown): boolean => goneWhen({ ...variables, owner: content });
    return { owners: [{ ...owner, fields: goneWhen.fieldsOf('owner'), goneWhen: isDone }] };
  } catch (error) {
    return { owners: [], problem: `cannot tell the owner: ${messageOf(error)}` };
  }
}

/** Which object it is, without how the rule came by it. */
export function refOfOwner({ mapping, fields, goneWhen, ...ref }: Owner): ObjectRef {
  return ref;
}

export function crossesNamespaces(owners: readonly (OwnerConfig | undefined)[]): boolean {
  return owners.some((owner) => owner?.namespace !== undefined);
}

export function isOwnerKind({ ownerKinds }: CommonConfig, kind: GroupKind): boolean {
  return ownerKinds?.some((allowed) => sameKind(allowed, kind)) ?? true;
}

/** Reads the owners of all these records together, and answers for each record. */
export async function readOwners(
  config: CommonConfig,
  records: readonly HeldRecord[],
  { evidence, departs }: Pick<AssessContext, 'evidence' | 'departs'>,
): Promise<(record: HeldRecord) => Standing[]> {
  const isAllowed = (owner: ObjectRef): boolean => isOwnerKind(config, owner);
  const sight = await evidence.sight(records.flatMap(({ owners }) => owners.filter(isAllowed)));
  return ({ owners, problem }) => [
    ...merged(
      owners
        .filter(isAllowed)
        .map((owner) => ({ sighting: sight(owner), mapping: owner.mapping, goneWhen: owner.goneWhen })),
    ).map(({ sighting, goneWhen, ...origin }) => ({
      ...standingOf(sighting, goneWhen, departs, config),
      ...origin,
    })),
    ...owners.filter((owner) => !isAllowed(owner)).map((owner) => ({ ...excluded(owner), owner })),
    ...(problem ? [{ state: 'unknown' as const, detail: problem }] : []),
  ];
}

function sameName(a: ObjectRef, b: ObjectRef): boolean {
  return a.name === b.name && a.namespace === b.namespace && sameKind(a, b);
}

interface Reference extends Pick<Standing, 'mapping' | 'referenced'>, Pick<Owner, 'goneWhen'> {
  readonly sighting: Sighting;
}

/** Where several references name one object, one that has its UID speaks for those that don't, and for their mapping. */
function merged(references: readonly Reference[]): Reference[] {
  return references.flatMap(({ sighting, mapping }, index) => {
    const { owner } = sighting;
    const isSpokenFor = references.some(
      ({ sighting: { owner: other } }, at) =>
        sameName(owner, other) && (other.uid === owner.uid ? at < index : !owner.uid),
    );
    if (isSpokenFor) return [];
    const mapped = references.find((other) => other.mapping && sameName(owner, other.sighting.owner));
    return {
      sighting,
      mapping: mapping ?? mapped?.mapping,
      goneWhen: mapped?.goneWhen,
      referenced: mapping === undefined,
    };
  });
}

function standingOf(
  sighting: Sighting,
  goneWhen: Owner['goneWhen'],
  departs: AssessContext['departs'],
  config: CommonConfig,
): Standing {
  const { owner } = sighting;
  if (sighting.state === 'unknown')
    return { owner, state: 'unknown', detail: sighting.why, retryable: sighting.transient };
  const departing = sighting.state === 'present' && sighting.terminating ? departs?.(sighting.uid) : undefined;
  const stands = (state: Standing['state'], detail: string): Standing => ({
    owner,
    state,
    detail: `${formatRef(owner)} ${detail}`,
    ...(sighting.state === 'present' && { uid: sighting.uid }),
    ...(departing && { departs: departing }),
  });
  if (sighting.state === 'absent')
    return stands('gone', onceExisted(owner, config) ? 'no longer exists' : 'does not exist');
  try {
    if (goneWhen?.(sighting.content)) return stands('gone', "exists, but counts as gone by the rule's goneWhen");
  } catch (error) {
    return stands('unknown', `exists, and goneWhen can't be told: ${messageOf(error)}`);
  }

  const isNamesake = owner.uid !== undefined && owner.uid !== sighting.uid;
  if (!sighting.terminating) return isNamesake ? stands('namesake', 'now has another UID') : stands('live', 'exists');
  if (!isNamesake && departing) return stands('gone', 'waits only for this release');
  return stands('terminating', 'is still terminating');
}

/** A UID shows that it did. Otherwise only a preset can vouch that its system keeps no record of what is yet to come. */
function onceExisted({ uid }: ObjectRef, { preset, trusted, mustBeSeenLive }: CommonConfig): boolean {
  return uid !== undefined || (preset !== undefined && trusted === undefined && !mustBeSeenLive);
}

export function excluded(owner: GroupKind): Standing {
  const kind = isKindName(owner.kind) ? formatKind(owner) : "the owner's kind";
  return { state: 'excluded', detail: `${kind} is not among the rule's ownerKinds` };
}

/** With `releaseSuperseded`: a namesake that has a record of its own no longer needs its predecessor's. */
export function supersede(standing: Standing, recordedUids: ReadonlySet<string | undefined>): Standing {
  if (standing.state !== 'namesake' || !recordedUids.has(standing.uid)) return standing;
  return { ...standing, state: 'gone', detail: `${standing.detail}, and a record of its own` };
}

/** For when the other records can't be read: a namesake may or may not have one, so its predecessor's is unknown. */
export function perhapsSuperseded(standing: Standing, error: unknown): Standing {
  if (standing.state !== 'namesake') return standing;
  const detail = `${standing.detail}; cannot tell whether it has a record of its own: ${messageOf(error)}`;
  return { ...standing, state: 'unknown', detail, retryable: isTransient(error) };
}
