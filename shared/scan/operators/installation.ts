import { formatRef, type ObjectRef, qualifiedName } from '../../cluster/names.js';
import { isGlob, matchesGlob } from '../../format/glob.js';
import { valueAt } from '../../format/path.js';
import { groupBy } from '../../group-by.js';
import type { Operator } from '../../report/problem.js';
import { DEPLOYMENT } from '../../rules/correction/restart.js';
import { CRD, groupOfCrd } from '../kinds.js';
import type { Scene } from '../scene.js';
import { webhooksOf } from '../admission.js';
import { aFew } from '../wording.js';
import { type WriteGrant, grants, grantsOf } from './grants.js';
import { leaderNamed } from './leases.js';
import { UNSEEN } from './unseen.js';
import { podsOf, runBy, type Workload, workloads } from './workloads.js';

/** What is known of an operator, by which to look for it. */
export interface Traces {
  /** The API groups that are its own, and so not Kubernetes'. */
  readonly groups: readonly string[];
  /** The kind that it is wanted for, if that is in one of those groups. */
  readonly plural?: string | undefined;
  /** The namespace that it is wanted for. */
  readonly namespace?: string | undefined;
  /** What its workload may be called, such as the name of its field manager or of its Service. */
  readonly names: readonly string[];
}

const MOST_LEFT = 20;

/** Labels of a domain that many projects share, and names that many controllers go by. */
const COMMON = new Set(['k8s', 'x-k8s', 'kubernetes', 'manager', 'operator', 'controller', 'main', 'webhook']);

/** Looks for an operator's workloads and its leader. It is `gone` only where it would have been found. */
export async function installationOf(scene: Scene, traces: Traces): Promise<Operator> {
  const { groups, plural, namespace } = traces;
  const names = traces.names.filter((name) => !COMMON.has(name));
  const words = groups.flatMap(productOf);
  const [byGroup, all] = await Promise.all([scene.of(grants), scene.of(workloadIndex)]);
  if (!byGroup || !all) return (await leaderNamed(scene, words)) ?? UNSEEN;

  const applies = ({ binding }: WriteGrant): boolean =>
    namespace === undefined || (binding.namespace ?? namespace) === namespace;
  const own = groups.flatMap((group) => byGroup.get(group) ?? []).filter(applies);
  const ranks = plural === undefined ? [own] : grantsOf(own, plural);
  const granted = `is granted ${plural ?? aFew(groups)} by name`;
  const workloadsOf = (some: readonly WriteGrant[]): Workload[] =>
    accountsOf(some).flatMap((name) =>
      isGlob(name)
        ? [...all.byAccount].flatMap(([account, some]) => (matchesGlob(name, account) ? some : []))
        : (all.byAccount.get(name) ?? []),
    );
  const unlimited = workloadsOf(byGroup.get('*')?.filter(applies) ?? []);
  const installed =
    ranks.map((rank) => runBy(workloadsOf(rank), granted)).find(Boolean) ??
    runBy(
      names.flatMap((name) => all.byName.get(name) ?? []),
      'has its name',
    ) ??
    runBy(
      unlimited.filter(({ object }) => words.some((word) => qualifiedName(object).includes(word))),
      'has its name',
    ) ??
    (await leaderNamed(scene, words));
  if (installed) return installed;
  // Without the CRDs, `customGroups` is a guess, and so the traces may lack the operator's API group.
  if (scene.inventory.lacks(CRD)) return UNSEEN;

  const accounts = accountsOf(ranks.flat());
  const pods = await Promise.all(
    accounts.filter((account) => !isGlob(account)).map((account) => scene.of(podsOf, account)),
  );
  if (!pods.every((some) => some !== undefined)) return UNSEEN;
  const bare = runBy(pods.flat(), granted);
  if (bare) return bare;

  const [user] = ranks.flat().flatMap(({ users }) => users);
  if (user !== undefined)
    return {
      state: 'unknown',
      user,
      evidence: `User ${user} ${granted}, and may be a controller that runs elsewhere.`,
    };
  if (accounts.length > 0) {
    const evidence = `Nothing runs as ServiceAccount ${aFew(accounts)}, which ${granted}.`;
    return { state: 'gone', evidence, left: leftIn(scene, groups, ranks.flat()) };
  }
  if (groups.length === 0 || !scene.inventory.isServed(DEPLOYMENT))
    return { state: 'unknown', evidence: 'Nothing in the cluster says which workload it would be.' };
  const [rival] = unlimited;
  return rival
    ? { state: 'unknown', evidence: `No workload ${granted}, but ${formatRef(rival.object)} may change anything.` }
    : { state: 'gone', evidence: `No workload ${granted}.`, left: leftIn(scene, groups, []) };
}

/** The API groups that CRDs add. If those weren't read, the groups that don't look like Kubernetes' own. */
export function customGroups({ inventory }: Scene): ReadonlySet<string> {
  const crds = inventory.objectsOf(CRD)?.map(({ object }) => groupOfCrd(object.name));
  const served = inventory.served.resources.map(({ group }) => group);
  return new Set(crds ?? served.filter((group) => group.includes('.') && !group.endsWith('.k8s.io')));
}

async function workloadIndex(
  scene: Scene,
): Promise<Record<'byAccount' | 'byName', ReadonlyMap<string, readonly Workload[]>> | undefined> {
  const all = await scene.of(workloads);
  return (
    all && { byAccount: groupBy(all, ({ account }) => account), byName: groupBy(all, ({ object }) => object.name) }
  );
}

function accountsOf(some: readonly WriteGrant[]): string[] {
  return [...new Set(some.flatMap(({ accounts }) => accounts))];
}

/** `keda` for keda.sh, and `kueue` for kueue.x-k8s.io. */
function productOf(group: string): string[] {
  return group
    .split('.')
    .slice(0, -1)
    .filter((label) => !COMMON.has(label))
    .slice(-1);
}

/** The CRDs, webhooks and RBAC of these API groups. */
function leftIn({ inventory }: Scene, groups: readonly string[], some: readonly WriteGrant[]): ObjectRef[] {
  const crds = inventory.objectsOf(CRD)?.filter(({ object }) => groups.includes(groupOfCrd(object.name))) ?? [];
  const extensions = inventory.extensions.filter(({ item }) => {
    const hooked = webhooksOf(item).flatMap(({ rules }) => rules.flatMap(({ apiGroups }) => apiGroups));
    const served = valueAt(item, ['spec', 'service']) ? valueAt(item, ['spec', 'group']) : undefined;
    return groups.some((group) => hooked.includes(group) || group === served);
  });
  const objects = [...extensions.map(({ listed }) => listed), ...crds].map(({ object }) => object);
  return [...new Set([...objects, ...some.flatMap(({ role, binding }) => [role, binding])])].slice(0, MOST_LEFT);
}
