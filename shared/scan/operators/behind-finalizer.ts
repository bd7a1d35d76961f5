import type { Resource } from '../../cluster/objects.js';
import { groupBy } from '../../group-by.js';
import type { Operator } from '../../report/problem.js';
import { knownFinalizer } from '../../rules/dangers/finalizers.js';
import { type Condition, conditionsOf } from '../conditions.js';
import type { FieldManager, Terminating } from '../listed.js';
import type { Scene } from '../scene.js';
import { aFew, formatAge } from '../wording.js';
import { customGroups, installationOf } from './installation.js';
import { leaderNamed } from './leases.js';
import { UNSEEN } from './unseen.js';

/** People and their tools, whose writes show no controller at work. */
const BY_HAND = /^(kubectl.*|helm|kube-reclaim|ancient-changes|)$/;

const SHARED_DOMAINS = ['k8s.io', 'x-k8s.io', 'kubernetes.io'];

/** A condition's reason is meant to be one word. Anything else may quote the object. */
const ONE_WORD = /^[\w:,-]{1,80}$/;

/** The operator that should remove this finalizer. */
export async function operatorOf(scene: Scene, listed: Terminating, finalizer: string): Promise<Operator> {
  const { resource, object, deletion } = listed;
  const { controlPlane } = knownFinalizer(finalizer, object) ?? {};
  if (controlPlane !== undefined) {
    const evidence = `Its controller is part of ${controlPlane}, of which the scan sees no Lease.`;
    return (await scene.of(leaderNamed, [controlPlane])) ?? { state: 'unknown', evidence };
  }

  const isCustom = scene.of(customGroups).has(resource.group);
  const adders = deletion.managers.filter(({ finalizers }) => finalizers.includes(finalizer)).map(({ name }) => name);
  const installation = await scene.of(installationOf, {
    ...(isCustom ? { groups: [resource.group], plural: resource.plural } : { groups: groupsNaming(scene, finalizer) }),
    namespace: object.namespace,
    names: adders.filter((name) => !BY_HAND.test(name)),
  });
  const activity = await activityOn(scene, listed, adders, isCustom);
  const isInstalled = installation.state === 'running' || installation.state === 'down';
  if (activity === undefined) return !isInstalled && scene.reader.hasFailed(resource) ? UNSEEN : installation;
  if (isInstalled) return { ...installation, evidence: `${installation.evidence} ${activity}` };
  return { state: 'running', evidence: activity };
}

/** A finalizer on one of Kubernetes' own kinds is named after its operator's API group, or at least after its domain. */
function groupsNaming(scene: Scene, finalizer: string): string[] {
  const prefix = finalizer.replace(/\/.*/, '');
  const related = scene.of(groupsByDomain).get(domainOf(prefix)) ?? [];
  const named = related.filter((group) => `.${prefix}`.endsWith(`.${group}`));
  return named.length > 0 || SHARED_DOMAINS.includes(domainOf(prefix)) ? named : related;
}

function groupsByDomain(scene: Scene): Map<string, string[]> {
  return groupBy(scene.of(customGroups), domainOf);
}

function domainOf(name: string): string {
  return name.split('.').slice(-2).join('.');
}

/** What a controller has done to the object since its deletion began. */
async function activityOn(
  scene: Scene,
  listed: Terminating,
  adders: string[],
  isCustom: boolean,
): Promise<string | undefined> {
  const { at, managers } = listed.deletion;
  const ago = (time: number): string => `${formatAge(scene.inventory.now - time)} ago`;
  const conditions = (isCustom && (await scene.of(lateConditions, listed.resource)).get(listed.object.uid)) || [];
  if (conditions.length > 0) {
    const said = conditions.map(({ type, status, reason }) =>
      [`${type}=${status}`, `(${reason})`]
        .filter((_part, index) => ONE_WORD.test(index ? reason : type + status))
        .join(' '),
    );
    return `Since the deletion began, a controller has set the condition ${aFew(said)}.`;
  }
  // The status of Kubernetes' own kinds is written by Kubernetes, whoever holds the finalizer.
  const isItsController = ({ name, wroteStatus }: FieldManager): boolean =>
    adders.includes(name) || (isCustom && wroteStatus);
  const writer = managers.find(
    (manager) => manager.wroteAt > at && !BY_HAND.test(manager.name) && isItsController(manager),
  );
  return writer && `${writer.name} wrote to the object ${ago(writer.wroteAt)}, after its deletion began.`;
}

/** By UID, the conditions that were set after the deletion began. Only objects whose status was written since are read. */
async function lateConditions(scene: Scene, { group, kind }: Resource): Promise<Map<string | undefined, Condition[]>> {
  const touched = scene.inventory.terminating.filter(
    ({ object, deletion: { at, managers } }) =>
      object.kind === kind &&
      object.group === group &&
      managers.some(({ wroteAt, wroteStatus }) => wroteStatus && wroteAt >= at),
  );
  const read = await scene.reader.again(touched, false, (item, { object, deletion }) => {
    const late = conditionsOf(item).filter(
      ({ lastTransitionTime }) => Date.parse(lastTransitionTime ?? '') >= deletion.at,
    );
    return [object.uid, late] as const;
  });
  return new Map(read);
}
