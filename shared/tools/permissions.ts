import type { Api } from '../cluster/api.js';
import { EVENTS } from '../cluster/built-in.js';
import { DEVICE_CLAIM, type GroupKind, NAMESPACE, sameKind, VOLUME_CLAIM } from '../cluster/names.js';
import type { Resource } from '../cluster/objects.js';
import { PROJECT } from '../cluster/projects.js';
import type { ResourceAttributes } from '../cluster/review.js';
import type { HolderKinds } from '../reconcile/scope/holder-kind.js';
import { readVolumeOwners, sparesVolumes } from '../rules/dependents.js';
import { namedNamespaces } from '../rules/holders.js';
import { kindsHeard } from '../rules/interest.js';
import { ownerKindsOf } from '../rules/owner-kinds.js';
import type { Need, Rule } from '../rules/rule.js';

/** One verb on one resource, and the rule that needs it. */
export interface Permission extends ResourceAttributes {
  readonly rule: string;
  /** A sweep does its work without it. */
  readonly optional: boolean;
}

export interface Permissions {
  readonly permissions: Permission[];
  /** Kinds that the rule needs, but the cluster doesn't serve. */
  readonly unserved: GroupKind[];
}

export const PROJECT_PERMISSIONS: readonly Permission[] = ['get', 'list'].map((verb) => ({
  rule: 'projects',
  verb,
  group: PROJECT.group,
  resource: 'projects',
  optional: false,
}));

const READS = new Set(['get', 'list', 'watch']);
const VERBS = [...READS, 'create', 'update', 'patch', 'arbitrary-node:patch', 'delete', 'bind', 'escalate'];

/** One that is `local` is needed only in the holders' namespaces. */
type PlacedNeed = Need & { readonly local?: boolean };

const RBAC = 'rbac.authorization.k8s.io';
const [ROLE, CLUSTER_ROLE] = [
  { group: RBAC, kind: 'Role' },
  { group: RBAC, kind: 'ClusterRole' },
];

/** The API server lets nobody write an RBAC object that grants more than they have, unless they have these too. */
const TO_WRITE_RBAC: Readonly<Record<string, readonly Need[]>> = {
  RoleBinding: [ROLE, CLUSTER_ROLE].map((kind) => ({ kind, verbs: ['bind'] })),
  ClusterRoleBinding: [{ kind: CLUSTER_ROLE, verbs: ['bind'] }],
  Role: [{ kind: ROLE, verbs: ['escalate'] }],
  ClusterRole: [{ kind: CLUSTER_ROLE, verbs: ['escalate'] }],
};

/** All that a rule asks of a control plane that serves its holder. */
export async function permissionsOf(
  api: Api,
  rule: Rule,
  holders: HolderKinds,
  readOnly: boolean,
  ownerKinds?: readonly GroupKind[],
): Promise<Permissions> {
  const { config, interests } = rule;
  const owners = ownerKinds ?? (await ownerKindsOf(api, rule));
  const watched = [
    // Events find their holders in an index that a watch keeps fresh.
    config.holder,
    ...owners,
    ...kindsHeard(interests, 'holder', 'user', 'input'),
  ];
  const isNamespaced = holders.some(({ namespaced }) => namespaced);
  const all: PlacedNeed[] = [
    { kind: config.holder, verbs: ['get', 'list'] },
    ...owners.map((kind) => ({ kind, verbs: ['get', 'list'] })),
    ...watched.map((kind) => ({ kind, verbs: ['watch'], optional: true })),
    ...rule.needs(holders[0]),
    ...needsToGrant(rule),
    ...(await needsToSpareVolumes(api, rule, isNamespaced)),
    // A pause that can't be read stops every write. A list only saves requests.
    { kind: NAMESPACE, verbs: ['get'] },
    { kind: NAMESPACE, verbs: ['list'], optional: true },
    ...(isNamespaced ? [{ kind: EVENTS, verbs: ['create'], optional: true }] : []),
  ];
  // pie's holder is Pod, which every cluster serves. Where pie isn't installed, no owner can be seen to be gone.
  const isIdle =
    config.preset !== undefined &&
    owners.length > 0 &&
    !interests.some(({ kind }) => kind === 'any') &&
    !(await Promise.all(owners.map((kind) => api.resolve(kind)))).some(Boolean);
  // A dry run leaves out whatever serves a write, such as reading the Deployment that a restart would patch.
  const needs = all.filter(
    ({ verbs }) => !(readOnly || isIdle || config.mode === 'dry-run') || verbs.every((verb) => READS.has(verb)),
  );

  return permissionsFor(api, rule, holders, needs);
}

