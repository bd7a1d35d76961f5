import * as z from 'zod';
import { formatKind, formatRef, groupOf, sameKind } from '../../cluster/names.js';
import { writtenAt } from '../../cluster/objects.js';
import type { Account, Operator, ServiceFlaw } from '../../report/problem.js';
import { type AdmissionWebhook, clientConfig, names, selectsNamespace, webhooksOf } from '../admission.js';
import { lossByDeleting } from '../cures/stake.js';
import { deletingUnserved, removingWebhook } from '../cures/unserved.js';
import type { Whole } from '../inventory.js';
import { CRD } from '../kinds.js';
import type { Obstacle } from '../obstacle.js';
import { insteadOfCure } from '../operators/advice.js';
import { operatorBehind } from '../operators/behind-service.js';
import { customGroups } from '../operators/installation.js';
import type { Scene } from '../scene.js';
import { type Backend, backendOf } from '../services.js';
import { aFew } from '../wording.js';

type Dead = Backend & { readonly flaw: ServiceFlaw };

const definition = z.object({
  spec: z.object({
    group: z.string(),
    names: z.object({ kind: z.string() }),
    versions: z.array(z.object({ name: z.string(), served: z.boolean(), storage: z.boolean() })),
    conversion: z.object({ webhook: z.object({ clientConfig }) }),
  }),
  status: z.object({ storedVersions: z.array(z.string()) }),
});

/** Webhooks that the server really calls, and whose Service can't answer. One that is reached by URL can't be judged. */
export async function deadWebhooks(scene: Scene): Promise<Obstacle[]> {
  const found = scene.inventory.extensions.map((whole) =>
    sameKind(whole.listed.object, CRD) ? deadConversion(scene, whole) : deadAdmissions(scene, whole),
  );
  return (await Promise.all(found)).flat();
}

async function deadBackendOf(scene: Scene, { service }: z.output<typeof clientConfig>): Promise<Dead | undefined> {
  const backend = service && (await scene.of(backendOf, service));
  return backend?.flaw ? { ...backend, flaw: backend.flaw } : undefined;
}

async function deadAdmissions(scene: Scene, { listed, item }: Whole): Promise<Obstacle[]> {
  const { inventory, reader } = scene;
  const { object } = listed;
  const webhooks = webhooksOf(item);
  const backends = await Promise.all(webhooks.map((webhook) => deadBackendOf(scene, webhook.clientConfig)));
  const dead = webhooks.flatMap((webhook, at) =>
    backends[at] && isCalled(scene, webhook) ? { webhook, backend: backends[at] } : [],
  );
  if (dead.length === 0) return [];

  // The whole configuration may go if each of its webhooks is either reported here or has lost its Service.
  const isAllDead =
    backends.every((backend) => backend !== undefined) &&
    webhooks.every((webhook, at) => backends[at]?.flaw === 'gone' || isCalled(scene, webhook)) &&
    !(await lossByDeleting(scene, listed));
  const unchanged = `self.metadata.generation == ${item.metadata.generation ?? 0}`;
  const ofAll = isAllDead ? { count: dead.length, cure: deletingUnserved(listed, backends, unchanged) } : undefined;
  const groups = webhooks.flatMap(({ rules }) => rules.flatMap(({ apiGroups }) => apiGroups));
  const caller = {
    labels: item.metadata.labels,
    groups: [...new Set(groups)].filter((group) => scene.of(customGroups).has(group)),
  };
  const scanned = inventory.namespaces.get(reader.terms.namespace ?? '');

  const examined = dead.map(async ({ webhook, backend }): Promise<Obstacle> => {
    const { service, flaw } = backend;
    const operator = await operatorBehind(scene, backend, caller);
    const refuses = webhook.failurePolicy === 'Fail';
    const matched = describeRules(webhook);
    const guardsScanned =
      selectsNamespace(webhook, scanned?.labels) &&
      inventory.served.resources.some((resource) => resource.namespaced && names(webhook, resource));
    return {
      object,
      detail: webhook.name,
      since: Math.max(writtenAt(item), backend.changedAt),
      severity: refuses ? 'critical' : 'warning',
      problem: { type: 'dead-webhook', webhook: webhook.name, service, failure: flaw },
      refuses,
      reachesNamespace: service.namespace === reader.terms.namespace || (refuses && guardsScanned),
      operator,
      cause: `A webhook ${refuses ? 'refuses writes' : 'is skipped'}, as its ${formatRef(service)} ${backend.state}`,
      reason: refuses
        ? `Webhook ${webhook.name} has failurePolicy: Fail, so each write that it matches is refused: ${matched}.`
        : `Webhook ${webhook.name} has failurePolicy: Ignore, so the writes that it matches pass unchecked: ${matched}.`,
      risk: refuses
        ? 'Without the webhook, what it was meant to refuse or change is let through as it is.'
        : "Removing the webhook changes nothing while its Service can't answer.",
      fix: 'If its operator was uninstalled, remove the webhook. Otherwise bring the operator back.',
      ...adviceOn(scene, backend, operator),
      cure: operator.state === 'gone' ? { ...removingWebhook(listed, webhook.name, backend), ofAll } : undefined,
      waitsFor: [],
    };
  });
  return Promise.all(examined);
}

