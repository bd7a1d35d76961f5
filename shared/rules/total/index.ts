import type { KubeObject } from '../../cluster/objects.js';
import { digest } from '../../digest.js';
import { isObject } from '../../format/json.js';
import { valueAt } from '../../format/path.js';
import { plural } from '../../wording.js';
import { addAmounts, type Amounts, amountsOf, figureLike, NOTHING, textIfRequired } from '../amounts.js';
import { keysOf } from '../correction/compare.js';
import { correctingRule, CORRECTS } from '../correction/rule.js';
import type { Members, Source } from '../correction/source.js';
import { TRANSITIONS } from '../interest.js';
import { readJoin } from '../join.js';
import type { RuleType } from '../rule.js';
import { type ComputedKeys, readComputedKeys } from './keys.js';
import { type TotalConfig, totalSchema } from './schema.js';

/** The record is a total over the objects that name the holder. */
export const total: RuleType<typeof totalSchema> = {
  ...CORRECTS,
  schema: totalSchema,
  build: (config) => correctingRule(config, sourceOf(config)),
};

/** All that is kept of one holder's members. */
interface MemberSums {
  readonly count: number;
  readonly sums: Amounts;
  /** Of their UIDs. Not of their resourceVersions: members that are always being updated would never stand still. */
  readonly version: string;
}

function sourceOf(config: TotalConfig): Source {
  const {
    members,
    total: { path, keys },
  } = config;
  const { amounts, allNamespaces, moves } = members;
  const kind = { group: members.group, kind: members.kind };

  function membersIn({ count, sums, version }: MemberSums, computed: ComputedKeys): Members {
    const detail = `it has ${plural(count, 'member')}`;
    return {
      standing: { mapping: 'members', source: kind, isSummed: true, state: count ? 'live' : 'gone', detail },
      version,
      keys: [...sums.keys()],
      sum: (key) => sums.get(key) ?? (computed.keys.has(key) ? NOTHING : computed.others),
      show: () => ({ members: [], more: false, count }),
    };
  }

  return {
    // An event doesn't say which group a member has left, so all that it could have been in are checked.
    interests: [{ kind, on: moves ? TRANSITIONS : ['deleted'], role: 'user', allNamespaces }],
    needs: [{ kind, verbs: ['list'] }],

    async read(holders, context) {
      const add = ({ count, sums, version }: MemberSums = noMembers(), object: KubeObject): MemberSums => {
        addAmounts(sums, amountsOf(amounts, { object, now: context.evidence.since }));
        return { count: count + 1, sums, version: digest([version, object.metadata.uid]) };
      };
      const tallyOf = await readJoin(members, holders, { name: 'members', reads: amounts, add }, context);
      const lacked = holders.flatMap((holder) =>
        keysOf(config, holder).filter((key) => !tallyOf(holder).found?.sums.has(key)),
      );
      const computed = await readComputedKeys(members, lacked, context.evidence);
      return (holder) => {
        const { found = noMembers(), doubt } = tallyOf(holder);
        return doubt ? { unknown: doubt.why, retryable: doubt.retryable } : membersIn(found, computed);
      };
    },

    figure(sum, holder, key) {
      const stated = valueAt(holder, path);
      const fellows = isObject(stated) ? Object.values(stated) : [];
      const limit = keys && valueAt(holder, [...keys, key]);
      return figureLike(sum, [textIfRequired(holder, path), valueAt(stated, [key]), ...fellows, limit]);
    },
  };
}

function noMembers(): MemberSums {
  return { count: 0, sums: new Map(), version: '' };
}
