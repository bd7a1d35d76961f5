import { type ObjectRef, parseKind, qualifiedName } from '../../cluster/names.js';
import { type KubeObject, refOf } from '../../cluster/objects.js';
import { groupBy } from '../../group-by.js';
import type { Picker } from '../reader.js';
import type { Scene } from '../scene.js';

/** That some ServiceAccounts may change the objects of some kinds in one API group. */
export interface WriteGrant {
  readonly group: string;
  readonly resources: readonly string[];
  /** As `namespace/name`, with `*` for all of a group. */
  readonly accounts: readonly string[];
  /** Those who are neither ServiceAccounts nor Kubernetes' own. A controller outside the cluster is one. */
  readonly users: readonly string[];
  readonly role: ObjectRef;
  readonly binding: ObjectRef;
}

interface RoleShape {
  readonly rules?: { apiGroups?: string[]; resources?: string[]; verbs: string[] }[] | null;
}

interface BoundSubject {
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

interface BindingShape {
  readonly roleRef: { readonly kind: string; readonly name: string };
  readonly subjects?: BoundSubject[] | null;
}

const WRITING = ['*', 'update', 'patch'];

/** Operators add their kinds to these roles for their users' sake, so holding one marks no operator. */
const FOR_USERS = ['admin', 'edit'];

/** By API group, which is `*` for a wildcard. Undefined if some of RBAC couldn't be read. */
export async function grants({ reader }: Scene): Promise<ReadonlyMap<string, readonly WriteGrant[]> | undefined> {
  const listBoth = async <T>(kind: string, pick: Picker<T>): Promise<T[] | undefined> => {
    const lists = [kind, `Cluster${kind}`].map((name) =>
      reader.collect(parseKind(`${name}.rbac.authorization.k8s.io`), {}, pick),
    );
    const [namespaced, clusterWide] = await Promise.all(lists);
    return namespaced && clusterWide && [...namespaced, ...clusterWide];
  };
  const [roles, bindings] = await Promise.all([
    listBoth('Role', (item: KubeObject & RoleShape) => ({
      role: refOf(item),
      rules: item.rules?.filter(({ verbs }) => verbs.some((verb) => WRITING.includes(verb))) ?? [],
    })),
    listBoth('RoleBinding', (item: KubeObject & BindingShape) => {
      const { metadata, roleRef, subjects } = item;
      const accounts = (subjects ?? []).flatMap((subject) => accountOf(subject, metadata.namespace));
      const roleName = qualifiedName({
        ...roleRef,
        namespace: roleRef.kind === 'Role' ? metadata.namespace : undefined,
      });
      const users = (subjects ?? []).flatMap(({ kind, name }) =>
        kind === 'User' && !name.startsWith('system:') ? name : [],
      );
      return { binding: refOf(item), roleName, accounts, users };
    }),
  ]);
  if (!roles || !bindings) return undefined;

  const byName = new Map(roles.map((each) => [qualifiedName(each.role), each]));
  const all = bindings.flatMap(({ binding, roleName, accounts, users }) => {
    const bound =
      accounts.length + users.length > 0 && !FOR_USERS.includes(roleName) ? byName.get(roleName) : undefined;
    if (!bound) return [];
    return bound.rules.flatMap(({ apiGroups = [], resources = [] }) =>
      apiGroups.map((group) => ({ group, resources, accounts, users, role: bound.role, binding })),
    );
  });
  return groupBy(all, ({ group }) => group);
}

/** A ServiceAccount can also be bound by its user's name, or through one of its groups. */
function accountOf({ kind, namespace, name }: BoundSubject, home: string | undefined): string[] {
  if (kind === 'ServiceAccount') return [qualifiedName({ namespace: namespace ?? home, name })];
  const [system, sort, within = '*', account = '*'] = name.split(':');
  return system === 'system' && sort === (kind === 'User' ? 'serviceaccount' : 'serviceaccounts')
    ? [`${within}/${account}`]
    : [];
}

/**
 * Those that cover this kind, in two ranks. Only a controller needs a kind's status or its finalizers, so grants of
 * those come first.
 */
export function grantsOf(inGroup: readonly WriteGrant[], plural: string): WriteGrant[][] {
  const covering = (...names: string[]): WriteGrant[] =>
    inGroup.filter(({ resources }) => resources.some((name) => names.includes(name)));
  return [covering(`${plural}/status`, `${plural}/finalizers`, '*/status', '*/finalizers'), covering(plural, '*')];
}
