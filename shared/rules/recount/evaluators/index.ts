import type { Api } from '../../../cluster/api.js';
import { parseKind, sameKind } from '../../../cluster/names.js';
import type { Resource } from '../../../cluster/objects.js';
import { deviceClaims } from './device-claims.js';
import type { Evaluator } from './evaluator.js';
import { pods } from './pods.js';
import { services } from './services.js';
import { volumeClaims } from './volume-claims.js';

export const EVALUATORS: readonly Evaluator[] = [pods, volumeClaims, services, deviceClaims];

/** Keys from before `count/…`, which mean the same as it. */
const PLAIN_COUNTS = ['configmaps', 'replicationcontrollers', 'resourcequotas', 'secrets', 'services'];

/** The plural and group of the kind whose objects this key merely counts, as in `deployments.apps`. */
export function countedBy(key: string): string | undefined {
  return PLAIN_COUNTS.includes(key) ? key : /^count\/(.+)$/.exec(key)?.[1];
}

/** The served kinds whose objects are charged to a key. None for a key that Kubernetes doesn't count. */
export async function kindsCharged(api: Api, key: string): Promise<Resource[]> {
  const counted = countedBy(key);
  if (counted === undefined) {
    const kinds = EVALUATORS.filter((evaluator) => evaluator.counts(key)).map(({ kind }) => api.resolve(kind));
    return (await Promise.all(kinds)).filter((resource) => resource !== undefined);
  }
  const { kind: plural, group } = parseKind(counted);
  const resource = await api.find(group, (served) => served.plural === plural);
  const isCounted = resource?.namespaced && !(plural === 'events' && ['', 'events.k8s.io'].includes(group));
  return isCounted ? [resource] : [];
}

export function evaluatorOf(resource: Resource): Evaluator | undefined {
  return EVALUATORS.find(({ kind }) => sameKind(kind, resource));
}
