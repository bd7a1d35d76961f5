import { Api } from '../cluster/api.js';
import { hasCode } from '../cluster/fault.js';
import { distinctKinds, type GroupKind } from '../cluster/names.js';
import type { ControlPlane } from '../cluster/plane.js';
import { type ResourceAttributes, type Review, reviewAccess } from '../cluster/review.js';
import { failedReport } from '../report/report.js';
import type { Hint } from '../reconcile/scope.js';
import { messageOf } from '../errors.js';
import { isGlob } from '../format/glob.js';
import { kindsInRecords, ownerKindsOf, userKindsOf } from '../rules/owner-kinds.js';
import type { Rule } from '../rules/rule.js';
import type { Invocation, Reply } from './invocation.js';
import { knownOwnerKinds } from './known-kinds.js';
import { runFor } from './run.js';

export interface UnblockRequest {
  readonly cluster: string;
  readonly namespace: string;
  readonly token: string;
  readonly dryRun?: boolean | undefined;
}

/** A kind that the caller may delete, and why the cluster lets them. */
interface Grant {
  readonly hint: Hint;
  readonly reason: string | undefined;
}

export const BAD_TOKEN = 'send your own Kubernetes token, as "Authorization: Bearer TOKEN"';

/** The caller's token, as opposed to our own. */
class TokenRejected extends Error {}

/**
 * Lets tenants release the claims of objects that they could have deleted themselves. Their token is used only to ask
 * the cluster what they may do. Refusals all read alike, so that none tells which clusters, projects or kinds exist.
 */
export async function unblock(
  invocation: Invocation,
  { cluster, namespace, token, dryRun }: UnblockRequest,
): Promise<Reply> {
  const { runtime, signal, log } = invocation;
  const refuse = (status: number, message: string): Reply => {
    log('NOTICE', `unblock refused with ${status}`, { event: 'refusal', status, namespace });
    return { status, report: failedReport(message) };
  };
  const forbidden = (): Reply => refuse(403, 'you may delete nothing that holds quota in that cluster and namespace');

  const logFault = (error: unknown): void => log('ERROR', `unblock: ${messageOf(error)}`, { event: 'error', cluster });

  const root = isGlob(cluster) ? undefined : runtime.fleet.rootOf(cluster);
  if (!root) return forbidden();
  const connection = root.connection.as(token);
  let rules: string[];
  let grants: Grant[];
  try {
    // Any question shows whether the token is good, and until then nothing is done with our own rights.
    await callerMay({ ...root, connection }, { verb: 'get', group: '', resource: 'namespaces', name: namespace });
    const {
      planes: [plane],
      failures: [failure],
    } = await runtime.fleet.select(cluster, signal);
    if (failure) throw failure.error;
    if (!plane) return forbidden();

    const api = new Api(plane, { writable: false, signal });
    const asCaller = { ...plane, connection };
    const selfService = runtime.rules.filter(({ selfService }) => selfService);
    const known = await kindsOfEach(selfService, (rule) => knownOwnerKinds(api, rule));
    grants = await deletableKinds(api, asCaller, known.kinds, namespace);
    // Only a caller with some right is worth a search for the kinds that are new in their namespace.
    const fresh = await kindsOfEach(grants.length ? known.rules : [], (rule) =>
      ownerKindsOf(api, rule, () => kindsInRecords(api, rule, { namespace })),
    );
    const added = distinctKinds([...known.kinds, ...fresh.kinds]).slice(known.kinds.length);
    grants.push(...(await deletableKinds(api, asCaller, added, namespace)));
    rules = known.rules.map(({ config }) => config.name);
    const faults = [...known.faults, ...fresh.faults];
    // A rule that is broken stops no other, but without it nobody can be told that they may delete nothing.
    if (faults.length && grants.length === 0) throw faults[0];
    for (const fault of faults) logFault(fault);
  } catch (error) {
    if (error instanceof TokenRejected) return refuse(401, BAD_TOKEN);
    logFault(error);
    return { status: 503, report: failedReport('the cluster could not be asked; try again shortly') };
  } finally {
    connection.close();
  }
  if (grants.length === 0) return forbidden();

  const scope = { cluster, rules, hints: grants.map(({ hint }) => hint), exclusive: true };
  const options = { buckets: true, apply: !dryRun, actor: actorOf(grants) };
  return { status: 200, report: (await runFor(invocation, 'unblock', [scope], options)).report };
}

/** The token is sent nowhere but to the reviews, so the caller is known only by the subject that a binding names. */
function actorOf([first]: readonly Grant[]): string {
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
      kinds.push(...(await ownerKinds(rule)), ...userKindsOf(rule));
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
): Promise<Grant[]> {
  const grants = kinds.map(async ({ group, kind }): Promise<Grant[]> => {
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
