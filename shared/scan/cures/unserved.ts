import { formatKind, groupOf, qualifiedName } from '../../cluster/names.js';
import { ENDPOINT_SLICE, SERVICE } from '../kinds.js';
import type { ListedObject } from '../listed.js';
import { type Backend, SERVICE_NAME_LABEL } from '../services.js';
import { type Cure, ruleOn } from './cure.js';

/** Deletes an APIService or a webhook configuration, unless `when` has become false or one of its Services is back. */
export function deletingUnserved(
  { object, references }: ListedObject,
  backends: readonly Backend[],
  when: string,
): Cure {
  const distinct = new Map(backends.map((backend) => [qualifiedName(backend.service), backend]));
  const owners = references.map(({ apiVersion, kind }) => formatKind({ group: groupOf(apiVersion), kind }));
  return {
    name: `delete-${object.name}`,
    action: 'Delete',
    rule: {
      ...ruleOn(object, 'claim'),
      when,
      usedBy: Array.from(distinct.values(), whileServed),
      ...(owners.length > 0 && { ignoreOwners: owners }),
    },
  };
}

/** Removes one webhook from its configuration, unless it calls another Service by then, or its Service is back. */
export function removingWebhook({ object }: ListedObject, webhook: string, { flaw }: Backend): Cure {
  const at = (field: string): object => ({ cel: `entry.clientConfig.service.${field}` });
  // A ledger's owner is found by name, and only the older Endpoints object has its Service's name.
  const endpoints = { kind: 'Endpoints', goneWhen: 'size(owner.?subsets.orValue([])) == 0' };
  const owner = {
    ...(flaw === 'gone' ? { kind: SERVICE.kind } : endpoints),
    namespace: at('namespace'),
    name: at('name'),
  };
  return {
    name: `unhook-${object.name}`,
    action: `Remove the webhook ${webhook} from`,
    rule: {
      ...ruleOn(object, 'entries'),
      ledgers: [{ path: 'webhooks', when: `entry.name == ${JSON.stringify(webhook)}`, owner }],
    },
  };
}

/** A `usedBy` item that matches once the Service exists again, or if it does now, once it has an endpoint. */
function whileServed({ service, flaw }: Backend): object {
  if (flaw === 'gone') {
    const refs = '[object.metadata.namespace + "/" + object.metadata.name]';
    return { kind: SERVICE.kind, refs, key: JSON.stringify(qualifiedName(service)) };
  }
  return {
    ...ENDPOINT_SLICE,
    labelSelector: `${SERVICE_NAME_LABEL}=${service.name}`,
    when: 'has(object.endpoints) && object.endpoints != null && size(object.endpoints) > 0',
    refs: '[object.metadata.namespace]',
    key: JSON.stringify(service.namespace),
  };
}
