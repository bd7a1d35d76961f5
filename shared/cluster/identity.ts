import { unlessAborted } from '../clock.js';
import type { Api } from './api.js';
import { NAMESPACES } from './built-in.js';
import type { ControlPlane } from './plane.js';
import { SharedReads } from './shared-reads.js';

/** A cluster can be made anew behind the same address, so its id is read again now and then. */
const TRUST_MS = 60_000;

// An entry goes with its control plane, and the fleet keeps a bounded number of those.
const known = new WeakMap<ControlPlane, SharedReads<string>>();

/**
 * What tells this control plane from every other, as names such as `default` repeat: the UID of kube-system, or the
 * URL if there is no such Namespace. A failed read throws, and is not kept.
 */
export function clusterIdOf(api: Api): Promise<string> {
  const { clock } = api.plane.connection.options;
  const reads = known.get(api.plane) ?? new SharedReads<string>(clock, 1);
  known.set(api.plane, reads);
  const id = reads.get('id', clock.now() - TRUST_MS, () => readId(api.with({ signal: undefined })));
  return unlessAborted(id, api.options.signal);
}

async function readId(api: Api): Promise<string> {
  const namespace = await api.get(NAMESPACES, { name: 'kube-system' }, true);
  return namespace?.metadata.uid ?? urlOf(api.plane);
}

/** Without a user name or password, which a URL can hold. Saved objects have only a name. */
function urlOf({ name, origin, pathPrefix }: ControlPlane): string {
  if (!origin?.server) return name;
  const url = new URL(origin.server);
  return url.origin + url.pathname.replace(/\/+$/, '') + pathPrefix;
}
