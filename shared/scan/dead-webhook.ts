import * as z from 'zod';
import type { KubeObject } from '../cluster/objects.js';
import { lacksEndpoints } from './endpoints.js';
import { formatKind, formatRef, NAMESPACE, type ObjectRef, sameKind } from '../cluster/names.js';
import { valueAt } from '../format/path.js';
import { type AdmissionWebhook, admissionWebhook, clientConfig, intercepts, type Write } from './admission.js';
import type { Inventory } from './inventory.js';
import { CRD, SERVICE } from './kinds.js';
import type { ListedObject } from './listed.js';
import type { Obstacle } from './obstacle.js';
import type { ScanReader } from './reader.js';
import { kubectl } from './wording.js';

export interface DeadWebhooks {
  readonly all: Obstacle[];
  /** By the name of their CRD. */
  readonly conversions: ReadonlyMap<string, Obstacle>;
  /** The admission webhooks, dead or down, that make the API server refuse this write. */
  readonly refusing: (write: Write, listed: ListedObject) => Obstacle[];
}

/** Admission and conversion webhooks whose Service is gone. One that is reached by URL can't be judged from here. */
export async function findDeadWebhooks(survey: ScanReader, inventory: Inventory): Promise<DeadWebhooks> {
  const { extensions, namespaces, terminating, undeleted, now } = inventory;
  const calls = extensions.flatMap(({ object, item }) => {
    const targets = sameKind(object, CRD)
      ? [{ webhook: undefined, ...clientConfig.safeParse(valueAt(item, CONVERSION_CLIENT)).data }]
      : (webhooks.safeParse(item.webhooks).data ?? []).map((webhook) => ({ webhook, ...webhook.clientConfig }));
    return targets.flatMap(({ webhook, service }) =>
      service ? { object, item, webhook, service: { ...SERVICE, ...service } } : [],
    );
  });
  const read = await survey.sight(calls.map(({ service }) => service));
  const dead = calls
    .filter(({ service }) => read(service).state === 'absent')
    .map(({ object, item, webhook, service }) => ({
      webhook,
      obstacle: webhook ? deadAdmission(object, webhook, service) : deadConversion(object, item, service),
    }));

  const namespaceLabelsOf = ({ object }: ListedObject): ListedObject['labels'] => {
    const name = sameKind(object, NAMESPACE) ? object.name : object.namespace;
    if (name === undefined || !inventory.sizes.has(formatKind(NAMESPACE))) return undefined;
    // One that was removed before its contents must be created again, and then has this label alone.
    return namespaces.get(name)?.labels ?? { 'kubernetes.io/metadata.name': name };
  };
  const refuses = (webhook: AdmissionWebhook | undefined, write: Write, listed: ListedObject): boolean =>
    webhook?.failurePolicy === 'Fail' && intercepts(webhook, write, listed, namespaceLabelsOf(listed));
  // A webhook that is only down is no problem in itself, so it is looked into only where it is in the way.
  const overdue = terminating.filter(({ deletedAt = now }) => now - deletedAt >= survey.terms.stuckFor);
  const downs = calls.map(async ({ object, webhook, service }) => {
    const isInTheWay =
      overdue.some((listed) => refuses(webhook, 'UPDATE', listed)) ||
      undeleted.some((listed) => refuses(webhook, 'DELETE', listed));
    const isDown = isInTheWay && read(service).state === 'present' && (await lacksEndpoints(survey, service));
    return webhook && isDown ? [{ webhook, obstacle: downAdmission(object, webhook, service) }] : [];
  });
  const failing = [...dead, ...(await Promise.all(downs)).flat()];

  return {
    all: dead.map(({ obstacle }) => obstacle),
    conversions: new Map(dead.flatMap(({ webhook, obstacle }) => (webhook ? [] : [[obstacle.object.name, obstacle]]))),
    refusing: (write, listed) =>
      failing.filter(({ webhook }) => refuses(webhook, write, listed)).map(({ obstacle }) => obstacle),
  };
}

const CONVERSION_CLIENT = ['spec', 'conversion', 'webhook', 'clientConfig'];
const LET_THROUGH = 'Without the webhook, what it was meant to refuse or change is let through as it is.';
const webhooks = z.array(admissionWebhook);
const definition = z.object({ group: z.string(), names: z.object({ kind: z.string() }) });

function deadAdmission(object: ObjectRef, { name, failurePolicy }: AdmissionWebhook, service: ObjectRef): Obstacle {
  const refuses = failurePolicy === 'Fail';
  return {
    object,
    problem: { type: 'dead-webhook', failure: 'gone', webhook: name, service },
    cause: `${refuses ? 'A webhook refuses writes' : 'A webhook is skipped'}, as its ${formatRef(service)} is gone`,
    reason: refuses
      ? refusal(name)
      : `Webhook ${name} has failurePolicy: Ignore, so the writes that it matches pass unchecked.`,
    risk: refuses ? LET_THROUGH : 'Removing the webhook changes nothing while its Service is gone.',
    fix: 'If its operator was uninstalled, remove the webhook. Otherwise bring the Service back.',
    curable: true,
    waitsFor: [],
  };
}

function downAdmission(object: ObjectRef, { name }: AdmissionWebhook, service: ObjectRef): Obstacle {
  return {
    object,
    cause: `A webhook refuses writes, as its ${formatRef(service)} has no endpoints`,
    reason: refusal(name),
    risk: LET_THROUGH,
    fix: 'Bring its pods back. If its operator was uninstalled, delete the Service and scan again.',
    command: kubectl('describe', service),
    waitsFor: [],
  };
}

function refusal(webhook: string): string {
  return `Webhook ${webhook} has failurePolicy: Fail, so each write that it matches is refused, even one that removes a finalizer.`;
}

function deadConversion(object: ObjectRef, item: KubeObject, service: ObjectRef): Obstacle {
  const { group, names } = definition.parse(item.spec);
  const withoutWebhook = { spec: { conversion: { strategy: 'None', webhook: null } } };
  return {
    object,
    problem: { type: 'dead-webhook', failure: 'gone', service, hides: formatKind({ group, kind: names.kind }) },
    cause: `A conversion webhook fails, as its ${formatRef(service)} is gone`,
    reason: `${names.kind} objects that need converting to another version can be neither listed nor deleted.`,
    risk: 'Without conversion, an object loses the fields that differ between versions when it is next written. Deleting the CRD would delete every object of the kind.',
    fix: 'Bring the Service back. If its operator is gone for good, switch conversion off.',
    command: kubectl('patch', object, '--type=merge', '-p', JSON.stringify(withoutWebhook)),
    waitsFor: [],
  };
}
