import { findDeadApiServices } from './dead-apiservice.js';
import { type DeadWebhooks, findDeadWebhooks } from './dead-webhook.js';
import type { Obstacle } from './obstacle.js';
import { findOwnerProblems } from './owners.js';
import type { Scene } from './scene.js';
import { findStaleRecords } from './stale-record.js';
import { findStuckFinalizers } from './stuck-finalizer.js';
import { findStuckNamespaces } from './stuck-namespace.js';

const deadWebhooks = ({ reader, inventory }: Scene): Promise<DeadWebhooks> => findDeadWebhooks(reader, inventory);

export async function deletions(scene: Scene): Promise<Obstacle[]> {
  const { reader, inventory } = scene;
  const [apiServices, webhooks] = await Promise.all([findDeadApiServices(reader, inventory), scene.of(deadWebhooks)]);
  const terminating = await findStuckFinalizers(reader, inventory, webhooks);
  const namespaces = await findStuckNamespaces(reader, inventory, { terminating, apiServices, webhooks });
  return [apiServices, webhooks.all, ...terminating.values(), namespaces].flat();
}

export async function owners(scene: Scene): Promise<Obstacle[]> {
  return findOwnerProblems(scene.reader, scene.inventory, await scene.of(deadWebhooks));
}

export function staleRecords({ reader, inventory, runtime }: Scene): Promise<Obstacle[]> {
  return findStaleRecords(reader, inventory, runtime);
}
