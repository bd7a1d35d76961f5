import { Api } from '../cluster/api.js';
import { EVERY_KIND, formatKind } from '../cluster/names.js';
import { resolveHolder } from '../reconcile/holder-kind.js';
import type { Runtime } from '../reconcile/runtime.js';
import type { Scope } from '../reconcile/scope.js';
import { planWork } from '../reconcile/work.js';
import { ConfigError } from '../errors.js';
import { groupBy } from '../group-by.js';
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

export interface Rbac {
  /** Roles and their bindings, ready to apply. */
  readonly objects: object[];
  /** What the person who applies them should know. */
  readonly notes: string[];
}

export interface RbacOptions {
  readonly users: readonly string[];
  readonly readOnly: boolean;
  /** For `reclaim restore`, instead of the rules' own work. */
  readonly restore?: boolean | undefined;
  /** Applying a role replaces the one of that name, so each set of rules or users needs its own. */
  readonly name?: string | undefined;
  readonly signal?: AbortSignal;
}

const API = { apiVersion: 'rbac.authorization.k8s.io/v1' };

/** The least RBAC that the rules need on one server. It throws rather than describe a role that may lack something. */
export async function rbacFor(runtime: Runtime, scope: Scope, options: RbacOptions): Promise<Rbac> {
  const { users, readOnly, restore, signal } = options;
  const { name = PRODUCT + (restore ? '-restore' : readOnly ? '-read-only' : '') } = options;
  const { work, errors } = await planWork(runtime, scope, signal);
  if (errors[0]) throw new Error(errors[0].message);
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
      return permissions;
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
  const objects = [...groupBy(permissions, ({ namespace }) => namespace)].flatMap(([namespace, granted]) =>
    roleAndBinding(name, namespace, granted, users),
  );
  return { objects, notes: [...notes].sort() };
}

export function roleAndBinding(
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
