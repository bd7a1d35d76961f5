import { type GroupKind, sameKind } from '../cluster/names.js';
import { type Code, outcomeOf } from '../report/codes.js';
import type { Outcome } from '../report/outcome.js';
import type { Finding } from '../report/report.js';
import { carriedOut, type Receipt } from '../journal/receipt.js';
import type { JournalRecord } from '../journal/record.js';

/** A holder that isn't there, and the control planes in which it was looked for. */
export interface Missing {
  readonly kind: GroupKind;
  readonly name: string;
  readonly namespace: string | undefined;
  /** Each one's id, by its name. Undefined where that can't be read. */
  readonly clusters: ReadonlyMap<string, string | undefined>;
}

const CODE_OF: Partial<Record<Outcome, Code>> = {
  released: 'released',
  corrected: 'corrected',
  restored: 'restored',
  failed: 'write-failed',
};

/** Keeps, for each control plane and namespace, the newest receipt that bears on why a holder is gone. */
export class LastWord {
  readonly #newest = new Map<string, Receipt>();

  constructor(private readonly missing: Missing) {}

  add(receipt: JournalRecord | Receipt): void {
    if ('before' in receipt) return;
    const { kind, name, namespace, clusters } = this.missing;
    const { action, written, holder, cluster, clusterId, time } = receipt;
    if (written === 'no' || action === 'removeEntries' || action === 'setTotal') return;
    if (!sameKind(holder, kind) || holder.name !== name || !clusters.has(cluster)) return;
    // Another cluster of that name may share the journal.
    if (clusterId !== undefined && clusterId !== (clusters.get(cluster) ?? clusterId)) return;
    if (namespace !== undefined && holder.namespace !== undefined && holder.namespace !== namespace) return;
    const key = `${cluster} ${holder.namespace ?? ''}`;
    if (Date.parse(time) >= Date.parse(this.#newest.get(key)?.time ?? time)) this.#newest.set(key, receipt);
  }

  findings(): Finding[] {
    return Array.from(this.#newest.values(), (receipt) => {
      const { cluster, rule, holder, owners, time, runId, trigger, actor, reason } = receipt;
      const when = `at ${time} by run ${runId} (${trigger}, ${actor})`;
      const code = CODE_OF[carriedOut(receipt)] ?? 'unverified';
      return {
        cluster,
        rule,
        outcome: outcomeOf(code),
        code,
        holder,
        owners,
        reason: `${deedOf(receipt)} ${when}: ${reason}`,
      };
    });
  }
}

function deedOf({ action, written, outcome }: Receipt): string {
  if (action === 'restore' || outcome === 'restored') return 'something else has removed it since it was put back';
  const was = written === 'yes' ? 'was' : 'may have been';
  return action === 'delete' ? `it ${was} deleted` : `its finalizer ${was} removed`;
}
