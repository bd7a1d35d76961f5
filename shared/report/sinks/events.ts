import { Api } from '../../cluster/api.js';
import { EVENTS } from '../../cluster/built-in.js';
import { hasCode } from '../../cluster/fault.js';
import { apiVersionOf } from '../../cluster/objects.js';
import type { ControlPlane } from '../../cluster/plane.js';
import { messageOf } from '../../errors.js';
import { groupBy } from '../../group-by.js';
import { PRODUCT } from '../../version.js';
import { printable } from '../../wording.js';
import type { Deed, Sink } from '../sink.js';

const CHANGES_NAMED = 3;

/** Leaves one Kubernetes Event in each namespace that a run changed, so that its tenants can see why. */
export function eventsSink(runId: string, endsAt?: () => AbortSignal): Sink {
  const changed = new Map<ControlPlane, Deed[]>();
  return {
    wrote: ({ plane, deeds }) => void changed.set(plane, (changed.get(plane) ?? []).concat(deeds)),
    async finished() {
      const notices = [...changed].flatMap(([plane, deeds]) => {
        const api = new Api(plane, { writable: true, signal: endsAt?.(), cutOff: endsAt?.() });
        return Array.from(
          groupBy(deeds, ({ holder }) => holder.namespace),
          async ([namespace, own]) => namespace !== undefined && leaveEvent(api, runId, namespace, own),
        );
      });
      const refusals = (await Promise.allSettled(notices)).filter((result) => result.status === 'rejected');
      if (refusals[0])
        throw new Error(
          `no Event was left in ${refusals.length} of the changed namespaces: ${messageOf(refusals[0].reason)}`,
        );
    },
  };
}

async function leaveEvent(
  api: Api,
  runId: string,
  namespace: string,
  deeds: readonly [Deed, ...Deed[]],
): Promise<void> {
  const [{ holder }] = deeds;
  const time = new Date(api.now() || api.plane.connection.options.clock.now()).toISOString().replace(/\.\d+/, '');
  const apiVersion = apiVersionOf(await api.require(holder));
  const event = {
    apiVersion: 'v1',
    kind: 'Event',
    // Named after the run, so that a retry after a lost reply leaves no second one.
    metadata: { name: `${PRODUCT}.${runId}`, namespace },
    involvedObject: { apiVersion, kind: holder.kind, namespace, name: holder.name, uid: holder.uid },
    type: 'Normal',
    reason: 'Reclaimed',
    message: summarise(deeds, runId),
    source: { component: PRODUCT },
    firstTimestamp: time,
    lastTimestamp: time,
    count: 1,
  };
  await api.create(EVENTS, namespace, event).catch((error: unknown) => {
    const isOurs = hasCode(error, 409) && error.uncertain;
    // Nobody is left to read an Event in a namespace that is leaving.
    if (!isOurs && !(hasCode(error, 403, 404) && error.isNamespaceLeaving)) throw error;
  });
}

/** It begins with the first change, whose holder the Event is attached to. */
function summarise(changes: readonly Deed[], runId: string): string {
  const named = changes.slice(0, CHANGES_NAMED).map(({ text }) => text);
  const rest = changes.length - named.length;
  return printable(`Run ${runId} ${named.join('; ')}${rest ? `; and ${rest} more` : ''}`).slice(0, 1024);
}
