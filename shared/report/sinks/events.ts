import { Api } from '../../cluster/api.js';
import { hasCode } from '../../cluster/fault.js';
import type { ObjectRef } from '../../cluster/names.js';
import { apiVersionOf, refOf, type Resource } from '../../cluster/objects.js';
import type { ControlPlane } from '../../cluster/plane.js';
import { messageOf } from '../../errors.js';
import { groupBy } from '../../group-by.js';
import type { FinalDecision } from '../../rules/decision.js';
import { PRODUCT } from '../../version.js';
import { printable } from '../../wording.js';
import type { Remark } from '../report.js';
import type { Task } from '../../reconcile/task.js';

export const EVENT: Resource = {
  group: '',
  version: 'v1',
  kind: 'Event',
  plural: 'events',
  shortNames: [],
  namespaced: true,
  hasStatus: false,
};

const CHANGES_NAMED = 3;

/** What a run did to one record, in words for a tenant. */
export interface Change {
  readonly holder: ObjectRef;
  readonly text: string;
}

export function changeOf({ rule }: Task, { outcome, record, reason, newUid }: FinalDecision): Change {
  const holder = { ...refOf(record.holder), ...(newUid && { uid: newUid }) };
  const deed = outcome === 'restored' ? `deleted ${holder.kind} ${holder.name}, and put it back` : rule.deed(record);
  return { holder, text: `${deed} (${reason})` };
}

/** Leaves one Kubernetes Event in each namespace that the run changed, so that its tenants can see why. Returns the warnings. */
export async function leaveNotices(plane: ControlPlane, runId: string, changed: readonly Change[]): Promise<Remark[]> {
  const api = new Api(plane, { writable: true });
  const time = new Date(api.now() || plane.connection.options.clock.now()).toISOString().replace(/\.\d+/, '');
  const notices = Array.from(
    groupBy(changed, ({ holder }) => holder.namespace),
    async ([namespace, changes]) => {
      if (namespace === undefined) return;
      const [{ holder }] = changes;
      const apiVersion = apiVersionOf(await api.require(holder));
      const event = {
        apiVersion: 'v1',
        kind: 'Event',
        // Named after the run, so that a retry after a lost reply leaves no second one.
        metadata: { name: `${PRODUCT}.${runId}`, namespace },
        involvedObject: { apiVersion, kind: holder.kind, namespace, name: holder.name, uid: holder.uid },
        type: 'Normal',
        reason: 'Reclaimed',
        message: summarise(changes, runId),
        source: { component: PRODUCT },
        firstTimestamp: time,
        lastTimestamp: time,
        count: 1,
      };
      await api.create(EVENT, namespace, event).catch((error: unknown) => {
        const isOurs = hasCode(error, 409) && error.uncertain;
        if (!isOurs && !isNamespaceLeaving(error)) throw error;
      });
    },
  );

  const refusals = (await Promise.allSettled(notices)).filter((result) => result.status === 'rejected');
  if (!refusals[0]) return [];
  const message = `no Event was left in ${refusals.length} of the changed namespaces: ${messageOf(refusals[0].reason)}`;
  return [{ cluster: plane.name, message }];
}

/** Nobody is left to read an Event in a namespace that is terminating or gone. */
function isNamespaceLeaving(error: unknown): boolean {
  return hasCode(error, 403, 404) && /because it is being terminated|namespaces "[^"]*" not found/.test(error.message);
}

/** It begins with the first change, whose holder the Event is attached to. */
function summarise(changes: readonly Change[], runId: string): string {
  const named = changes.slice(0, CHANGES_NAMED).map(({ text }) => text);
  const rest = changes.length - named.length;
  return printable(`Run ${runId} ${named.join('; ')}${rest ? `; and ${rest} more` : ''}`).slice(0, 1024);
}
