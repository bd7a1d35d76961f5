import { formatRef, sameKind } from '../cluster/names.js';
import { clientConfig } from './admission.js';
import { conditionsOf } from './conditions.js';
import { lacksEndpoints } from './endpoints.js';
import type { Inventory } from './inventory.js';
import { API_SERVICE, SERVICE } from './kinds.js';
import type { Obstacle } from './obstacle.js';
import type { ScanReader } from './reader.js';
import { formatAge, kubectl } from './wording.js';

/** Unavailable APIServices. The namespace controller must ask every API, so one of them holds every namespace. */
export async function findDeadApiServices(survey: ScanReader, { extensions, now }: Inventory): Promise<Obstacle[]> {
  const unavailable = extensions.flatMap(({ object, item }) => {
    if (!sameKind(object, API_SERVICE)) return [];
    // One with no Service is the API server's own, and always available.
    const service = clientConfig.safeParse(item.spec).data?.service;
    const condition = conditionsOf(item).find(({ type, status }) => type === 'Available' && status === 'False');
    // An APIService is named VERSION.GROUP.
    const hides = object.name.replace(/^([^.]*)\.(.*)$/, '$2/$1');
    return service && condition ? { object, condition, hides, service: { ...SERVICE, ...service } } : [];
  });
  const read = await survey.sight(unavailable.map(({ service }) => service));

  return Promise.all(
    unavailable.map(async ({ object, condition, hides, service }): Promise<Obstacle> => {
      const { state } = read(service);
      const serviceGone = state === 'absent';
      const isEmpty = state === 'present' && (await lacksEndpoints(survey, service));
      const why = serviceGone ? 'is gone' : isEmpty ? 'has no endpoints' : 'does not answer';
      const age = now - Date.parse(condition.lastTransitionTime ?? '');
      const curable = serviceGone || isEmpty;
      return {
        object,
        problem: { type: 'dead-apiservice', service, serviceGone, hides },
        cause: `An aggregated API is down, as its ${formatRef(service)} ${why}`,
        reason: `Unavailable${age >= 0 ? ` for ${formatAge(age)}` : ''} (${condition.reason}). Until it answers, no namespace in the cluster can finish deleting.`,
        risk: 'If its server comes back, the APIService must be applied again, and what that server stores for namespaces deleted meanwhile is stranded.',
        fix: curable
          ? `If its server was uninstalled, delete the APIService. Otherwise bring ${serviceGone ? 'the Service' : 'its pods'} back.`
          : 'Mend the pods behind the Service, or the network path from the API server to them.',
        command: curable ? undefined : kubectl('describe', object),
        curable,
        waitsFor: [],
      };
    }),
  );
}
