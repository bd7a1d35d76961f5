import { Api } from '../cluster/api.js';
import { Fault, hasCode } from '../cluster/fault.js';
import { distinctKinds, formatKind, sameKind } from '../cluster/names.js';
import type { ControlPlane } from '../cluster/plane.js';
import { whoAmI } from '../cluster/who-am-i.js';
import type { Config } from '../config/schema.js';
import { renameWarning } from '../reconcile/scope/holder-kind.js';
import { messageOf } from '../errors.js';
import { kindsHeard } from '../rules/interest.js';
import { kindsInRecords, ownerKindsOf } from '../rules/owner-kinds.js';
import type { Rule } from '../rules/rule.js';
import type { Diagnosis } from './diagnosis.js';
import { type Duties, examinePermissions, examineStateNamespace, grantAdvice } from './doctor-permissions.js';
import { examineMappings, suggestGroup } from './doctor-rule.js';
import { type Permission, permissionsOf } from './permissions.js';
import { memoryPermissions, processPermissions } from './state-permissions.js';

/** Whether a control plane can be reached, accepts our credentials, serves the rules' kinds and allows their verbs. */
export async function examinePlane(
  plane: ControlPlane,
  config: Config,
  rules: readonly Rule[],
  duties: Duties,
  signal: AbortSignal,
): Promise<Diagnosis[]> {
  const cluster = plane.name;
  const api = new Api(plane, { writable: false, signal });
  const failure = (error: unknown, grant: string): Diagnosis[] => [
    { status: 'fail', cluster, message: messageOf(error), fix: fixFor(error, grant) },
  ];
  try {
    await api.groups();
  } catch (error) {
    return failure(error, grantAdvice(plane, undefined, duties));
  }

  const user = await whoAmI(plane, signal);
  const grant = grantAdvice(plane, user, duties);
  const examineState = async (needed: readonly Permission[]): Promise<Diagnosis[]> => {
    const missing = await examinePermissions(api, needed, grant);
    const writes = needed.some(({ verb }) => verb === 'create');
    return missing.length || !writes ? missing : examineStateNamespace(api, config.state.namespace, grant);
  };
  const readOnly = duties.readOnly || plane.dryRun;
  const ofRules = rules.map(async (rule) => {
    const examineMemory = (): Promise<Diagnosis[]> => examineState(memoryPermissions(config, rule.config, readOnly));
    const found = await examineRule(api, rule, { readOnly, grant, examineMemory }).catch((error: unknown) =>
      failure(error, grant),
    );
    return found.map((diagnosis) => ({ ...diagnosis, rule: rule.config.name }));
  });
  const ofProcess = examineState(processPermissions(config, duties.leaderElect)).catch((error: unknown) =>
    failure(error, grant),
  );
  const found = (await Promise.all([...ofRules, ofProcess])).flat();
  const message = `the server answers and accepts the credentials${user ? ` of ${user}` : ''}`;
  return [{ status: 'pass', cluster, message }, ...found.map((diagnosis) => ({ ...diagnosis, cluster }))];
}

export function fixFor(error: unknown, grant: string): string {
  const stage = error instanceof Fault ? error.stage : undefined;
  if (hasCode(error, 401) || stage === 'login') {
    return "renew the token or certificate, or log in again, and check the cluster's tokenFile or kubeconfig user";
  }
  if (hasCode(error, 403)) return grant;
  if (stage === 'tls') return "set the cluster's caFile, or the kubeconfig's certificate-authority, to the server's CA";
  return "check the server's URL, that it is running, and that this network may reach it";
}

interface RuleTerms {
  readonly readOnly: boolean;
  readonly grant: string;
  readonly examineMemory: () => Promise<Diagnosis[]>;
}

async function examineRule(api: Api, rule: Rule, { readOnly, grant, examineMemory }: RuleTerms): Promise<Diagnosis[]> {
  const { holder: kind, preset } = rule.config;
  const [first, ...others] = await api.resolveAll(kind);
  if (!first) return [await unservedHolder(api, rule)];

  const holders = [first, ...others] as const;
  // Without the right to list holders their owners can't be told, and that missing right is reported below.
  const ownerKinds = await ownerKindsOf(api, rule).catch((error: unknown) => {
    if (!hasCode(error, 403)) throw error;
    return kindsHeard(rule.interests, 'owner');
  });
  const { permissions, unserved } = await permissionsOf(api, rule, holders, readOnly, ownerKinds);
  const missing = await examinePermissions(api, permissions, grant);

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
    ...missing,
    ...(await examineMemory()),
    ...(missing.some(({ status }) => status === 'fail') ? [] : await examineMappings(api, rule, holders)),
  ];
  return diagnoses.length
    ? diagnoses
    : [{ status: 'pass', message: 'its kinds are served, and every verb that it needs is allowed' }];
}

async function unservedHolder(api: Api, rule: Rule): Promise<Diagnosis> {
  const { holder, preset } = rule.config;
  const message = `${formatKind(holder)} is not served`;
  if (!preset) {
    const fix =
      (await suggestGroup(api, holder)) ?? "install its CRD, or correct the rule's holder.group and holder.kind";
    return { status: 'fail', message, fix };
  }
  const fix = (await renameWarning(api, rule))
    ? 'its group is served: if the kind was renamed, override holder.kind'
    : 'install its CRD, or leave the preset out';
  return { status: 'warn', message: `${message}, so the preset is skipped here`, fix };
}
