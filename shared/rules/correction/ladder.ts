import { isDeepStrictEqual } from 'node:util';
import { isTransient } from '../../cluster/fault.js';
import { messageOf } from '../../errors.js';
import { formatDuration } from '../../format/duration.js';
import type { Code } from '../../report/codes.js';
import { amend, type Decision } from '../decision.js';
import type { Failure, Verified, VerifyContext } from '../rule.js';
import type { Members, Source } from './source.js';
import { Evidence } from '../../cluster/evidence.js';
import { restart } from './restart.js';
import type { CorrectionConfig } from './schema.js';
import { isRepeat, stamp, unstamp } from './stamp.js';
import { compare, holds, type TotalRecord } from './compare.js';
import type { KubeObject } from '../../cluster/objects.js';

/** A running HNC reverts a write within some 20 ms. */
const SETTLE_MS = 600;

type WrittenTotal = Decision<TotalRecord>;

/** What became of the totals that were written. */
interface Look<M> {
  /** They hold what was written, or what has become true since. */
  readonly right: WrittenTotal[];
  /** The old figure came back while the members stood still. */
  readonly reverted: WrittenTotal[];
  /** They are wrong in another way, as a total is while its controller catches up. */
  readonly moving: WrittenTotal[];
  /** They didn't hold, and their members couldn't be read. */
  readonly unread: WrittenTotal[];
  /** Those of the totals that were reverted. */
  readonly members: M[];
}

const MOVING = 'the total was written, but the figures have moved since';
const UNREAD = 'the total was written, but reading it again failed';
const NUDGED = 'the write was reverted, but the controller agreed once its members were nudged';

/**
 * A controller that keeps its totals in memory writes them back, so a correction is followed up, by gentle means first.
 * A total that was reverted and is still wrong is stamped, and the stamp is what prevents a write fight.
 */
export async function followUp<M extends Members>(
  config: CorrectionConfig,
  source: Source<M>,
  written: readonly WrittenTotal[],
  context: VerifyContext,
): Promise<Verified<TotalRecord>> {
  const decisions = written.filter(({ outcome }) => outcome === 'failed');
  const failures: Failure[] = [];
  const end = (some: readonly WrittenTotal[], code: Code, remark?: string, retryable?: boolean): void => {
    for (const decision of some) decisions.push(amend(decision, code, remark, retryable));
  };
  const each = async (some: readonly WrittenTotal[], step: typeof stamp): Promise<void> => {
    failures.push(...(await Promise.all(some.map(({ record }) => step(record, context)))).flat());
  };
  /** If the look fails, these totals are unknown. */
  const look = async (some: readonly WrittenTotal[]): Promise<Look<M> | undefined> => {
    try {
      const found = await lookAgain(config, source, some, context);
      for (const decision of found.unread) decisions.push(decision);
      return found;
    } catch (error) {
      end(some, 'unverified', `${UNREAD}: ${messageOf(error)}`, isTransient(error));
      return undefined;
    }
  };

  // The write itself.
  const first = await look(written.filter(({ outcome }) => outcome !== 'failed'));
  if (!first) return { decisions };
  await each(first.right, unstamp);
  end(first.right, 'corrected');
  end(first.moving, 'still-moving', MOVING);
  if (first.reverted.length === 0) return { decisions, failures };

  // A nudge to the members, and a stamp on what that doesn't mend.
  failures.push(...((await source.nudge?.(first.members, context)) ?? []));
  const second = source.nudge ? await look(first.reverted) : { ...first, right: [], moving: [], unread: [] };
  await each(second ? [...second.reverted, ...second.moving, ...second.unread] : first.reverted, stamp);
  if (!second) return { decisions, failures };
  await each(second.right, unstamp);
  end(second.right, 'corrected', NUDGED);
  const repeats = second.reverted.filter(({ record }) => isRepeat(record));
  end(
    [...second.moving, ...second.reverted.filter(({ record }) => !isRepeat(record))],
    'reverted',
    `the controller reverted the correction; the next is due in ${formatDuration(config.retryAfter)}`,
  );
  if (repeats.length === 0) return { decisions, failures };

  // The last resort.
  const { remark, failure } = await restart(config, context);
  end(repeats, 'contested', `the controller reverted a second correction; ${remark}`);
  return { decisions, failures: failure ? [...failures, failure] : failures };
}

async function lookAgain<M extends Members>(
  config: CorrectionConfig,
  source: Source<M>,
  written: readonly WrittenTotal[],
  { api, resource, clock, departs }: VerifyContext,
): Promise<Look<M>> {
  const look: Look<M> = { right: [], reverted: [], moving: [], unread: [], members: [] };
  if (written.length) await clock.sleep(SETTLE_MS);
  const holders = await Promise.all(written.map(({ record }) => api.get(resource, record.holder.metadata)));
  const changed = new Map<KubeObject, WrittenTotal>();
  for (const [index, decision] of written.entries()) {
    const holder = holders[index];
    if (holder && !holds(config, holder, decision.record.total?.actual ?? {})) changed.set(holder, decision);
    else look.right.push(decision);
  }
  if (changed.size === 0) return look;

  const membersOf = await source.read([...changed.keys()], { evidence: new Evidence(api), departs });
  for (const [holder, decision] of changed) {
    const members = membersOf(holder);
    if ('unknown' in members) {
      look.unread.push(amend(decision, 'unverified', `${UNREAD}: ${members.unknown}`, members.retryable));
      continue;
    }
    const { reported, actual } = decision.record.total ?? {};
    const now = compare(config, source, holder, members);
    if ('unknown' in now) look.moving.push(decision);
    else if (now.corrections.size === 0) look.right.push(decision);
    else if (isDeepStrictEqual([now.total.reported, now.total.actual], [reported, actual])) {
      look.reverted.push(decision);
      look.members.push(members);
    } else look.moving.push(decision);
  }
  return look;
}
