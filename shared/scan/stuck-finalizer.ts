import { formatKind, NAMESPACE, type ObjectRef, qualifiedName } from '../cluster/names.js';
import { valueAt } from '../format/path.js';
import { shellLine } from '../format/shell.js';
import { groupBy } from '../group-by.js';
import { holdsData } from '../rules/dangers/kinds.js';
import type { DeadWebhooks } from './dead-webhook.js';
import { riskOf } from './finalizer-risk.js';
import { crdNameOf, type Inventory } from './inventory.js';
import { POD } from './kinds.js';
import type { Finalizer, ListedObject } from './listed.js';
import type { Obstacle } from './obstacle.js';
import type { ScanReader } from './reader.js';
import { aFew, formatAge, kubectl } from './wording.js';

/** What keeps each terminating object. Only a finalizer that has done so for `stuckFor` is a problem in itself. */
export type Terminating = ReadonlyMap<ListedObject, Obstacle[]>;

export async function findStuckFinalizers(
  survey: ScanReader,
  inventory: Inventory,
  webhooks: DeadWebhooks,
): Promise<Terminating> {
  const { now, terminating } = inventory;
  const held = new Map(
    terminating.map((listed) => {
      const { deletedAt = now } = listed;
      const age = now - deletedAt;
      const stopping = listed.isStopping ? [notYetStopped(listed.object, age)] : [];
      const obstacles = listed.finalizers.map((finalizer) => ({
        ...heldByFinalizer(listed.object, finalizer, deletedAt, age),
        ...(age < survey.terms.stuckFor && notYetStuck(survey.terms.stuckFor - age)),
        waitsFor: [...webhooks.refusing('UPDATE', listed), ...stopping],
      }));
      return [listed, obstacles.length > 0 ? obstacles : stopping];
    }),
  );

  const stuck = [...held.values()].flat().filter(({ problem }) => problem);
  const stuckOn = (finalizer: string): Obstacle[] =>
    stuck.filter(({ problem }) => problem?.type === 'stuck-finalizer' && problem.finalizer === finalizer);
  linkDependents(stuckOn('foregroundDeletion'), held);
  linkInstances(stuckOn('customresourcecleanup.apiextensions.k8s.io'), held, webhooks);
  await linkMounts(survey, stuckOn('kubernetes.io/pvc-protection'), held);
  linkLostNamespaces(stuck, inventory);
  return held;
}

function heldByFinalizer(
  object: ObjectRef,
  { name: finalizer, managers }: Finalizer,
  deletedAt: number,
  age: number,
): Obstacle {
  const { risk, fix, strippable } = riskOf(finalizer, object);
  const hint = managers.length ? ` According to managedFields, ${aFew(managers)} added the finalizer.` : '';
  return {
    object,
    since: deletedAt,
    problem: {
      type: 'stuck-finalizer',
      finalizer,
      seconds: Math.floor(age / 1000),
      managers,
    },
    cause: `The finalizer ${finalizer} is not being removed${holdsData(object) ? ` from a ${object.kind}` : ''}`,
    reason: `${age < 0 ? 'Still within its grace period' : `Terminating for ${formatAge(age)}`}.${hint}`,
    risk,
    fix,
    command: strippable ? undefined : kubectl('describe', object),
    curable: strippable,
    waitsFor: [],
  };
}

/** What differs for a finalizer that is in the way of something stuck, but hasn't had its own time yet. */
function notYetStuck(left: number): Partial<Obstacle> {
  return {
    problem: undefined,
    command: undefined,
    fix: `Its controller may still finish. Scan again in ${formatAge(Math.max(left, 1000))}, or with a shorter --stuck-for.`,
  };
}

/** Of the built-in kinds, only a pod is deleted gracefully. It stays until its kubelet answers, finalizers or none. */
function notYetStopped(object: ObjectRef, age: number): Obstacle {
  return {
    object,
    cause: age < 0 ? 'A pod is shutting down' : 'No kubelet has confirmed that a pod stopped',
    reason: age < 0 ? `Its grace period ends in ${formatAge(-age)}.` : `Its grace period ended ${formatAge(age)} ago.`,
    risk: "Deleting a pod by force doesn't stop its containers, which may go on writing to their volumes.",
    fix: age < 0 ? 'Wait.' : "Check the pod's node. If the machine is gone, delete the Node, and its pods follow.",
    command: kubectl('get', object, '-o', 'wide'),
    waitsFor: [],
  };
}

