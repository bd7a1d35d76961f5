import { messageOf } from '../errors.js';
import { areMetadata, withOnly } from '../cel/fields.js';
import type { Path } from '../format/path.js';
import { groupBy } from '../group-by.js';
import { memo } from '../memo.js';
import type { Api } from './api.js';
import { Fault, isTransient } from './fault.js';
import { FEW_GETS, listIfCheaper, namespacesToList } from './get-or-list.js';
import {
  formatKind,
  formatRef,
  isDnsLabel,
  isDnsSubdomain,
  isKindName,
  isPathSegment,
  type ObjectRef,
  qualifiedName,
} from './names.js';
import { isTerminating, type KubeObject, type Resource } from './objects.js';
import { couldExist } from './valid-names.js';

/** What a read showed under an owner's name. `owner` has lost its namespace if the kind is cluster-scoped. */
export type Sighting = { readonly owner: ObjectRef } & (
  | ({ readonly state: 'present' } & Presence)
  | { readonly state: 'absent' }
  | { readonly state: 'unknown'; readonly why: string; readonly transient: boolean }
);

interface Presence {
  readonly uid: string;
  readonly terminating: boolean;
  /** The fields that were asked for, if any were. */
  readonly content?: unknown;
}

export interface Sought extends ObjectRef {
  /** What to keep of the object. It is read whole only if one of these lies outside its metadata. */
  readonly fields?: readonly Path[] | undefined;
}

/** A kind, and what is wanted of its objects. */
interface View extends Resource {
  readonly fields: readonly Path[];
}

interface Presences {
  readonly found: ReadonlyMap<string, Presence>;
  readonly version: string | undefined;
}

type Reading = (owner: ObjectRef) => Sighting;

/**
 * The reads that a decision rests on. Make it after reading the records: then every absence that it shows was seen
 * later than they were, and an owner created in between cannot seem gone.
 */
export class Evidence {
  /** On the server's clock. No read began before this, so ages are counted up to here and not to the end of a slow list. */
  readonly since: number;
  /** By kind, where `sight` has read it in one list: that list's resourceVersion, from which a watch would miss nothing. */
  readonly versions = new Map<string, string | undefined>();
  readonly once = memo();

  /** `reused` evidence lists each kind once, whatever is asked later. It may spare a record, never condemn one. */
  constructor(
    readonly api: Api,
    readonly reused = false,
  ) {
    this.since = api.now();
  }

  /** Reads all these owners. The result answers for each of them and for no others. */
  async sight(owners: readonly Sought[]): Promise<Reading> {
    const kinds = [...groupBy(owners, formatKind)];
    const readings = new Map(
      await Promise.all(kinds.map(async ([kind, all]) => [kind, await this.#sightKind(all)] as const)),
    );
    this.api.options.signal?.throwIfAborted();
    return (owner) => readings.get(formatKind(owner))?.(owner) ?? notRead(owner);
  }

  async #sightKind(owners: readonly [Sought, ...Sought[]]): Promise<Reading> {
    const [first] = owners;
    // A wrong rule may have read any field, a secret included, so text that isn't a valid name is never quoted.
    if (!isKindName(first.kind) || (first.group !== '' && !isDnsSubdomain(first.group))) {
      return (owner) => unknown(owner, "the owner's kind or group is not a valid name");
    }
    try {
      const served = await this.once(`kind ${formatKind(first)}`, () => this.api.require(first));
      const resource = { ...served, fields: [...new Set(owners.flatMap(({ fields = [] }) => fields))] };
      const scoped = (owner: ObjectRef): ObjectRef =>
        resource.namespaced ? owner : { ...owner, namespace: undefined };
      const readable = owners.map(scoped).filter((owner) => !flawOf(resource, owner));
      const read = await this.#read(resource, [
        ...new Map(readable.map((owner) => [qualifiedName(owner), owner])).values(),
      ]);
      return (asked) => {
        const owner = scoped(asked);
        const flaw = flawOf(resource, owner);
        const sighting = flaw ? unknown(owner, flaw) : read(owner);
        return sighting.state === 'absent' && !couldExist(owner) ? unknown(owner, invalidName(owner)) : sighting;
      };
    } catch (error) {
      return unread(error);
    }
  }

  async #read(resource: View, wanted: readonly ObjectRef[]): Promise<Reading> {
    if (this.reused) {
      const listed = await this.once(`list ${formatKind(resource)} ${JSON.stringify(resource.fields.toSorted())}`, () =>
        this.#list(resource, {}),
      );
      return listed ? (owner) => seen(owner, listed.found.get(qualifiedName(owner))) : this.#getEach(resource, wanted);
    }
    const byNamespace = groupBy(wanted, ({ namespace }) => namespace);
    if (namespacesToList(byNamespace.keys()).includes(undefined)) return this.#readIn(undefined, resource, wanted);
    const reads = Array.from(
      byNamespace,
      async ([namespace, owners]) =>
        [namespace, await this.#readIn(namespace, resource, owners).catch(unread)] as const,
    );
    const readings = new Map(await Promise.all(reads));
    return (owner) => readings.get(owner.namespace)?.(owner) ?? notRead(owner);
  }

