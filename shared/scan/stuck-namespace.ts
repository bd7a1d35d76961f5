import { harmlessPart } from '../cluster/fault.js';
import { formatKind, NAMESPACE, type ObjectRef, sameKind } from '../cluster/names.js';
import type { KubeObject } from '../cluster/objects.js';
import { valueAt } from '../format/path.js';
import { shellLine } from '../format/shell.js';
import { groupBy } from '../group-by.js';
import { type Condition, conditionsOf } from './conditions.js';
import type { DeadWebhooks } from './dead-webhook.js';
import { crdNameOf, type Inventory } from './inventory.js';
import { POD, scannedKinds } from './kinds.js';
import { type ListedObject, readAgain } from './listed.js';
import { type Obstacle, reachedFrom } from './obstacle.js';
import type { Terminating } from './stuck-finalizer.js';
import { type ScanReader } from './reader.js';
import { aFew, formatAge, kubectl, nameObjects } from './wording.js';

/** What the scan has found so far, which is most of what can hold a namespace. */
export interface Suspects {
  readonly terminating: Terminating;
  readonly apiServices: readonly Obstacle[];
  readonly webhooks: DeadWebhooks;
}

/** One Namespace, and what is left in it. */
interface Remains {
  readonly object: ObjectRef;
  readonly conditions: readonly Condition[];
  readonly terminating: readonly Obstacle[];
  readonly undeleted: readonly ListedObject[];
}

/** The namespace controller takes this out of `spec.finalizers` once the namespace is empty. */
const CONTENTS = 'kubernetes';

const WIPING =
  "Wiping a Namespace's finalizers only hides the problem: what is left in it stays in etcd, and comes back with the name.";

/** Namespaces that have been terminating for `stuckFor`. The causes come from their contents, as conditions can mislead. */
export async function findStuckNamespaces(
  survey: ScanReader,
  inventory: Inventory,
  found: Suspects,
): Promise<Obstacle[]> {
  const ageOf = ({ deletedAt }: ListedObject): number => inventory.now - (deletedAt ?? Infinity);
  const stuck = [...inventory.namespaces.values()].filter((listed) => ageOf(listed) >= survey.terms.stuckFor);
  const terminating = groupBy(found.terminating, ([{ object }]) => object.namespace);
  const undeleted = groupBy(inventory.undeleted, ({ object }) => object.namespace);

  const trace = async (item: KubeObject, listed: ListedObject): Promise<Obstacle> => {
    const { object } = listed;
    const remains: Remains = {
      object,
      conditions: conditionsOf(item),
      terminating: terminating.get(object.name)?.flatMap(([, obstacles]) => obstacles) ?? [],
      undeleted: undeleted.get(object.name) ?? [],
    };
    const entries = [valueAt(item, ['spec', 'finalizers'])].flat().filter((entry) => typeof entry === 'string');
    const waitsFor = [
      ...(entries.includes(CONTENTS) ? await keepingContents(survey, inventory, found, remains) : []),
      ...entries.filter((entry) => entry !== CONTENTS).map((entry) => foreignEntry(object, entry)),
      ...(found.terminating.get(listed) ?? []),
    ];
    return stuckNamespace(remains, ageOf(listed), waitsFor);
  };
  return Promise.all(await readAgain(survey, stuck, false, trace));
}

function stuckNamespace({ object, conditions, undeleted }: Remains, age: number, waitsFor: Obstacle[]): Obstacle {
  const holds = Array.from(groupBy(waitsFor, ({ cause }) => cause)).sort(([a], [b]) => a.localeCompare(b, 'en'));
  const named = holds.map(([cause, same]) => `${cause} (${nameObjects(same.map((obstacle) => obstacle.object))}).`);
  const isQuiet = conditions.length > 0 && conditions.every(({ status }) => status === 'False');
  const queued = undeleted.length > 0 && waitsFor.some((obstacle) => sameKind(obstacle.object, POD));
  const next = undeleted.filter(({ finalizers }) => finalizers.length > 0).map((listed) => listed.object);
  const state = [
    `Terminating for ${formatAge(age)}${isQuiet ? ', although all its conditions read False' : ''}.`,
    ...(queued ? ['Pods go first, so nothing else in it has been deleted yet.'] : []),
    ...(queued && next.length > 0 ? [`After them, finalizers may hold ${nameObjects(next)}: scan again then.`] : []),
  ].join(' ');
  return {
    object,
    problem: { type: 'stuck-namespace', seconds: Math.floor(age / 1000), state },
    cause: `A Namespace is stuck Terminating: ${chainOf(waitsFor).join('; ')}`,
    reason: [state, ...named].join(' '),
    risk: WIPING,
    fix: 'A Namespace goes by itself once its causes are gone.',
    waitsFor,
  };
}