/** An owner that is deleted in the foreground waits for the dependents that say `blockOwnerDeletion`. */
function linkDependents(owners: readonly Obstacle[], held: Terminating): void {
  const byUid = new Map(owners.map((owner) => [owner.object.uid, owner]));
  for (const [{ references }, obstacles] of held) {
    for (const reference of references) {
      if (valueAt(reference, ['blockOwnerDeletion'])) byUid.get(reference.uid)?.waitsFor.push(...obstacles);
    }
  }
}

/** A CRD waits for the objects of its kind. */
function linkInstances(crds: readonly Obstacle[], held: Terminating, { conversions }: DeadWebhooks): void {
  const byName = new Map(crds.map((crd) => [crd.object.name, crd]));
  for (const [{ resource }, obstacles] of held) byName.get(crdNameOf(resource))?.waitsFor.push(...obstacles);
  for (const [name, conversion] of conversions) byName.get(name)?.waitsFor.push(conversion);
}

/** A claim waits for the pods that mount it, once they have a node. */
async function linkMounts(survey: ScanReader, claims: readonly Obstacle[], held: Terminating): Promise<void> {
  const { api } = survey;
  const byUid = new Map(Array.from(held, ([{ object }, obstacles]) => [object.uid, obstacles]));
  const byName = new Map(claims.map((claim) => [qualifiedName(claim.object), claim]));
  for (const namespace of groupBy(claims, ({ object }) => object.namespace).keys()) {
    const pods = await survey.attempt(POD, async () =>
      api.collect(await api.require(POD), { namespace }, (pod) => {
        const { name, uid } = pod.metadata;
        const volumes = valueAt(pod, ['spec', 'volumes']);
        if (!valueAt(pod, ['spec', 'nodeName']) || !Array.isArray(volumes)) return undefined;
        const mounted = volumes.map((volume) => valueAt(volume, ['persistentVolumeClaim', 'claimName']));
        return { pod: { ...POD, namespace, name, uid }, mounted: mounted.filter((claim) => typeof claim === 'string') };
      }),
    );
    for (const { pod, mounted } of pods ?? []) {
      const obstacles = byUid.get(pod.uid) ?? [stillMounting(pod)];
      for (const name of mounted) byName.get(qualifiedName({ namespace, name }))?.waitsFor.push(...obstacles);
    }
  }
}

function stillMounting(object: ObjectRef): Obstacle {
  return {
    object,
    cause: 'A pod still mounts the claim',
    reason: 'Nobody has deleted this pod.',
    risk: "Once the pod is gone the claim goes, and with the reclaim policy Delete, so does the volume's data.",
    fix: 'If the data is still needed, copy it now. Then delete the pod, or what runs it.',
    waitsFor: [],
  };
}

/** Wiping a Namespace's `spec.finalizers` strands its objects, and the API server then refuses to change them. */
function linkLostNamespaces(stuck: readonly Obstacle[], { namespaces, sizes }: Inventory): void {
  if (!sizes.has(formatKind(NAMESPACE))) return;
  for (const [name, inside] of groupBy(stuck, ({ object }) => object.namespace)) {
    if (name === undefined || namespaces.has(name)) continue;
    const lost: Obstacle = {
      object: { ...NAMESPACE, name },
      cause: 'The Namespace was removed before its contents',
      reason: 'The API server refuses to change an object whose Namespace is gone.',
      risk: 'Whatever else was stranded in it comes back too.',
      fix: 'Create the Namespace again, free its contents, and delete it.',
      command: shellLine(['kubectl', 'create', 'namespace', name]),
      waitsFor: [],
    };
    for (const { waitsFor } of inside) waitsFor.push(lost);
  }
}
