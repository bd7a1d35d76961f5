import type { ObjectRef } from '../cluster/names.js';
import { valueAt } from '../format/path.js';
import { ENDPOINT_SLICE, SERVICE } from './kinds.js';
import type { ScanReader } from './reader.js';

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';

/**
 * Whether a Service that needs endpoints was seen to have none. One that isn't ready counts as an endpoint: it shows a
 * server that is down, and not one that is gone.
 */
export async function lacksEndpoints(survey: ScanReader, service: ObjectRef): Promise<boolean> {
  const { api } = survey;
  const query = { namespace: service.namespace, labelSelector: `${SERVICE_NAME_LABEL}=${service.name}` };
  const slices = await survey.attempt(ENDPOINT_SLICE, async () => api.list(await api.require(ENDPOINT_SLICE), query));
  if (!slices || slices.some((slice) => Array.isArray(slice.endpoints) && slice.endpoints.length > 0)) return false;
  const whole = await survey.attempt(SERVICE, async () => api.get(await api.require(SERVICE), service));
  return whole !== undefined && valueAt(whole, ['spec', 'type']) !== 'ExternalName';
}
