import type { ObjectRef } from '../cluster/names.js';
import { type KubeObject, writtenAt } from '../cluster/objects.js';
import type { ServiceFlaw } from '../report/problem.js';
import { ENDPOINT_SLICE, SERVICE } from './kinds.js';
import type { Labels } from './listed.js';
import type { Scene } from './scene.js';

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';

export interface ServiceCall {
  readonly namespace: string;
  readonly name: string;
  readonly port: number;
}

/** A Service that the API server calls. */
export interface Backend {
  readonly service: ObjectRef;
  /** Undefined if it looks sound, or couldn't be read. */
  readonly flaw: ServiceFlaw | undefined;
  /** Completes "its Service …". */
  readonly state: string;
  /** The flaw is no older than this. */
  readonly changedAt: number;
  readonly selector?: Labels | undefined;
  /** Undefined if they couldn't be read, or if the Service is an alias and needs none. */
  readonly endpoints?: readonly Endpoint[] | undefined;
}

interface Endpoint {
  readonly isReady: boolean;
}

interface ServiceShape {
  readonly spec: { type?: string; selector?: Labels; ports?: { port: number }[] };
}

interface SliceShape {
  readonly endpoints?: { conditions?: { ready?: boolean } }[] | null;
}

/** Read afresh, and so later than whatever calls it. */
export async function backendOf({ reader }: Scene, { namespace, name, port }: ServiceCall): Promise<Backend> {
  const service = { ...SERVICE, namespace, name };
  const [item, slices] = await Promise.all([
    reader.get<ServiceShape>(service),
    reader.collect(
      ENDPOINT_SLICE,
      { namespace, labelSelector: `${SERVICE_NAME_LABEL}=${name}` },
      (slice: KubeObject & SliceShape) => slice,
    ),
  ]);
  if (item === 'absent') return { service, flaw: 'gone', state: 'is gone', changedAt: 0, endpoints: [] };
  const sound = { service, flaw: undefined, state: 'does not answer', changedAt: 0 };
  if (!item || item.spec.type === 'ExternalName') return sound;

  const endpoints = slices
    ?.flatMap((slice) => slice.endpoints ?? [])
    .map(({ conditions }) => ({ isReady: conditions?.ready !== false }));
  const found = { ...sound, selector: item.spec.selector, endpoints };
  if (!item.spec.ports?.some((offered) => offered.port === port))
    return { ...found, flaw: 'no-port', state: `has no port ${port}`, changedAt: writtenAt(item) };
  if (!slices || endpoints?.some(({ isReady }) => isReady)) return found;
  const state = endpoints?.length ? 'has no ready endpoint' : 'has no endpoints';
  return { ...found, flaw: 'no-endpoints', state, changedAt: Math.max(...[item, ...slices].map(writtenAt)) };
}
