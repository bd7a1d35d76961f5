import { isBehindStatus } from '../../cluster/update.js';
import { formatPlace } from '../../format/path-pattern.js';
import { patternsOf } from './derived.js';
import { allOwnersGone, decide, notMarkedKeep } from '../checks.js';
import type { Decision } from '../decision.js';
import { ownerInterests } from '../interest.js';
import { crossesNamespaces, readOwners, supersede } from '../owners.js';
import type { Rule, RuleType } from '../rule.js';
import { type EntryRecord, hasLedger, recordsIn } from './records.js';
import { type EntriesConfig, entriesSchema } from './schema.js';
import { undoEntries } from './undo.js';
import {
  assessUnfinished,
  nameFields,
  isUnfinished,
  planFinish,
  unfinishedIn,
  type UnfinishedRecord,
} from './unfinished.js';
import { finishRemoval, planRemoval, spareUntotalled } from './write.js';

const checks = [notMarkedKeep, ...allOwnersGone];

/** Each entry of a list or a map is a record, and releasing it removes it. */
export const entries: RuleType<typeof entriesSchema> = {
  schema: entriesSchema,
  action: 'removeEntries',
  build,
  undo: undoEntries,
};

type LedgerRecord = EntryRecord | UnfinishedRecord;

function isOfEntry(decision: Decision<LedgerRecord>): decision is Decision<EntryRecord> {
  return !isUnfinished(decision.record);
}

function build(config: EntriesConfig): Rule<LedgerRecord> {
  const mappings = config.ledgers.map(({ owner }) => owner);
  return {
    config,
    interests: ownerInterests(config, mappings),
    crossesNamespaces: crossesNamespaces(mappings),

    records: (holder, now) =>
      config.ledgers.flatMap((ledger, index) => [
        ...recordsIn(holder, ledger, index, now),
        ...unfinishedIn(holder, ledger, config, now),
      ]),

    lacks: (holder) =>
      config.ledgers.flatMap((ledger) => (hasLedger(holder, ledger) ? [] : `the path ${formatPlace(ledger.path)}`)),

    standings: (records, context) => readOwners(config, records, context),

    async assess(records, context) {
      const standingsOf = await readOwners(config, records, context);
      const now = context.evidence.since;
      const decisions = records.flatMap((record) => {
        if (isUnfinished(record)) return [];
        const owners = standingsOf(record).map((owner) =>
          config.releaseSuperseded ? supersede(owner, record.uids) : owner,
        );
        return decide(checks, { record, owners, now });
      });
      // Without a status subresource, one write does it all.
      const unfinished = context.resource.hasStatus ? records.filter(isUnfinished) : [];
      return [...spareUntotalled(decisions), ...unfinished.map((record) => assessUnfinished(record, now))];
    },

    plan(holder, due, resource) {
      // What is unfinished goes first, as its figures are those of the ledger as it is now.
      const unfinished = due.find((decision): decision is Decision<UnfinishedRecord> => !isOfEntry(decision));
      return unfinished
        ? planFinish(holder, unfinished, resource)
        : planRemoval(holder, due.filter(isOfEntry), resource);
    },

    verify: async (written, context) => ({
      decisions: written,
      failures: await finishRemoval(written.filter(isOfEntry), context),
    }),

    deed(record) {
      const holder = `${record.holder.kind} ${record.holder.metadata.name}`;
      return isUnfinished(record)
        ? `corrected ${nameFields(record)} of ${holder}`
        : `removed ${record.entry?.place ?? 'an entry'} from ${holder}`;
    },

    needs: (resource) =>
      config.ledgers
        .flatMap(patternsOf)
        .map((path) => ({ kind: config.holder, verbs: ['patch'], status: isBehindStatus(resource, path) })),
  };
}
