import type { Api } from '../cluster/api.js';
import { Evidence } from '../cluster/evidence.js';
import { isTransient } from '../cluster/fault.js';
import {
  distinctKinds,
  formatKind,
  type GroupKind,
  NAMESPACE,
  type ObjectRef,
  VOLUME_CLAIM,
} from '../cluster/names.js';
import { type KubeObject, type Metadata, ownerReferencesOf, refOf } from '../cluster/objects.js';
import { couldExist } from '../cluster/valid-names.js';
import { messageOf } from '../errors.js';
import { valueAt } from '../format/path.js';
import type { CommonConfig } from './schema.js';
import { ownerKeysOf } from './waiting.js';

// When a holder goes, the garbage collector deletes all that it owns, and no journal brings back a volume's data. Nothing
// lists an object's dependents, so the search starts at the PersistentVolumeClaims and climbs their ownerReferences.

/** A control plane that lacks volumes, as Milo's does, needn't be asked about them in every run. */
const UNSERVED_MS = 60_000;

const REFERENCES = ['metadata', 'ownerReferences'];

/**
 * Whether a rule must hold a holder that owns a volume: a user's own rule that makes holders go, unless it says
 * `dangerous`. A `releaseFirst` finalizer is kube-reclaim's own, so holding it would strand its holder for good.
 * A rule that a scan suggested says `dangerous` about its kind or its finalizer, and never about volumes.
 */
export function sparesVolumes(config: CommonConfig & { type?: string; releaseFirst?: boolean }): boolean {
  const removesHolders = config.type === 'claim' || (config.type === 'finalizer' && !config.releaseFirst);
  const isPreset = ['type', ...ownerKeysOf(config)].every((key) => config.fromPreset.includes(key));
  return removesHolders && !isPreset && (!config.dangerous || config.pinned !== undefined);
}

export interface VolumeOwners {
  /** By an object's UID, a PersistentVolumeClaim that it owns, at any depth. */
  readonly volumes: Map<string | undefined, ObjectRef>;
  /** The kinds of the owners that had to be read. */
  kinds: GroupKind[];
  /** Why there may be more. */
  doubt?: { readonly why: string; readonly retryable: boolean };
}

interface Link {
  readonly owner: ObjectRef;
  readonly volume: ObjectRef;
}

/** Where the holders are. A namespaced one can own only what lies in its namespace. */
export interface Whereabouts {
  readonly namespaced: boolean;
  readonly namespace?: string | undefined;
}

export async function readVolumeOwners(api: Api, { namespaced, namespace }: Whereabouts): Promise<VolumeOwners> {
  const found: VolumeOwners = { volumes: new Map(), kinds: [] };
  try {
    const resource = await api.resolve(VOLUME_CLAIM, UNSERVED_MS);
    const linksOf = (claim: KubeObject): Link[] => {
      // A cluster-scoped holder may own a Namespace, which takes its contents along.
      const around = namespaced ? [] : [{ ...NAMESPACE, name: claim.metadata.namespace ?? '' }];
      return [...ownerReferencesOf(claim), ...around].map((owner) => ({ owner, volume: refOf(claim) }));
    };
    let links = resource ? (await api.collect(resource, { namespace, metadataOnly: true }, linksOf)).flat() : [];
    while (links.length) links = await climb(api, links, namespaced, found);
  } catch (error) {
    api.options.signal?.throwIfAborted();
    found.doubt = { why: messageOf(error), retryable: isTransient(error) };
  }
  return found;
}

/** Notes these owners in `found`, and returns the links to their own owners. */
async function climb(api: Api, links: readonly Link[], namespaced: boolean, found: VolumeOwners): Promise<Link[]> {
  const fresh = new Map<string, Link>();
  for (const link of links) {
    const { uid, name } = link.owner;
    if (!found.volumes.has(uid) && couldExist(link.owner)) fresh.set(uid ?? name, link);
  }
  for (const { owner, volume } of fresh.values()) if (owner.uid) found.volumes.set(owner.uid, volume);

  // The collector can't follow a reference to a kind that isn't served, either.
  const kinds = await Promise.all(
    distinctKinds(Array.from(fresh.values(), ({ owner }) => owner)).map((kind) => api.resolve(kind)),
  );
  const readable = kinds.flatMap((kind) => (kind && (kind.namespaced || !namespaced) ? kind : []));
  found.kinds = distinctKinds([...found.kinds, ...readable]);
  const names = new Set(readable.map(formatKind));
  const toRead = [...fresh.values()].filter(({ owner }) => names.has(formatKind(owner)));

  const sight = await new Evidence(api).sight(toRead.map(({ owner }) => ({ ...owner, fields: [REFERENCES] })));
  return toRead.flatMap(({ owner, volume }) => {
    const sighting = sight(owner);
    if (sighting.state === 'unknown') found.doubt ??= { why: sighting.why, retryable: sighting.transient };
    if (sighting.state !== 'present' || sighting.uid !== (owner.uid ?? sighting.uid)) return [];
    const ownerReferences = valueAt(sighting.content, REFERENCES) as Metadata['ownerReferences'];
    const metadata = { namespace: sighting.owner.namespace, ownerReferences };
    return ownerReferencesOf({ metadata } as KubeObject).map((next) => ({ owner: next, volume }));
  });
}
