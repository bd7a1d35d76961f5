import { Api } from '../cluster/api.js';
import { hasCode } from '../cluster/fault.js';
import { distinctKinds, formatKind, sameKind } from '../cluster/names.js';
import { NAMESPACES } from '../cluster/pauses.js';
import type { ControlPlane } from '../cluster/plane.js';
import { reviewAccess } from '../cluster/review.js';
import { whoAmI } from '../cluster/who-am-i.js';
import { renameWarning } from '../reconcile/holder-kind.js';
import { messageOf } from '../errors.js';
import { groupBy } from '../group-by.js';
import { kindsInRecords, ownerKindsOf } from '../rules/owner-kinds.js';
import type { Rule } from '../rules/rule.js';
import type { Diagnosis } from './diagnosis.js';
import { examineMappings, suggestGroup } from './doctor-rule.js';
import { type Permission, permissionsOf, verbsOf } from './permissions.js';

function grant(user = 'NAME', readOnly = false): string {
  const line = `reclaim rbac --user ${user}${readOnly ? ' --read-only' : ''} | kubectl apply -f -`;
  return `as an administrator, run \`${line}\` with the same rules; add --name unless it is to replace an earlier grant`;
}

/** Whether a control plane can be reached, accepts our credentials, serves the rules' kinds and allows their verbs. */
export async function examinePlane(
  plane: ControlPlane,
  rules: readonly Rule[],
  readOnly: boolean,
  signal: AbortSignal,
): Promise<Diagnosis[]> {
  const cluster = plane.name;
  const api = new Api(plane, { writable: false, signal });
  try {
    await api.groups();
  } catch (error) {
    return [{ status: 'fail', cluster, message: messageOf(error), fix: fixFor(error) }];
  }

  const user = await whoAmI(plane, signal);
  const fix = grant(user, readOnly);
  const found = await Promise.all(
    rules.map(async (rule) => {
      const diagnoses = await examineRule(api, rule, readOnly || plane.dryRun, fix).catch(
        (error: unknown): Diagnosis[] => [{ status: 'fail', message: messageOf(error), fix: fixFor(error) }],
      );
      return diagnoses.map((diagnosis) => ({ ...diagnosis, cluster, rule: rule.config.name }));
    }),
  );
  const message = `the server answers and accepts the credentials${user ? ` of ${user}` : ''}`;
  return [{ status: 'pass', cluster, message }, ...found.flat()];
}

export function fixFor(error: unknown): string {
  if (hasCode(error, 401) || messageOf(error).includes('cannot get credentials')) {
    return "renew the token or certificate, or log in again, and check the cluster's tokenFile or kubeconfig user";
  }
  if (hasCode(error, 403)) return grant();
  if (/certificate/i.test(messageOf(error)))
    return "set the cluster's caFile, or the kubeconfig's certificate-authority, to the server's CA";
  return "check the server's URL, that it is running, and that this network may reach it";
}

async function examineRule(api: Api, rule: Rule, readOnly: boolean, fix: string): Promise<Diagnosis[]> {
  const { holder: kind, preset } = rule.config;
  const [first, ...others] = await api.resolveAll(kind);
  if (!first) {
    const message = `${formatKind(kind)} is not served`;
    return preset
      ? [
          {
            status: 'warn',
            message: `${message}, so the preset is skipped here`,
            fix: (await renameWarning(api, rule))
              ? 'its group is served: if the kind was renamed, override holder.kind'
              : 'install its CRD, or leave the preset out',
          },
        ]
      : [
          {
            status: 'fail',
            message,
            fix:
              (await suggestGroup(api, kind)) ?? "install its CRD, or correct the rule's holder.group and holder.kind",
          },
        ];
  }

  const holders = [first, ...others] as const;
  // Without the right to list holders their owners can't be told, and that missing right is reported below.
  const ownerKinds = await ownerKindsOf(api, rule).catch((error: unknown) => {
    if (!hasCode(error, 403)) throw error;
    return rule.interests.flatMap(({ role, kind }) => (role === 'owner' && kind !== 'any' ? kind : []));
  });
  const { permissions, unserved } = await permissionsOf(api, rule, holders, readOnly, ownerKinds);
  const answers = await Promise.all(
    permissions.map(({ verb, group, resource, subresource, namespace, name }) =>
      reviewAccess(api.plane, { verb, group, resource, subresource, namespace, name }).then(({ allowed }) => allowed),
    ),
  );
  const missing = permissions.filter((_permission, index) => !answers[index]);

  // A preset may be for a system that isn't installed here, which does no harm until a record names one of its kinds.
  const named = preset && unserved.length ? await kindsInRecords(api, rule).catch(() => unserved) : unserved;
  const suggestions = await Promise.all(distinctKinds(unserved).map((kind) => suggestGroup(api, kind)));
  const diagnoses = [
    ...distinctKinds(unserved).map((kind, index): Diagnosis =>
      named.some((other) => sameKind(kind, other)) || !ownerKinds.some((owner) => sameKind(kind, owner))
        ? {
            status: 'fail',
            message: `${formatKind(kind)} is not served, so records that depend on it stay unknown`,
            fix:
              suggestions[index] ?? "install its CRD, correct the rule, or leave the kind out of the rule's ownerKinds",
          }
        : {
            status: 'warn',
            message: `${formatKind(kind)} is not served, and no record names it yet`,
            fix: 'install its CRD, or leave the preset out',
          },
    ),
    ...describeMissing(missing).map((diagnosis) => ({ ...diagnosis, fix })),
    ...(missing.some(({ optional }) => !optional) ? [] : await examineMappings(api, rule, holders)),
  ];
  return diagnoses.length
    ? diagnoses
    : [{ status: 'pass', message: 'its kinds are served, and every verb that it needs is allowed' }];
}

/** One line for all that lacks the same verbs: an identity with no role at all lacks dozens. */
function describeMissing(missing: readonly Permission[]): Diagnosis[] {
  const targets = Array.from(groupBy(missing, describeTarget), ([target, lacking]) => ({
    target,
    verbs: verbsOf(lacking).join(', '),
    optional: lacking.every(({ optional }) => optional),
  })).sort((a, b) => Number(a.optional) - Number(b.optional));
  return Array.from(groupBy(targets, ({ verbs, optional }) => `${verbs} ${optional}`).values(), (same) => {
    const [{ verbs, optional }] = same;
    const hidesPause = verbs.includes('get') && same.some(({ target }) => target === NAMESPACES.plural);
    const message = `missing permission to ${verbs}: ${same.map(({ target }) => target).join(', ')}`;
    return optional
      ? {
          status: 'warn',
          message: `${message} (a sweep works without it${hidesPause ? ', but cannot see a pause' : ''})`,
        }
      : { status: 'fail', message };
  });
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
