import { Api } from '../cluster/api.js';
import { hasCode } from '../cluster/fault.js';
import { distinctKinds, type GroupKind } from '../cluster/names.js';
import type { ControlPlane } from '../cluster/plane.js';
import { type ResourceAttributes, type Review, reviewAccess } from '../cluster/review.js';
import type { Runtime } from '../reconcile/runtime.js';
import type { Hint, Scope } from '../reconcile/scope/scope.js';
import { isGlob } from '../format/glob.js';
import { kindsHeard } from '../rules/interest.js';
import { kindsInRecords, ownerKindsOf } from '../rules/owner-kinds.js';
import type { Rule } from '../rules/rule.js';
import { knownOwnerKinds } from './tenant-kinds.js';

export interface TenantRequest {
  readonly cluster: string;
  readonly namespace: string;
  readonly token: string;
}

/** A kind that the caller may delete, and why the cluster lets them. */
interface DeletableKind {
  readonly hint: Hint;
  readonly reason: string | undefined;
}

/** What a tenant may have released. */
export interface TenantRights {
  /** Undefined if that is nothing, for whatever reason. */
  readonly scope?: Scope;
  readonly actor?: string;
  /** Of rules that are broken, which stop no other. */
  readonly faults?: readonly unknown[];
}

/** The caller's token, as opposed to our own. */
export class TokenRejected extends Error {}

/**
 * Tenants may release the claims of objects that they could have deleted themselves. Their token is used only to ask the
 * cluster what they may do.
 */
export async function rightsOf(
  runtime: Runtime,
  { cluster, namespace, token }: TenantRequest,
  signal: AbortSignal,
): Promise<TenantRights> {
  const root = isGlob(cluster) ? undefined : runtime.fleet.rootOf(cluster);
  if (!root) return {};
  const connection = root.connection.as(token);
  try {
    // Any question shows whether the token is good, and until then nothing is done with our own rights.
    await callerMay({ ...root, connection }, { verb: 'get', group: '', resource: 'namespaces', name: namespace });
    const { planes, failures } = await runtime.fleet.select(cluster, signal);
    if (failures[0]) throw failures[0].error;
    const [plane] = planes;
    if (!plane) return {};

    const api = new Api(plane, { writable: false, signal });
    const asCaller = { ...plane, connection };
    const selfService = runtime.rules.filter(({ selfService }) => selfService);
    const known = await kindsOfEach(selfService, (rule) => knownOwnerKinds(api, rule));
    const grants = await deletableKinds(api, asCaller, known.kinds, namespace);
    // Only a caller with some right is worth a search for the kinds that are new in their namespace.
    const fresh = await kindsOfEach(grants.length ? known.rules : [], (rule) =>
      ownerKindsOf(api, rule, () => kindsInRecords(api, rule, { namespace })),
    );
    const added = distinctKinds([...known.kinds, ...fresh.kinds]).slice(known.kinds.length);
    grants.push(...(await deletableKinds(api, asCaller, added, namespace)));

    const faults = [...known.faults, ...fresh.faults];
    // While a rule is broken, nobody can be told that they may delete nothing.
    if (faults.length && grants.length === 0) throw faults[0];
    if (grants.length === 0) return {};
    const [rules, hints] = [known.rules.map(({ config }) => config.name), grants.map(({ hint }) => hint)];
    return { scope: { cluster, rules, hints, exclusive: true }, actor: actorOf(grants), faults };
  } finally {
    connection.close();
  }
}

/** The token is sent nowhere but to the reviews, so the caller is known only by the subject that a binding names. */
function actorOf([first]: readonly DeletableKind[]): string {
  const [subject] = /(?<= to )(?:User|Group|ServiceAccount) ".*"$/.exec(first?.reason ?? '') ?? [];
  return subject ? `a tenant, as ${subject}` : 'a tenant';
}

/** The kinds whose deletion frees these rules' records, and the rules for which that could be told. */
async function kindsOfEach(
  all: readonly Rule[],
  ownerKinds: (rule: Rule) => Promise<GroupKind[]>,
): Promise<{ kinds: GroupKind[]; rules: Rule[]; faults: unknown[] }> {
  const kinds: GroupKind[] = [];
  const rules: Rule[] = [];
  const faults: unknown[] = [];
  for (const rule of all) {
    try {
      kinds.push(...(await ownerKinds(rule)), ...kindsHeard(rule.interests, 'user'));
      rules.push(rule);
    } catch (error) {
      faults.push(error);
    }
  }
  return { kinds: distinctKinds(kinds), rules, faults };
}

/** Each owner kind that the caller may delete in the namespace, as if all objects of it had just been deleted there. */
async function deletableKinds(
  api: Api,
  asCaller: ControlPlane,
  kinds: readonly GroupKind[],
  namespace: string,
): Promise<DeletableKind[]> {
  const grants = kinds.map(async ({ group, kind }): Promise<DeletableKind[]> => {
    // Someone else's broken API group is not this tenant's trouble.
    const resource = await api.resolve({ group, kind }).catch(() => undefined);
    if (!resource?.namespaced) return [];
    const { allowed, reason } = await callerMay(asCaller, {
      verb: 'delete',
      group,
      resource: resource.plural,
      namespace,
    });
    return allowed ? [{ hint: { transition: 'deleted', group, kind, namespace }, reason }] : [];
  });
  return (await Promise.all(grants)).flat();
}

function callerMay(asCaller: ControlPlane, action: ResourceAttributes): Promise<Review> {
  return reviewAccess(asCaller, action).catch((error: unknown) => {
    if (hasCode(error, 403)) return { allowed: false };
    throw hasCode(error, 401) ? new TokenRejected() : error;
  });
}
