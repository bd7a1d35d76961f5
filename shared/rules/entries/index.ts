import { isBehindStatus } from '../../cluster/update.js';
import { formatPlace } from '../../format/path-pattern.js';
import { patternsOf } from './derived.js';
import { allOwnersGone, decide, notMarkedKeep } from '../checks.js';
import { ownerInterests } from '../interest.js';
import { crossesNamespaces, readOwners, supersede } from '../owners.js';
import type { Rule, RuleType } from '../rule.js';
import { type EntryRecord, hasLedger, recordsIn } from './records.js';
import { type EntriesConfig, entriesSchema } from './schema.js';
import { undoEntries } from './undo.js';
import { finishRemoval, planRemoval, spareUntotalled } from './write.js';

const checks = [notMarkedKeep, ...allOwnersGone];

/** Each entry of a list or a map is a record, and releasing it removes it. */
export const entries: RuleType<typeof entriesSchema> = {
  schema: entriesSchema,
  action: 'removeEntries',
  build,
  undo: undoEntries,
};

function build(config: EntriesConfig): Rule<EntryRecord> {
  const mappings = config.ledgers.map(({ owner }) => owner);
  return {
    config,
    interests: ownerInterests(config, mappings),
    crossesNamespaces: crossesNamespaces(mappings),

    records: (holder, now) => config.ledgers.flatMap((ledger, index) => recordsIn(holder, ledger, index, now)),

    lacks: (holder) =>
      config.ledgers.flatMap((ledger) => (hasLedger(holder, ledger) ? [] : `the path ${formatPlace(ledger.path)}`)),

    standings: (records, context) => readOwners(config, records, context),

    async assess(records, context) {
      const standingsOf = await readOwners(config, records, context);
      const decisions = records.map((record) => {
        const owners = standingsOf(record).map((owner) =>
          config.releaseSuperseded ? supersede(owner, record.uids) : owner,
        );
        return decide(checks, { record, owners, now: context.evidence.since });
      });
      return spareUntotalled(decisions, context.resource);
    },

    plan: planRemoval,

    verify: async (written, context) => ({ decisions: written, failures: await finishRemoval(written, context) }),

    deed: ({ holder, entry }) => `removed ${entry?.place ?? 'an entry'} from ${holder.kind} ${holder.metadata.name}`,

    needs: (resource) =>
      config.ledgers
        .flatMap(patternsOf)
        .map((path) => ({ kind: config.holder, verbs: ['patch'], status: isBehindStatus(resource, path) })),
  };
}
