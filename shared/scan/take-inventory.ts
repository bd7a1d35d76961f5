import { Api, type Query } from '../cluster/api.js';
import { Fault, hasCode, isTransient } from '../cluster/fault.js';
import { NAMESPACE, sameKind } from '../cluster/names.js';
import type { KubeObject, Resource } from '../cluster/objects.js';
import { formatDuration } from '../format/duration.js';
import { Inventory, type Whole } from './inventory.js';
import { API_SERVICE, CRD, crdNameOf, scannedKinds, WEBHOOK_CONFIGURATIONS } from './kinds.js';
import { inLanes, type Lister } from './lanes.js';
import { type ListedObject, listedOf, mayHaveField } from './listed.js';
import { PAGE_SIZE, type ScanReader } from './reader.js';

const READ_WHOLE = [API_SERVICE, ...WEBHOOK_CONFIGURATIONS];
const CONVERSION_WEBHOOK = ['f:spec', 'f:conversion', 'f:webhook'];
/** The lists in flight share this many objects, so the last large kinds need fewer round trips. */
const OBJECTS_AT_ONCE = 12_000;

/** Lists each kind once, as metadata only. */
export async function takeInventory(reader: ScanReader): Promise<Inventory> {
  const { api, terms } = reader;
  const served = await api.served();
  for (const { apiVersion, error } of served.failures) reader.fail(apiVersion, error);
  if (Number.isNaN(api.now())) throw new Error('the server sends no Date header, so nothing can be told to be stuck');
  const inventory = new Inventory(api.now(), served);
  const mayConvert = new Set<string>();
  const listing = new Set<Resource>();

  const fail = (resource: Resource, error: unknown): void => {
    inventory.failures.set(resource, error);
    reader.fail(resource, error);
  };
  const list: Lister<Resource> = async (resource, signal, heard) => {
    const stoppable = api.with({ signal: AbortSignal.any([signal, api.options.signal ?? signal]) });
    const extensions = new Map<string, Whole>();
    const isWhole = READ_WHOLE.some((kind) => sameKind(kind, resource));
    let isUnderWay = false;
    // The first page is short, so that its answer soon shows that the kind doesn't hang.
    const pageShare = (): number => (isUnderWay ? Math.floor(OBJECTS_AT_ONCE / listing.size) : PAGE_SIZE);
    const query = { namespace: terms.namespace, metadataOnly: !isWhole, pageShare };
    listing.add(resource);
    try {
      const all = await listKind(stoppable, resource, query, (item) => {
        isUnderWay = true;
        heard();
        reader.terms.onListing?.();
        const listed = listedOf(resource, item, needsLabels(inventory, resource, item));
        if (isWhole) extensions.set(item.metadata.uid, { listed, item });
        if (sameKind(resource, CRD) && mayHaveField(item, CONVERSION_WEBHOOK)) mayConvert.add(item.metadata.name);
        return listed;
      });
      inventory.add(resource, all);
      inventory.extensions.push(...extensions.values());
      reader.count('objects', all.length);
      reader.count('kinds');
    } catch (error) {
      signal.throwIfAborted();
      fail(resource, error);
    } finally {
      listing.delete(resource);
    }
  };
  const listAll = async (kinds: readonly Resource[]): Promise<void> => {
    const { options } = api.plane.connection;
    const silence = `no answer within ${formatDuration(options.timeoutMs)}`;
    reader.count('expectedKinds', kinds.length);
    for (const hung of await inLanes(kinds, list, options)) fail(hung, new Fault(silence, { transient: true }));
  };

  // Namespaces go first, as they decide what else is listed, and what is kept of it.
  const kinds = scannedKinds(served).filter((resource) => !reader.skips(resource));
  await listAll(kinds.filter((resource) => sameKind(resource, NAMESPACE)));
  await listAll(kinds.filter((kind) => !sameKind(kind, NAMESPACE) && isInScope(inventory, kind, terms.namespace)));

  // Whole CRDs run to megabytes, so only those are read whose metadata points to a webhook, or whose kind is failing.
  for (const [resource, error] of inventory.failures) if (isTransient(error)) mayConvert.add(crdNameOf(resource));
  const converting = inventory.objectsOf(CRD)?.filter(({ object }) => mayConvert.has(object.name)) ?? [];
  inventory.extensions.push(...(await reader.again(converting, false, withoutSchemas)));
  return inventory;
}

async function listKind(
  api: Api,
  resource: Resource,
  query: Query,
  pick: (item: KubeObject) => ListedObject,
): Promise<ListedObject[]> {
  const { namespace } = query;
  try {
    if (namespace === undefined || !sameKind(resource, NAMESPACE)) return await api.collect(resource, query, pick);
    // A tenant may get their own Namespace, but not list Namespaces.
    const item = await api.get(resource, { name: namespace }, true);
    return item ? [pick(item)] : [];
  } catch (error) {
    // The CRD was deleted since discovery, and its objects with it.
    if (hasCode(error, 404) && !(await new Api(api.plane, api.options).resolve(resource))) return [];
    throw error;
  }
}

/**
 * A webhook or an APIService can hold up any namespace, so those are read for one namespace too. Every other
 * cluster-scoped kind is read only if the Namespace's own finalizer may be stripped, to see what would go with it.
 */
function isInScope({ terminating }: Inventory, resource: Resource, namespace: string | undefined): boolean {
  return (
    namespace === undefined ||
    resource.namespaced ||
    [CRD, ...READ_WHOLE].some((kind) => sameKind(kind, resource)) ||
    terminating.some(({ finalizers }) => finalizers.length > 0)
  );
}

/** Labels say which webhooks stand in a deletion's way, and hold Helm's state. All labels would be a third of the memory. */
function needsLabels({ namespaces }: Inventory, resource: Resource, { metadata }: KubeObject): boolean {
  return (
    metadata.deletionTimestamp !== undefined ||
    metadata.labels?.owner === 'helm' ||
    sameKind(resource, NAMESPACE) ||
    namespaces.get(metadata.namespace ?? '')?.deletion !== undefined
  );
}

function withoutSchemas(item: KubeObject, listed: ListedObject): Whole {
  const spec = item.spec as { versions: object[] };
  const versions = spec.versions.map((version) => ({ ...version, schema: undefined }));
  return { listed, item: { ...item, spec: { ...spec, versions } } };
}
