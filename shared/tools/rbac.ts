import { Api } from '../cluster/api.js';
import { EVERY_KIND, formatKind } from '../cluster/names.js';
import type { Config } from '../config/schema.js';
import { resolveHolder } from '../reconcile/scope/holder-kind.js';
import type { Runtime } from '../reconcile/runtime.js';
import type { Scope } from '../reconcile/scope/scope.js';
import { checkNoneMissed } from '../reconcile/scope/fleet-loop.js';
import { planWork } from '../reconcile/scope/work.js';
import { ConfigError } from '../errors.js';
import { groupBy } from '../group-by.js';
import { sparesVolumes } from '../rules/dependents.js';
import { canUndo } from '../rules/registry.js';
import { PRODUCT } from '../version.js';
import {
  formatResource,
  type Permission,
  permissionsFor,
  permissionsOf,
  PROJECT_PERMISSIONS,
  verbsOf,
} from './permissions.js';
import { needsToRestore } from './restore-permissions.js';
import { memoryPermissions, processPermissions } from './state-permissions.js';

export interface Rbac {
  /** Roles, their bindings, and the state's namespace if one lies there, ready to apply. */
  readonly objects: object[];
  /** What the person who applies them should know. */
  readonly notes: string[];
}

export interface RbacOptions {
  readonly users: readonly string[];
  readonly readOnly: boolean;
  /** For `reclaim watch --leader-elect`. */
  readonly leaderElect?: boolean | undefined;
  /** For `reclaim restore`, instead of the rules' own work. */
  readonly restore?: boolean | undefined;
  /** Applying a role replaces the one of that name, so each set of rules or users needs its own. */
  readonly name?: string | undefined;
  readonly signal?: AbortSignal;
}

const API = { apiVersion: 'rbac.authorization.k8s.io/v1' };

/** The least RBAC that the rules need on one server. It throws rather than describe a role that may lack something. */
export async function rbacFor(runtime: Runtime, scope: Scope, options: RbacOptions): Promise<Rbac> {
  const { users, readOnly, restore, leaderElect, signal } = options;
  const { name = PRODUCT + (restore ? '-restore' : readOnly ? '-read-only' : '') } = options;
  if (runtime.rules.length === 0) throw new ConfigError('the config has no rules; for what a scan needs, add --scan');
  const { work, errors } = await planWork(runtime, scope, signal);
  checkNoneMissed(errors);
  const servers = new Set(work.map(({ plane }) => runtime.fleet.rootOf(plane.name)?.name));
  if (servers.size > 1)
    throw new ConfigError(`RBAC is for one cluster: choose ${[...servers].join(' or ')} with --cluster`);

  const notes = new Set<string>();
  const hasProjects = runtime.config.clusters.some(({ name, projects }) => projects && servers.has(name));
  const found = work.flatMap(({ plane, rules }) =>
    rules.map(async (rule) => {
      const api = new Api(plane, { writable: false, signal });
      const holders = await resolveHolder(api, rule);
      if (!holders || (restore && !canUndo(rule.config))) return [];
      const { permissions, unserved } = restore
        ? await permissionsFor(api, rule, holders, await needsToRestore(api, rule, holders[0]))
        : await permissionsOf(api, rule, holders, readOnly || plane.dryRun);
      const { name, holder, ownerKinds, mode } = rule.config;
      if (!readOnly && !restore && (plane.dryRun || mode === 'dry-run'))
        notes.add(`Rule ${name} is granted only reads, because of mode: dry-run. Print this again when that goes.`);
      for (const kind of unserved)
        notes.add(`Rule ${name} names ${formatKind(kind)}, which is not served, so nothing is granted on it.`);
      if (holder.kind === EVERY_KIND)
        notes.add(
          `Rule ${name} is granted the kinds that ${holder.group} has now. Print this again when there are new ones.`,
        );
      if (permissions.some(({ verb }) => verb === 'bind' || verb === 'escalate'))
        notes.add(
          `Rule ${name} changes RBAC objects, which takes bind or escalate. Whoever has that can grant any right.`,
        );
      if (!ownerKinds && !restore && rule.interests.some(({ kind }) => kind === 'any')) {
        notes.add(
          `Rule ${name} is granted the owner kinds in use now. Print this again when there are new ones, or set ownerKinds.`,
        );
      }
      if (!restore && sparesVolumes(rule.config))
        notes.add(
          `Rule ${name} is granted the kinds that own PersistentVolumeClaims now. Print this again when there are new ones.`,
        );
      return restore
        ? permissions
        : [...permissions, ...memoryPermissions(runtime.config, rule.config, readOnly || plane.dryRun)];
    }),
  );
  const permissions = [...(hasProjects ? PROJECT_PERMISSIONS : []), ...(await Promise.all(found)).flat()];
  if (permissions.length === 0)
    throw new Error(
      `${restore ? 'no rule whose holder the cluster serves can be undone' : "the cluster serves none of the rules' holder kinds"}, so there is nothing to grant`,
    );

  for (const { rule, group, resource } of permissions) {
    if (group !== '' || resource !== 'secrets') continue;
    notes.add(
      `Secrets are granted because rule ${rule} needs them. Owners are read as metadata only, but RBAC can't grant less than the data.`,
    );
  }
  const granted = restore ? permissions : [...permissions, ...processPermissions(runtime.config, leaderElect)];
  return { objects: rbacObjects(runtime.config, name, granted, users), notes: [...notes].sort() };
}

/** One role and one binding for the cluster, and for each namespace. */
export function rbacObjects(
  { state }: Config,
  name: string,
  permissions: readonly Permission[],
  users: readonly string[],
): object[] {
  const byNamespace = groupBy(permissions, ({ namespace }) => namespace);
  return [
    ...(byNamespace.has(state.namespace)
      ? [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: state.namespace } }]
      : []),
    ...[...byNamespace].flatMap(([namespace, granted]) => roleAndBinding(name, namespace, granted, users)),
  ];
}

function roleAndBinding(
  name: string,
  namespace: string | undefined,
  permissions: readonly Permission[],
  users: readonly string[],
): object[] {
  const kind = namespace === undefined ? 'ClusterRole' : 'Role';
  const metadata = {
    name,
    ...(namespace !== undefined && { namespace }),
    labels: { 'app.kubernetes.io/name': PRODUCT },
  };
  const byTarget = [...groupBy(permissions, (p) => [p.group, formatResource(p), p.name ?? ''].join(' '))].sort(
    ([a], [b]) => (a < b ? -1 : 1),
  );
  const rules = byTarget.map(([, same]) => ({
    apiGroups: [same[0].group],
    resources: [formatResource(same[0])],
    ...(same[0].name !== undefined && { resourceNames: [same[0].name] }),
    verbs: verbsOf(same),
  }));
  const apiGroup = 'rbac.authorization.k8s.io';
  const subjects = users.map((user) => ({ apiGroup, kind: 'User', name: user }));
  return [
    { ...API, kind, metadata, rules },
    { ...API, kind: `${kind}Binding`, metadata, roleRef: { apiGroup, kind, name }, subjects },
  ];
}