/** The volume claims, and the kinds that stand above them now. */
async function needsToSpareVolumes(api: Api, { config }: Rule, namespaced: boolean): Promise<PlacedNeed[]> {
  if (!sparesVolumes(config) || !(await api.resolve(VOLUME_CLAIM))) return [];
  const namespaces = (namespaced ? namedNamespaces(config) : undefined) ?? [undefined];
  const found = await Promise.all(namespaces.map((namespace) => readVolumeOwners(api, { namespaced, namespace })));
  const doubt = found.find(({ doubt }) => doubt?.retryable)?.doubt;
  if (doubt) throw new Error(doubt.why);
  return [
    { kind: VOLUME_CLAIM, verbs: ['list'], local: true },
    ...found.flatMap(({ kinds }) => kinds).map((kind) => ({ kind, verbs: ['get'], local: true })),
  ];
}

/** What a write to the rule's holders takes if they are RBAC objects. One that changes only finalizers is exempt. */
export function needsToGrant({ config }: Rule): readonly Need[] {
  return 'finalizer' in config || config.holder.group !== RBAC ? [] : (TO_WRITE_RBAC[config.holder.kind] ?? []);
}

/** Resolves each need to the resource that the control plane serves for it. */
export async function permissionsFor(
  api: Api,
  rule: Rule,
  holders: HolderKinds,
  needs: readonly PlacedNeed[],
): Promise<Permissions> {
  const { config } = rule;
  const isNamespaced = holders.some(({ namespaced }) => namespaced);
  const result: Permissions = { permissions: [], unserved: [] };
  for (const need of needs) {
    const { kind, verbs, status, namespace, name, local = false, optional = false } = need;
    const resources = await api.resolveAll(kind);
    if (resources.length === 0 && !optional) result.unserved.push(kind);
    const isLocal = (resource: Resource): boolean =>
      kind === config.holder
        ? resource.namespaced && !verbs.includes('watch')
        : isNamespaced && (local || kind === EVENTS || needsToGrant(rule).includes(need));
    for (const resource of resources)
      for (const where of (isLocal(resource) && namedNamespaces(config)) || [namespace]) {
        const target = {
          group: resource.group,
          resource: resource.plural,
          subresource: status ? 'status' : undefined,
          namespace: where,
          name,
        };
        result.permissions.push(...verbs.map((verb) => ({ rule: config.name, verb, ...target, optional })));
      }
  }
  return sameKind(config.holder, DEVICE_CLAIM)
    ? { ...result, permissions: result.permissions.flatMap(withDeviceChecks) }
    : result;
}

/** From Kubernetes 1.36, a write to a DRA claim's status takes these too. The binding is checked across the cluster. */
function withDeviceChecks(permission: Permission): Permission[] {
  if (permission.subresource !== 'status') return [permission];
  return [
    permission,
    { ...permission, subresource: 'binding', namespace: undefined },
    { ...permission, subresource: 'driver', verb: 'arbitrary-node:patch' },
  ];
}

/** Each once, reads first. */
export function verbsOf(permissions: readonly Permission[]): string[] {
  return VERBS.filter((verb) => permissions.some((permission) => permission.verb === verb));
}

export function formatResource({ resource, subresource }: Permission): string {
  return subresource ? `${resource}/${subresource}` : resource;
}
