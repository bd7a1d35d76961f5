import { homeOf, NAMESPACE, type ObjectRef } from '../../cluster/names.js';
import { type AdmissionRequest, type AdmissionWebhook, intercepts, webhooksOf } from '../admission.js';
import { deadWebhooks } from '../checks/dead-webhook.js';
import type { ListedObject } from '../listed.js';
import type { Obstacle } from '../obstacle.js';
import type { Scene } from '../scene.js';

export interface Hook {
  readonly configuration: ObjectRef;
  readonly webhook: AdmissionWebhook;
}

/** The dead webhooks that make the API server refuse this write. */
export type Refusing = (
  operation: AdmissionRequest['operation'],
  listed: ListedObject,
  subresource?: string,
) => Obstacle[];

export function hooks({ inventory }: Scene): Hook[] {
  return inventory.extensions.flatMap(({ listed, item }) =>
    webhooksOf(item).map((webhook) => ({ configuration: listed.object, webhook })),
  );
}

export async function refusals(scene: Scene): Promise<Refusing> {
  const refusing = (await scene.of(deadWebhooks)).filter(({ refuses }) => refuses);
  const dead = scene.of(hooks).flatMap(({ configuration, webhook }) => {
    const obstacle = refusing.find(
      (each) => each.object === configuration && each.problem && each.detail === webhook.name,
    );
    return obstacle ? { webhook, obstacle } : [];
  });
  return (operation, listed, subresource) =>
    dead
      .filter(({ webhook }) => intercepts(webhook, { ...requestFor(scene, operation, listed), subresource }))
      .map(({ obstacle }) => obstacle);
}

export function requestFor(
  { inventory }: Scene,
  operation: AdmissionRequest['operation'],
  { resource, object, labels }: ListedObject,
): AdmissionRequest {
  const name = homeOf(object);
  if (name === undefined || !inventory.objectsOf(NAMESPACE))
    return { operation, resource, labels, namespaceLabels: undefined };
  // A Namespace that was removed before its contents must be created again, and then has this label alone.
  const namespaceLabels = inventory.namespaces.get(name)?.labels ?? { 'kubernetes.io/metadata.name': name };
  return { operation, resource, labels, namespaceLabels };
}
