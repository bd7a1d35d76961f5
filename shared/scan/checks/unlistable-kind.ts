import { Fault } from '../../cluster/fault.js';
import { formatKind } from '../../cluster/names.js';
import { type Resource, writtenAt } from '../../cluster/objects.js';
import { API_SERVICE, CRD, crdNameOf } from '../kinds.js';
import type { Obstacle } from '../obstacle.js';
import type { Scene } from '../scene.js';
import { deadWebhooks } from './dead-webhook.js';

const SECOND_LOOK_MS = 5000;

/** Kinds that the server fails to list. Kubernetes' own controllers fail on them too. */
export async function unlistableKinds(scene: Scene): Promise<Obstacle[]> {
  const { failures, extensions } = scene.inventory;
  const webhooks = failures.size > 0 ? await scene.of(deadWebhooks) : [];
  const found = Array.from(failures, async ([resource, error]): Promise<Obstacle[]> => {
    const { group, version, namespaced } = resource;
    const hides = formatKind(resource);
    const defined = [crdNameOf(resource), `${version}.${group}`]
      .map((name) => extensions.find(({ listed }) => listed.object.name === name))
      .find(Boolean);
    const object =
      defined?.listed.object ??
      (group.includes('.') ? { ...CRD, name: crdNameOf(resource) } : { ...API_SERVICE, name: `${version}.${group}` });
    const waitsFor = webhooks.filter((webhook) => webhook.object === object);
    if (!(error instanceof Fault && error.transient)) return [];
    // With no known cause, silence may be the network's, a 429 is only load, and one burst of errors may pass.
    if (waitsFor.length === 0 && !(isServerError(error) && (await failsAgain(scene, resource)))) return [];

    const starts = waitsFor.flatMap((webhook) => (webhook.problem ? webhook.since : []));
    const stopped = namespaced ? 'namespaces that hold such objects never finish deleting, and ' : '';
    return [
      {
        object,
        detail: hides,
        since: Math.max(defined ? writtenAt(defined.item) : 0, ...starts),
        severity: 'critical',
        problem: { type: 'unlistable-kind', hides, namespaced },
        reachesNamespace: namespaced,
        cause: `The API server fails to list ${hides}`,
        reason: `${error.message}. Meanwhile ${stopped}the garbage collector can stall. Once kube-controller-manager restarts, no quota is recounted.`,
        risk: 'Deleting the definition of a kind deletes every object of it.',
        fix: waitsFor.length
          ? 'It lists again once its conversion webhook answers.'
          : "Read in the API server's log why: a webhook that converts the kind, or stored objects that it can't decode.",
        command: waitsFor.length ? undefined : scene.kubectl('describe', object),
        waitsFor,
      },
    ];
  });
  return (await Promise.all(found)).flat();
}

function isServerError(error: unknown): boolean {
  return error instanceof Fault && (error.code ?? 0) >= 500;
}

async function failsAgain({ runtime, reader: { api, terms } }: Scene, resource: Resource): Promise<boolean> {
  await runtime.clock.sleep(SECOND_LOOK_MS, api.options.signal);
  return api
    .collect(resource, { namespace: terms.namespace, metadataOnly: true }, () => undefined)
    .then(() => false, isServerError);
}