/** Every cause at any depth, so that only Namespaces which are stuck in the same way are shown as one. */
function chainOf(waitsFor: readonly Obstacle[]): string[] {
  return [...new Set(Array.from(reachedFrom(waitsFor), ({ cause }) => cause))].sort();
}

/** Why the namespace controller hasn't found the namespace empty. There is always an answer, if only that it hasn't. */
async function keepingContents(
  survey: ScanReader,
  inventory: Inventory,
  { apiServices, webhooks }: Suspects,
  remains: Remains,
): Promise<Obstacle[]> {
  const { object, conditions, terminating, undeleted } = remains;
  const complaint = (type: string): string | undefined =>
    conditions.find((condition) => condition.type === type && condition.status === 'True')?.message;
  const other = (cause: string, reason: string, fix: string): Obstacle => ({
    object,
    cause,
    reason,
    fix,
    risk: WIPING,
    command: kubectl('describe', object),
    waitsFor: [],
  });

  const refusals = [
    ...new Set(undeleted.flatMap((listed) => webhooks.refusing('DELETE', listed))),
    ...(await unconvertible(survey, inventory, webhooks, object.name)),
  ];
  const causes = [...apiServices, ...terminating, ...refusals];

  // From here on, only the controller's own conditions tell of what this identity can't see.
  if (apiServices.length === 0 && complaint('NamespaceDeletionDiscoveryFailure') !== undefined) {
    const down = inventory.served.failures.map(({ apiVersion }) => apiVersion);
    causes.push(
      other(
        'The namespace controller cannot discover every API',
        down.length ? `${aFew(down)} did not answer this scan either.` : 'Every API answered this scan.',
        down.length ? 'Mend or delete the APIService behind it.' : 'Wait for the next try of the namespace controller.',
      ),
    );
  }
  const failure = complaint('NamespaceDeletionContentFailure');
  if (refusals.length === 0 && failure !== undefined) {
    causes.push(
      other(
        'The namespace controller fails to delete some contents',
        `It reports: ${harmlessPart(failure) ?? 'see the condition NamespaceDeletionContentFailure'}.`,
        'Mend what refuses the deletion.',
      ),
    );
  }
  const remaining = complaint('NamespaceContentRemaining')?.split(' ') ?? [];
  const unseen = scannedKinds(inventory.served).filter(
    (resource) => !inventory.sizes.has(formatKind(resource)) && remaining.includes(crdNameOf(resource)),
  );
  if (unseen.length > 0) {
    causes.push(
      other(
        'Objects remain that this scan could not read',
        `The namespace controller reports objects of ${aFew(unseen.map(formatKind))}.`,
        'Scan again, as an identity that may list them.',
      ),
    );
  }
  if (causes.length > 0) return causes;

  const left = undeleted.map((listed) => listed.object);
  return [
    other(
      'The namespace controller has not finished',
      left.length ? `Nothing has deleted ${nameObjects(left)}.` : 'Nothing that could be read is left in it.',
      'Give it a few minutes, as it backs off after a failure. Then check that kube-controller-manager is running.',
    ),
  ];
}

/** Conversion is needed only where objects are stored in another version, so the list itself is the test. */
async function unconvertible(
  survey: ScanReader,
  { served }: Inventory,
  { conversions }: DeadWebhooks,
  namespace: string,
): Promise<Obstacle[]> {
  const tests = scannedKinds(served).map(async (resource) => {
    const conversion = conversions.get(crdNameOf(resource));
    if (!conversion || !resource.namespaced || !survey.failureOf(resource)?.retryable) return [];
    const query = { namespace, metadataOnly: true };
    return (await survey.attempt(resource, () => survey.api.collect(resource, query, () => undefined)))
      ? []
      : conversion;
  });
  return (await Promise.all(tests)).flat();
}

/** Only the `finalize` subresource can change this list, so no rule is ever suggested for it. */
function foreignEntry(object: ObjectRef, entry: string): Obstacle {
  return {
    object,
    cause: `The entry ${entry} is not being removed from spec.finalizers`,
    reason: `Kubernetes removes only its own entry from a ${NAMESPACE.kind}'s spec.finalizers.`,
    risk: 'This finalizer is unknown. Removing it skips whatever its controller cleans up, here or in a cloud.',
    fix: 'Get its controller running. If it is gone for good, remove this one entry and leave the others.',
    command: [
      kubectl('get', object, '-o', 'json'),
      shellLine(['jq', `.spec.finalizers -= ${JSON.stringify([entry])}`]),
      shellLine(['kubectl', 'replace', '--raw', `/api/v1/namespaces/${object.name}/finalize`, '-f', '-']),
    ].join(' | '),
    waitsFor: [],
  };
}
