import { type Api, isConflict } from '../cluster/api.js';
import { CONFIG_MAPS, NAMESPACES } from '../cluster/built-in.js';
import { hasCode } from '../cluster/fault.js';
import type { KubeObject, Resource } from '../cluster/objects.js';
import { CONFLICT_TRIES, pauseAfterConflict } from '../cluster/update.js';
import { valueAt } from '../format/path.js';
import { PRODUCT } from '../version.js';

const KEY = 'state';
/** Holds the UID of the ConfigMap that the bytes were written to. */
const ORIGIN = 'kube-reclaim/written-to';
const labels = { 'app.kubernetes.io/managed-by': PRODUCT };

/** What is kept under one name. */
export interface Stored {
  /** At most 1 MiB. Empty if nothing is kept yet. */
  readonly bytes: Buffer;
  /** Someone else put the bytes there, as a restore from backup does, so they may be out of date. */
  readonly isCopy: boolean;
  readonly object: KubeObject | undefined;
}

/** Keeps what must outlast a run in a control plane's own ConfigMaps. It needs `get`, `create` and `patch` on them. */
export class StateStore {
  constructor(
    private readonly api: Api,
    readonly namespace: string,
  ) {}

  async read(name: string): Promise<Stored> {
    return storedIn(await this.api.get(CONFIG_MAPS, { namespace: this.namespace, name }));
  }

  /**
   * Writes what `edit` makes of the stored bytes, unless that is undefined. If another process wrote first, `edit` is
   * asked again, so neither loses anything. `known` saves the first read.
   */
  async update(name: string, edit: (stored: Stored) => Buffer | undefined, known?: Stored): Promise<Stored> {
    for (let tries = 1; ; tries++) {
      const stored = (tries === 1 ? known : undefined) ?? (await this.read(name));
      const bytes = edit(stored);
      if (!bytes) return stored;
      try {
        return storedIn(await this.#write(stored.object ?? (await this.#create(name)), bytes));
      } catch (error) {
        const wasDeleted = stored.object !== undefined && hasCode(error, 404);
        if (!(isConflict(error) || wasDeleted) || tries === 3 * CONFLICT_TRIES) throw error;
        await pauseAfterConflict(this.api, Math.min(tries, 4));
      }
    }
  }

  /** Makes the namespace on first use, if the identity may. */
  async createIn(resource: Resource, body: object): Promise<KubeObject> {
    const { api, namespace } = this;
    return api.create(resource, namespace, body).catch(async (error: unknown) => {
      if (!hasCode(error, 404)) throw error;
      const metadata = { name: namespace, labels };
      await api
        .create(NAMESPACES, undefined, { apiVersion: 'v1', kind: 'Namespace', metadata })
        .catch((why: unknown) => {
          if (!hasCode(why, 409)) throw why;
        });
      return api.create(resource, namespace, body);
    });
  }

  #create(name: string): Promise<KubeObject> {
    // A rule about unused ConfigMaps must not find these.
    const metadata = { name, labels, annotations: { 'kube-reclaim/keep': 'true' } };
    return this.createIn(CONFIG_MAPS, { apiVersion: 'v1', kind: 'ConfigMap', metadata });
  }

  #write(object: KubeObject, bytes: Buffer): Promise<KubeObject> {
    const { annotations, uid } = object.metadata;
    return this.api.patch(CONFIG_MAPS, object, [
      { op: 'add', path: '/metadata/annotations', value: { ...annotations, [ORIGIN]: uid } },
      { op: 'add', path: '/binaryData', value: { [KEY]: bytes.toString('base64') } },
    ]);
  }
}

function storedIn(object: KubeObject | undefined): Stored {
  const text = valueAt(object, ['binaryData', KEY]);
  if (!object || typeof text !== 'string') return { bytes: Buffer.alloc(0), isCopy: false, object };
  // A copy that was created anew has another UID. One that was written over ours has another field manager.
  const managers = object.metadata.managedFields ?? [];
  const isCopy =
    object.metadata.annotations?.[ORIGIN] !== object.metadata.uid ||
    managers.some((entry) => entry.manager !== PRODUCT && valueAt(entry, ['fieldsV1', 'f:binaryData', `f:${KEY}`]));
  return { bytes: Buffer.from(text, 'base64'), isCopy, object };
}
