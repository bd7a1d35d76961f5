import { isTransient } from '../../cluster/fault.js';
import { messageOf } from '../../errors.js';
import { formatDuration } from '../../format/duration.js';
import { NO_TIME, type Verdict } from '../../rules/checks.js';
import { type Decision, hasDepartingOwner, spare } from '../../rules/decision.js';
import { LONGEST_WAIT_IN_RUN } from '../../rules/waiting.js';
import type { Entries } from '../../state/memory.js';
import { isUnattended, type Task } from '../task.js';
import { type Guard, pass } from './guard.js';

/** If a `usedBy` record was checked this recently and had no user, the deletion of some user doesn't restart its wait. */
const UNWATCHED_SECONDS = 120;

const NEVER_SEEN: Verdict = {
  code: 'never-seen',
  text: 'the record was never seen in use, so its owner may be yet to come; to release it, approve it with a plan or --force',
};

/**
 * Unattended, only what was once seen in use is released, and only once its owners have been missing for `confirmAfter`.
 * A run that a person approved, and a dry run, let such records through and mark them.
 */
export const memory: Guard = {
  question: 'Was it seen in use, and has its absence lasted?',
  passed: 'the rule needs no memory for it',
  async check(task, due) {
    // An ownerReference has no mapping: it was written for an object that existed, and its UID never returns.
    const concerned = due.filter(
      (it) => (it.basis ?? it.owners.some(({ mapping }) => mapping)) && !hasDepartingOwner(it),
    );
    if (!task.rule.config.remembers || concerned.length === 0) return due;
    const verdicts = await recall(task, concerned).catch((error: unknown) => {
      task.run.signal.throwIfAborted();
      return new Map(concerned.map((decision) => [decision, refused(error)]));
    });

    return due.map((decision) => {
      const { code, text, retryable } = verdicts.get(decision) ?? {};
      if (text === undefined) return decision;
      if (!code) return { ...pass(decision, memory.question, text), hasWaited: true };
      if (!isUnattended(task)) {
        const checks = [...decision.checks, { question: memory.question, answer: text, passed: false }];
        return { ...decision, checks, needsApproval: true };
      }
      return spare(decision, memory.question, { code, text, retryable });
    });
  },
};

export function refused(error: unknown): Verdict & { readonly code: 'guard-unread' | 'memory-refused' } {
  const text = `the memory is out of reach: ${messageOf(error)}`;
  return isTransient(error)
    ? { code: 'guard-unread', text, retryable: true }
    : { code: 'memory-refused', text: `${text}; apply what reclaim rbac prints` };
}

/** Notes since when each record is missing, if it may ever go unattended. */
async function recall(task: Task, due: readonly Decision[]): Promise<Map<Decision, Verdict>> {
  const { api, scope, rule, heard, memory } = task;
  const now = api.now();
  if (Number.isNaN(now)) return new Map(due.map((decision) => [decision, NO_TIME]));
  const seconds = Math.ceil(now / 1000);
  const before = await memory.missing.read();

  // An owner that an event names, or that is there and only counts as gone, is not one that has yet to come.
  const hasExisted = (decision: Decision): boolean =>
    decision.basis !== undefined ||
    decision.owners.some(({ mapping, uid }) => mapping && uid !== undefined) ||
    heard.vouchesFor(decision, now);
  const records = due.map((decision) => {
    const key = memory.keyOf(decision.record);
    const mustBeSeen = rule.config.mustBeSeenLive && !before.has(key) && !hasExisted(decision);
    // Any deletion of a user's kind may be news of this record, and in a busy namespace its wait would never end. So
    // events and rechecks note when they last looked, and such news counts only after a gap.
    const isWatched = scope.hints !== undefined && before.has(key) && decision.owners.some(({ source }) => source);
    return { decision, key, mustBeSeen, isWatched };
  });
  const seen = records.some(({ mustBeSeen, isWatched }) => mustBeSeen || isWatched)
    ? await memory.seen.read()
    : undefined;
  const known = records.filter(({ key, mustBeSeen }) => !mustBeSeen || seen?.has(key));

  const beginWaits = (entries: Entries): void => {
    for (const {
      key,
      decision: { owners },
    } of known) {
      const since = entries.get(key) ?? 0;
      const wasUnwatched = seconds - Math.max(since, seen?.get(key) ?? 0) > UNWATCHED_SECONDS;
      const ages = [...owners.map(heard.deletedAgo), ...(wasUnwatched ? owners.map(heard.userLostAgo) : [])];
      entries.set(key, since ? Math.max(since, seconds - Math.floor(Math.min(...ages) / 1000)) : seconds);
    }
  };
  const missing = await memory.missing.update(beginWaits);
  for (const { key, isWatched } of known) if (isWatched && missing.get(key) !== seconds) memory.looks.set(key, seconds);

  const verdicts = new Map(due.map((decision) => [decision, NEVER_SEEN]));
  for (const { decision, key } of known) verdicts.set(decision, hasLasted(task, missing.get(key), now));
  return verdicts;
}

/** A short wait is sat out by the next guard. A table that is full may have no time for a record. */
function hasLasted({ rule: { config } }: Task, seconds: number | undefined, now: number): Verdict {
  if (config.confirmAfter <= LONGEST_WAIT_IN_RUN) return { text: 'it was seen in use' };
  const since = seconds ? seconds * 1000 : now;
  const at = (ms: number): string => new Date(ms).toISOString().replace(/\.\d+/, '');
  const text = `it has been so since ${at(since)}`;
  if (now - since >= config.confirmAfter)
    return { text: `${text}, which is over ${formatDuration(config.confirmAfter)}` };
  return {
    code: 'absence-unconfirmed',
    text: `${text}, and the record goes at ${at(since + config.confirmAfter)} if that lasts`,
  };
}
