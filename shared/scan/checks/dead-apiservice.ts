import { formatRef, sameKind } from '../../cluster/names.js';
import { writtenAt } from '../../cluster/objects.js';
import { clientConfig } from '../admission.js';
import { conditionsOf } from '../conditions.js';
import { deletingUnserved } from '../cures/unserved.js';
import { lossByDeleting } from '../cures/stake.js';
import type { Whole } from '../inventory.js';
import { API_SERVICE } from '../kinds.js';
import type { Obstacle } from '../obstacle.js';
import { insteadOfCure } from '../operators/advice.js';
import { operatorBehind } from '../operators/behind-service.js';
import type { Scene } from '../scene.js';
import { backendOf } from '../services.js';
import { formatAge } from '../wording.js';

const UNAVAILABLE = 'self.status.conditions.exists(c, c.type == "Available" && c.status == "False")';

/** Unavailable APIServices. The namespace controller must ask every API, so one of them holds every namespace. */
export async function deadApiServices(scene: Scene): Promise<Obstacle[]> {
  const all = scene.inventory.extensions.filter(({ listed }) => sameKind(listed.object, API_SERVICE));
  return (await Promise.all(all.map((whole) => examine(scene, whole)))).flat();
}

async function examine(scene: Scene, { listed, item }: Whole): Promise<Obstacle[]> {
  // One with no Service is the API server's own, and always available.
  const call = clientConfig.safeParse(item.spec).data?.service;
  const condition = conditionsOf(item).find(({ type, status }) => type === 'Available' && status === 'False');
  if (!call || !condition) return [];

  const { object } = listed;
  const [, version = '', group = ''] = /^([^.]*)\.(.*)$/.exec(object.name) ?? [];
  const backend = await scene.of(backendOf, call);
  const { service } = backend;
  const operator = await operatorBehind(scene, backend, { labels: item.metadata.labels, groups: [] });
  const since = Date.parse(condition.lastTransitionTime ?? '') || writtenAt(item);
  const loss = await lossByDeleting(scene, listed);
  const isCurable = operator.state === 'gone' && !loss;
  const cure = deletingUnserved(
    listed,
    [backend],
    `${UNAVAILABLE} && self.spec.service.name == ${JSON.stringify(service.name)}`,
  );
  return [
    {
      object,
      since,
      severity: 'critical',
      problem: { type: 'dead-apiservice', service, serviceGone: backend.flaw === 'gone', hides: `${group}/${version}` },
      reachesNamespace: service.namespace === scene.reader.terms.namespace,
      operator,
      atStake: loss?.object,
      cause: `An aggregated API is down, as its ${formatRef(service)} ${backend.state}`,
      reason: `Unavailable for ${formatAge(scene.inventory.now - since)} (${condition.reason}). Until it answers, no namespace in the cluster can finish deleting.`,
      risk:
        loss?.risk ??
        'If its server comes back, the APIService must be applied again, and what that server stores for namespaces deleted meanwhile is stranded.',
      ...(insteadOfCure(scene, operator) ?? {
        fix: 'If its server was uninstalled, delete the APIService. Otherwise bring the server back.',
        command: isCurable ? undefined : scene.kubectl('describe', object),
      }),
      cure: isCurable ? cure : undefined,
      waitsFor: [],
    },
  ];
}