  async #readIn(namespace: string | undefined, resource: View, wanted: readonly ObjectRef[]): Promise<Reading> {
    const keys = new Set(wanted.map(qualifiedName));
    const listed = await this.#list(resource, { namespace, keys });
    const kind = formatKind(resource);
    this.versions.set(kind, this.versions.has(kind) ? undefined : listed?.version);
    if (!listed) return this.#getEach(resource, wanted);
    const { found } = listed;

    const missing = wanted.filter((owner) => !found.has(qualifiedName(owner)) && couldExist(owner));
    const confirmed = await this.#confirm(resource, missing, found.size ? 1 : FEW_GETS);
    return (owner) => {
      const presence = found.get(qualifiedName(owner));
      return (presence ?? !couldExist(owner)) ? seen(owner, presence) : confirmed(owner);
    };
  }

  /** A gateway or a cache can answer with a list that is well formed and wrong, so some of what it lacks is read by name. */
  async #confirm(resource: View, missing: readonly ObjectRef[], samples: number): Promise<Reading> {
    const ask = async (some: ObjectRef[]): Promise<Sighting[]> => some.map(await this.#getEach(resource, some));
    const isUnanswered = (sighting: Sighting): boolean => sighting.state === 'unknown' && sighting.transient;
    const answers = await ask(spread(missing, samples));
    if (answers.every(({ state }) => state === 'absent')) return (owner) => seen(owner, undefined);
    // One owner's fault says nothing of the others, so each is asked for. A server that answers for none is spared that.
    const isDown =
      answers.every(isUnanswered) && (await ask(spread(missing.toReversed(), FEW_GETS))).every(isUnanswered);
    if (!isDown) return this.#getEach(resource, missing);
    const why = `a list lacks it, and the server answers for no ${resource.kind} by name`;
    return (owner) => unknown(owner, `cannot read ${resource.kind}: ${why}`, true);
  }

  /** With `keys`, only those are kept. Undefined if reading by name is the cheaper way, or the only one allowed. */
  async #list(
    resource: View,
    { namespace, keys }: { namespace?: string | undefined; keys?: ReadonlySet<string> },
  ): Promise<Presences | undefined> {
    const query = { namespace, metadataOnly: areMetadata(resource.fields), gets: keys?.size ?? Infinity };
    const listed = await listIfCheaper(this.api, resource, query, (object) => {
      const key = qualifiedName(object.metadata);
      return (keys?.has(key) ?? true) ? ([key, presenceOf(object, resource)] as const) : undefined;
    });
    return listed && { found: new Map(listed.picked), version: listed.version };
  }

  async #getEach(resource: View, wanted: readonly ObjectRef[]): Promise<Reading> {
    const reads = wanted.map(async (owner) => [qualifiedName(owner), await this.#get(resource, owner)] as const);
    const readings = new Map(await Promise.all(reads));
    return (owner) => readings.get(qualifiedName(owner))?.(owner) ?? notRead(owner);
  }

  async #get(resource: View, target: ObjectRef): Promise<Reading> {
    try {
      const object = await this.api.get(resource, target, areMetadata(resource.fields));
      return (owner) => seen(owner, object && presenceOf(object, resource));
    } catch (error) {
      return unread(error);
    }
  }
}

/** Up to `count` items, evenly apart. */
function spread<T>(items: readonly T[], count: number): T[] {
  const step = Math.ceil(items.length / count);
  return items.filter((_item, index) => index % step === 0);
}

function notRead(owner: ObjectRef): Sighting {
  return unknown(owner, 'an owner was not read');
}

function presenceOf(object: KubeObject, { fields }: View): Presence {
  const presence = { uid: object.metadata.uid, terminating: isTerminating(object) };
  return fields.length ? { ...presence, content: withOnly(object, fields) } : presence;
}

function seen(owner: ObjectRef, presence: Presence | undefined): Sighting {
  return presence ? { owner, state: 'present', ...presence } : { owner, state: 'absent' };
}

function unknown(owner: ObjectRef, why: string, transient = false): Sighting {
  return { owner, state: 'unknown', why, transient };
}

function unread(error: unknown): Reading {
  return (owner) => {
    const named = isDnsSubdomain(owner.name) && isDnsLabel(owner.namespace ?? 'none');
    // Text that isn't a valid name may be a secret that a wrong rule read, and a fault's message has it in the path.
    const why = named
      ? `${formatRef(owner)}: ${messageOf(error)}`
      : `${owner.kind}: ${error instanceof Fault ? error.detail : messageOf(error)}`;
    return unknown(owner, `cannot read ${why}`, isTransient(error));
  };
}

/** Why this owner can't even be asked for. */
function flawOf({ namespaced }: Resource, owner: ObjectRef): string | undefined {
  if (!isPathSegment(owner.name)) return invalidName(owner);
  if (!namespaced) return undefined;
  if (!owner.namespace) return `${owner.kind} is namespaced, and the record names no namespace`;
  return isDnsLabel(owner.namespace) ? undefined : `the namespace of the ${owner.kind} is not a valid name`;
}

function invalidName({ kind }: ObjectRef): string {
  return `the record gives its ${kind} a name that none can have`;
}
