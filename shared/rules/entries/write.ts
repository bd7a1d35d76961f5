import { formatRef } from '../../cluster/names.js';
import { type KubeObject, refOf, type Resource } from '../../cluster/objects.js';
import type { Operation } from '../../cluster/patch.js';
import { isBehindStatus, update } from '../../cluster/update.js';
import { messageOf } from '../../errors.js';
import { formatPlace, placesOf } from '../../format/path-pattern.js';
import { groupBy } from '../../group-by.js';
import { isKept } from '../checks.js';
import { type Decision, isFinal, spare } from '../decision.js';
import { type Failure, failuresOf, type VerifyContext, type Write } from '../rule.js';
import { clear, isRefilled, liesApart, patternsOf, recount } from './derived.js';
import { Draft } from './draft.js';
import { journaled } from './journaled.js';
import type { EntryRecord } from './records.js';
import type { LedgerConfig } from './schema.js';

type Due = Decision<EntryRecord>;

export function planRemoval(holder: KubeObject, due: readonly Due[], resource: Resource): Write<EntryRecord> {
  // One request reaches either the status or the rest, so a holder with ledgers in both takes two.
  const status = due.some(({ record }) => isBehindStatus(resource, record.place));
  const covers = due.filter(({ record }) => isBehindStatus(resource, record.place) === status);
  const draft = without(covers, new Draft(holder));
  const operations = draft.patch(resource, status);
  const after = draft.holder;
  return {
    action: 'removeEntries',
    covers,
    removed: covers.map(({ record }) => journaled(record, holder, after)),
    outcome: 'released',
    send: (api) => api.patch(resource, holder, operations, status),
  };
}

function without(due: readonly Due[], draft: Draft): Draft {
  const records = due.map(({ record }) => record);
  for (const [ledger, dead] of groupBy(records, ({ ledger }) => ledger)) {
    const byPlace = groupBy(dead, ({ place }) => place);
    for (const [place, some] of byPlace) draft.removeEntries(place, new Set(some.map(({ key }) => key)));
    recount(draft, ledger, [...byPlace.keys()], dead[0].readAt);
    clear(draft, ledger, [...byPlace.keys()]);
  }
  return draft;
}

/** An entry that went without its share of the total would leave that wrong for good, so it stays where none can be made. */
export function spareUntotalled(decisions: readonly Due[]): Due[] {
  const totalled = decisions.filter((decision) => !isFinal(decision) && decision.record.ledger.total);
  const spared = new Map<Due, Due>();
  for (const [holder, due] of groupBy(totalled, ({ record }) => record.holder)) {
    try {
      without(due, new Draft(holder));
    } catch (error) {
      const verdict = { code: 'total-unknown', text: messageOf(error) } as const;
      for (const decision of due) spared.set(decision, spare(decision, 'Can the total be told without it?', verdict));
    }
  }
  return decisions.map((decision) => spared.get(decision) ?? decision);
}

/** Changes the fields that lie on the other side of the status subresource from their ledger, in a write of their own. */
export async function finishRemoval(written: readonly Due[], { api, resource }: VerifyContext): Promise<Failure[]> {
  if (!resource.hasStatus) return [];
  const apartFrom = (ledger: LedgerConfig): string[] => patternsOf(ledger).filter(liesApart(ledger)).map(formatPlace);
  const holderAndLedger = ({ record }: Due): string =>
    `${record.holder.metadata.uid} ${formatPlace(record.ledger.path)}`;
  const failures: Failure[] = [];
  for (const [{ record }] of groupBy(written, holderAndLedger).values()) {
    const { ledger, holder } = record;
    if (apartFrom(ledger).length === 0) continue;
    const status = !isBehindStatus(resource, ledger.path);
    const edit = (fresh: KubeObject): Operation[] => {
      if (isKept(fresh)) return [];
      const [draft, places] = [new Draft(fresh), placesOf(fresh, ledger.path)];
      recount(draft, ledger, places, api.now());
      if (!isRefilled(fresh, ledger)) clear(draft, ledger, places);
      return draft.patch(resource, status);
    };
    const write = update(api, resource, holder.metadata, edit, status);
    failures.push(...(await failuresOf(`set ${apartFrom(ledger).join(', ')} of ${formatRef(refOf(holder))}`, write)));
  }
  return failures;
}
