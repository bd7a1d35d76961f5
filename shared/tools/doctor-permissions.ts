import type { Api } from '../cluster/api.js';
import { NAMESPACES } from '../cluster/built-in.js';
import { commandFor } from '../cluster/commands.js';
import type { ControlPlane } from '../cluster/plane.js';
import { reviewAccess } from '../cluster/review.js';
import { groupBy } from '../group-by.js';
import type { Diagnosis } from './diagnosis.js';
import { type Permission, verbsOf } from './permissions.js';

/** What the identity is meant to do, as `doctor` and `rbac` are both told. */
export interface Duties {
  readonly readOnly: boolean;
  readonly leaderElect?: boolean | undefined;
}

/** How to grant a user what is missing. */
export function grantAdvice(plane: ControlPlane, user: string | undefined, duties: Duties): string {
  const flags = [...(duties.readOnly ? ['--read-only'] : []), ...(duties.leaderElect ? ['--leader-elect'] : [])];
  const print = commandFor(plane, ['reclaim', 'rbac', '--user', user ?? 'NAME', ...flags]);
  const apply = commandFor(plane, ['kubectl', 'apply', '-f', '-']);
  return `as an administrator, run \`${print} | ${apply}\` with the same rules; add --name unless it is to replace an earlier grant`;
}

/** One line for all that lacks the same verbs: an identity with no role at all lacks dozens. */
export async function examinePermissions(api: Api, needed: readonly Permission[], fix: string): Promise<Diagnosis[]> {
  const answers = await Promise.all(needed.map(({ rule, optional, ...action }) => reviewAccess(api.plane, action)));
  const missing = needed.filter((_permission, index) => !answers[index]?.allowed);
  const targets = Array.from(groupBy(missing, describeTarget), ([target, lacking]) => ({
    target,
    verbs: verbsOf(lacking).join(', '),
    optional: lacking.every(({ optional }) => optional),
  })).sort((a, b) => Number(a.optional) - Number(b.optional));
  return Array.from(groupBy(targets, ({ verbs, optional }) => `${verbs} ${optional}`).values(), (same) => {
    const [{ verbs, optional }] = same;
    const message = `missing permission to ${verbs}: ${same.map(({ target }) => target).join(', ')}`;
    return optional
      ? { status: 'warn', message: `${message} (a sweep works without it)`, fix }
      : { status: 'fail', message, fix };
  });
}

/** The state's namespace is made on first use, if the identity may. */
export async function examineStateNamespace(api: Api, name: string, fix: string): Promise<Diagnosis[]> {
  if (await api.get(NAMESPACES, { name }, true)) return [];
  const { allowed } = await reviewAccess(api.plane, { verb: 'create', group: '', resource: NAMESPACES.plural });
  const message = `the namespace ${name} (state.namespace) does not exist, and this identity may not create it`;
  return allowed ? [] : [{ status: 'fail', message, fix }];
}

function describeTarget({ group, resource, subresource, namespace, name }: Permission): string {
  return [
    resource,
    group && `.${group}`,
    subresource && `/${subresource}`,
    name && ` named ${name}`,
    namespace && ` in namespace ${namespace}`,
  ].join('');
}
