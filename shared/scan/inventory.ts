import pLimit from 'p-limit';
import { Api } from '../cluster/api.js';
import type { Served } from '../cluster/discovery.js';
import { hasCode } from '../cluster/fault.js';
import { formatKind, NAMESPACE, type ObjectRef, sameKind } from '../cluster/names.js';
import type { KubeObject, Resource } from '../cluster/objects.js';
import { API_SERVICE, CRD, scannedKinds, WEBHOOK_CONFIGURATIONS } from './kinds.js';
import { type ListedObject, listedOf, managersOfField, PAGE_SIZE, readAgain } from './listed.js';
import type { ScanReader } from './reader.js';

/** What one list of each kind showed. Of most objects it holds only the name and the UID. */
export interface Inventory {
  /** On the server's clock, before any list began. Ages are counted up to here. */
  readonly now: number;
  readonly served: Served;
  /** The number of objects of each kind that was listed to its end, by `Kind.group`. */
  readonly sizes: Map<string, number>;
  /** A list, as a server may show one object under two groups. */
  readonly byUid: Map<string, ObjectRef[]>;
  readonly namespaces: Map<string, ListedObject>;
  readonly terminating: ListedObject[];
  /** Objects with ownerReferences, most of them without their labels. */
  readonly dependents: ListedObject[];
  /** Objects in terminating namespaces that are not terminating themselves. */
  readonly undeleted: ListedObject[];
  /** Whole APIServices and webhook configurations, and the CRDs that may have a conversion webhook. */
  readonly extensions: Extension[];
}

export interface Extension {
  readonly object: ObjectRef;
  readonly item: KubeObject;
}

/** Each list in flight holds a page, so this bounds the memory. */
const LISTS_AT_ONCE = 8;

const READ_WHOLE = [API_SERVICE, ...WEBHOOK_CONFIGURATIONS];

export async function takeInventory(survey: ScanReader): Promise<Inventory> {
  const { api, terms } = survey;
  const served = await api.served();
  for (const { apiVersion, error } of served.failures) survey.fail(apiVersion, error);
  const now = api.now();
  if (Number.isNaN(now)) throw new Error('the server sends no Date header, so nothing can be told to be stuck');
  const inventory: Inventory = {
    now,
    served,
    sizes: new Map(),
    byUid: new Map(),
    namespaces: new Map(),
    terminating: [],
    dependents: [],
    undeleted: [],
    extensions: [],
  };

  // A webhook or an APIService can hold up any namespace, so those are read for one namespace too.
  const isInScope = (resource: Resource): boolean =>
    terms.namespace === undefined ||
    resource.namespaced ||
    [NAMESPACE, CRD, ...READ_WHOLE].some((kind) => sameKind(kind, resource));
  const kinds = scannedKinds(served).filter(
    (resource) => isInScope(resource) && !terms.skip.some((kind) => sameKind(kind, resource)),
  );
  terms.progress.add('expectedKinds', kinds.length);
  // Namespaces go first, as they decide what is kept of the objects in them.
  const [first, rest] = [true, false].map((is) => kinds.filter((resource) => sameKind(resource, NAMESPACE) === is));
  const crds: { listed: ListedObject; mayConvert: boolean }[] = [];
  for (const turn of [first ?? [], rest ?? []]) {
    await pLimit(LISTS_AT_ONCE).map(turn, (resource) =>
      survey.attempt(resource, async () => {
        const entries = await listKind(survey, resource, inventory);
        if (sameKind(resource, CRD)) crds.push(...entries);
      }),
    );
  }

  // Whole CRDs run to megabytes, so only those are read whose metadata points to a webhook, or whose kind is failing.
  const failing = new Set(kinds.filter((kind) => survey.failureOf(kind)?.retryable).map(crdNameOf));
  const converting = crds.filter(({ listed, mayConvert }) => mayConvert || failing.has(listed.object.name));
  const whole = await readAgain(
    survey,
    converting.map(({ listed }) => listed),
    false,
    (item, { object }) => ({ object, item: { ...item, spec: { ...(item.spec as object), versions: undefined } } }),
  );
  inventory.extensions.push(...whole);
  return inventory;
}

export function crdNameOf({ plural, group }: Resource): string {
  return `${plural}.${group}`;
}

interface Entry {
  readonly listed: ListedObject;
  readonly whole: KubeObject | undefined;
  readonly mayConvert: boolean;
}

/** Nothing of a kind enters the inventory until its list is complete. */
async function listKind(survey: ScanReader, resource: Resource, inventory: Inventory): Promise<Entry[]> {
  const { api, terms } = survey;
  const metadataOnly = !READ_WHOLE.some((kind) => sameKind(kind, resource));
  const isNamespace = sameKind(resource, NAMESPACE);
  const isInDeletedNamespace = ({ object }: ListedObject): boolean =>
    inventory.namespaces.get(object.namespace ?? '')?.deletedAt !== undefined;
  const toEntry = (item: KubeObject): Entry => {
    terms.progress.add('objects');
    const listed = listedOf(resource, item);
    // Labels say which webhooks stand in the way of a deletion. Elsewhere they would be a third of the memory.
    const needsLabels = isNamespace || listed.deletedAt !== undefined || isInDeletedNamespace(listed);
    return {
      listed: needsLabels ? listed : { ...listed, labels: undefined },
      whole: metadataOnly ? undefined : item,
      mayConvert:
        sameKind(resource, CRD) && managersOfField(item, ['f:spec', 'f:conversion', 'f:webhook'])?.length !== 0,
    };
  };

  let entries: Entry[];
  try {
    if (isNamespace && terms.namespace !== undefined) {
      // A tenant may get their own Namespace, but not list Namespaces.
      const item = await api.get(resource, { name: terms.namespace }, true);
      entries = item ? [toEntry(item)] : [];
    } else {
      entries = await api.collect(resource, { namespace: terms.namespace, metadataOnly, pageSize: PAGE_SIZE }, toEntry);
    }
  } catch (error) {
    // The CRD was deleted since discovery, and its objects with it.
    if (hasCode(error, 404) && !(await new Api(api.plane, api.options).resolve(resource))) return [];
    throw error;
  }

  for (const { listed, whole } of entries) {
    const { object, deletedAt, references } = listed;
    index(inventory, object);
    if (whole) inventory.extensions.push({ object, item: whole });
    if (isNamespace) inventory.namespaces.set(object.name, listed);
    else if (terms.namespace !== undefined && !resource.namespaced) continue;
    if (references.length > 0) inventory.dependents.push(listed);
    if (deletedAt !== undefined) inventory.terminating.push(listed);
    else if (isInDeletedNamespace(listed)) inventory.undeleted.push(listed);
  }
  inventory.sizes.set(formatKind(resource), entries.length);
  terms.progress.add('kinds');
  return entries;
}

export function index({ byUid }: Inventory, object: ObjectRef): void {
  const uid = object.uid ?? '';
  byUid.set(uid, (byUid.get(uid) ?? []).concat(object));
}