/** A group that discovery fails on may serve anything. */
function isCalled({ inventory: { served } }: Scene, webhook: AdmissionWebhook): boolean {
  const groups = webhook.rules.flatMap(({ apiGroups }) => apiGroups);
  return (
    served.resources.some((resource) => names(webhook, resource)) ||
    served.failures.some(({ apiVersion }) => groups.includes(groupOf(apiVersion)))
  );
}

function describeRules({ rules }: AdmissionWebhook): string {
  return aFew([
    ...new Set(rules.map(({ operations, resources }) => `${operations.join('/')} of ${resources.join(', ')}`)),
  ]);
}

/** Where the operator runs, the fault lies with its Service. */
function adviceOn(scene: Scene, { service, flaw, state }: Dead, operator: Operator): Partial<Account> | undefined {
  if (operator.state !== 'running') return insteadOfCure(scene, operator);
  if (flaw === 'gone') return { fix: `Apply the operator's manifests again, to bring ${formatRef(service)} back.` };
  return {
    fix: `Mend ${formatRef(service)}, which ${state}, or the webhook's clientConfig.`,
    command: scene.kubectl('describe', service),
  };
}

async function deadConversion(scene: Scene, { listed: { object }, item }: Whole): Promise<Obstacle[]> {
  const { spec, status } = definition.safeParse(item).data ?? {};
  if (!spec || !status) return [];
  const inUse = spec.versions.filter(({ served, storage }) => served || storage).map(({ name }) => name);
  // With one version in use there is nothing to convert.
  if (new Set([...inUse, ...status.storedVersions]).size < 2) return [];
  const backend = await deadBackendOf(scene, spec.conversion.webhook.clientConfig);
  if (!backend) return [];

  const { service, flaw } = backend;
  const {
    group,
    names: { kind },
  } = spec;
  const operator = await operatorBehind(scene, backend, { labels: item.metadata.labels, groups: [group] });
  const withoutWebhook = { spec: { conversion: { strategy: 'None', webhook: null } } };
  return [
    {
      object,
      since: Math.max(writtenAt(item), backend.changedAt),
      problem: { type: 'dead-webhook', service, failure: flaw, hides: formatKind({ group, kind }) },
      reachesNamespace: service.namespace === scene.reader.terms.namespace,
      operator,
      cause: `A conversion webhook fails, as its ${formatRef(service)} ${backend.state}`,
      reason: `${kind} objects that need converting to another version can be neither listed nor deleted.`,
      risk: 'Without conversion, an object loses the fields that differ between versions when it is next written. Deleting the CRD would delete every object of the kind.',
      fix: 'Bring the operator back. If it is gone for good, switch conversion off.',
      command:
        operator.state === 'gone'
          ? scene.kubectl('patch', object, '--type=merge', '-p', JSON.stringify(withoutWebhook))
          : undefined,
      ...adviceOn(scene, backend, operator),
      waitsFor: [],
    },
  ];
}
