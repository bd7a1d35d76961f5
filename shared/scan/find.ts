import { formatKind, NAMESPACE } from '../cluster/names.js';
import type { Runtime } from '../reconcile/runtime.js';
import { findDeadApiServices } from './dead-apiservice.js';
import { type DeadWebhooks, findDeadWebhooks } from './dead-webhook.js';
import { type Inventory, takeInventory } from './inventory.js';
import { blockedName, type Obstacle, problemsOf } from './obstacle.js';
import { findOwnerProblems } from './owners.js';
import type { Problem } from '../report/problem.js';
import { findStaleRecords } from './stale-record.js';
import { findStuckFinalizers } from './stuck-finalizer.js';
import { findStuckNamespaces } from './stuck-namespace.js';
import type { Survey } from './survey.js';

/** Finds problems in one control plane. The runtime's rules are the presets. */
export type Finder = (survey: Survey, runtime: Runtime) => Promise<Problem[]>;

/** Every type of problem. For one namespace, a dead API or webhook counts only if it lives there or blocks something. */
export async function findAll(survey: Survey, runtime: Runtime): Promise<Problem[]> {
  const { namespace } = survey.terms;
  const { inventory, webhooks, obstacles } = await findStuckDeletions(survey);
  const others = await Promise.all([
    findOwnerProblems(survey, inventory, webhooks),
    findStaleRecords(survey, inventory, runtime),
  ]);
  const isInScope = (problem: Problem): boolean =>
    namespace === undefined ||
    !('service' in problem) ||
    problem.service.namespace === namespace ||
    problem.blocks.length > 0;
  return problemsOf(survey.api.plane.name, [obstacles, ...others].flat()).filter(isInScope);
}

/** Only the survey's Namespace, and the problems that block it. */
export async function findNamespaceChain(survey: Survey): Promise<Problem[]> {
  const { obstacles } = await findStuckDeletions(survey);
  const blocked = blockedName({ ...NAMESPACE, name: survey.terms.namespace ?? '' });
  return problemsOf(survey.api.plane.name, obstacles).filter(
    ({ type, blocks }) => type === 'stuck-namespace' || blocks.includes(blocked),
  );
}

interface StuckDeletions {
  readonly inventory: Inventory;
  readonly webhooks: DeadWebhooks;
  readonly obstacles: Obstacle[];
}

/** Each step needs the earlier ones, as what it finds may be waiting for what they found. */
async function findStuckDeletions(survey: Survey): Promise<StuckDeletions> {
  const { namespace } = survey.terms;
  const inventory = await takeInventory(survey);
  // A mistyped name must not pass for a healthy namespace. One that is gone may still have objects stranded in it.
  const isNothingThere = inventory.namespaces.size + inventory.terminating.length + inventory.dependents.length === 0;
  if (namespace !== undefined && inventory.sizes.has(formatKind(NAMESPACE)) && isNothingThere)
    throw new Error(`there is no namespace ${namespace}`);

  const [apiServices, webhooks] = await Promise.all([
    findDeadApiServices(survey, inventory),
    findDeadWebhooks(survey, inventory),
  ]);
  const terminating = await findStuckFinalizers(survey, inventory, webhooks);
  const namespaces = await findStuckNamespaces(survey, inventory, { terminating, apiServices, webhooks });
  return { inventory, webhooks, obstacles: [apiServices, webhooks.all, ...terminating.values(), namespaces].flat() };
}
