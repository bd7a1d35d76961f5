import { claimFor, httpProxy, type KubeObject, ownCrds, upstreamCrds } from '../sandbox/index.js';

/** A closed schema for every field of this value, so that the server prunes and validates as it does for a real kind. */
function schemaOf(value: unknown): object {
  if (Array.isArray(value)) return { type: 'array', items: schemaOf(value[0]) };
  if (typeof value !== 'object') return { type: typeof value === 'number' ? 'integer' : typeof value };
  return {
    type: 'object',
    properties: Object.fromEntries(Object.entries(value!).map(([key, part]) => [key, schemaOf(part)])),
  };
}

/**
 * Claims as heavy as Milo's: a schema for all fields, a default for the status, a status subresource and the same
 * selectable fields. With RECLAIM_BENCH_UPSTREAM=1, Milo's own definitions instead, if they lie beside the checkout.
 */
export function heavyCrds(): KubeObject[] {
  const upstream = process.env.RECLAIM_BENCH_UPSTREAM === '1' && upstreamCrds();
  if (upstream) return upstream;
  const crds = structuredClone(ownCrds);
  const { spec, status } = claimFor(httpProxy('any', 'any'));
  const [version] = crds.find(({ spec }) => spec.names.kind === 'ResourceClaim')!.spec.versions;
  const { properties } = (version.schema.openAPIV3Schema = schemaOf({ spec, status }) as any);
  properties.status.default = { conditions: status.conditions };
  properties.spec.properties.consumerRef = properties.spec.properties.resourceRef;
  return crds;
}
