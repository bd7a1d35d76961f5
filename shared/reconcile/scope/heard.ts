import type { Clock } from '../../clock.js';
import { formatKind } from '../../cluster/names.js';
import { writtenAt } from '../../cluster/objects.js';
import { RESOLUTION_MS } from '../../cluster/server-clock.js';
import { groupBy } from '../../group-by.js';
import type { Decision, HeldRecord, Standing } from '../../rules/decision.js';
import type { Hint, Scope } from './scope.js';
import { matcher, matchesAmong } from './selector.js';

/** Nearly every log entry arrives within this. */
const PROMPT_MS = 120_000;

/** What a run's events say of a record's owners. */
export interface Heard {
  /** One names this very owner's deletion, which shows that it existed. It says nothing for what `goneWhen` calls gone. */
  readonly named: (standing: Standing) => boolean;
  /** One that is news names it, and the record was there by then. A later record may be waiting for the owner's return. */
  readonly vouchesFor: (decision: Decision, now: number) => boolean;
  /** The age of the latest news that this owner was deleted: by name, or with its kind or its namespace. Else Infinity. */
  readonly deletedAgo: (standing: Standing) => number;
  /** The same for any object of a `usedBy` kind. Whether it used this record can't be read any more. */
  readonly userLostAgo: (standing: Standing) => number;
}

export function heardIn({ hints = [], exclusive }: Scope, clock: Clock): Heard {
  const deletions = hints.filter(({ transition }) => transition === 'deleted');
  const news = exclusive ? [] : deletions.filter(({ heardAt }) => heardAt !== -Infinity);
  const [isNamed, newsOf] = [matcher(deletions.filter(isByName)), matchesAmong(news)];
  // A hint with no kind is about all that was in a namespace.
  const latestByKind = new Map(
    Array.from(
      groupBy(news, ({ group, kind }) => kind && formatKind({ group, kind })),
      ([kind, same]) => [kind, latest(same)],
    ),
  );
  const ageOf = (heardAt = -Infinity): number => Math.max(0, clock.now() - heardAt);
  const named: Heard['named'] = ({ owner, uid, state }) =>
    owner !== undefined && (!uid || state === 'terminating') && isNamed(owner);
  return {
    named,
    vouchesFor: ({ record, owners }, now) =>
      owners.some((standing) => {
        if (!standing.owner || !standing.mapping || !named(standing)) return false;
        return newsOf(standing.owner).some(
          (hint) => isByName(hint) && wasThere(record, Math.min(timeOf(hint), now - ageOf(latest([hint]))), now),
        );
      }),
    deletedAgo: ({ owner }) => ageOf(owner && latest(newsOf(owner))),
    userLostAgo: ({ source }) =>
      source ? Math.min(ageOf(latestByKind.get(formatKind(source))), ageOf(latestByKind.get(undefined))) : Infinity,
  };
}

/** Whether the record is no younger than the event. An entry has no age, so for a late event its holder's last write stands in. */
function wasThere({ holder, entry }: HeldRecord, eventAt: number, now: number): boolean {
  const { creationTimestamp = '', managedFields } = holder.metadata;
  const isBefore = (time: number): boolean => Math.min(time || now, now) <= eventAt + RESOLUTION_MS;
  if (!entry || now - eventAt <= PROMPT_MS) return isBefore(Date.parse(creationTimestamp));
  return managedFields !== undefined && isBefore(writtenAt(holder));
}

function timeOf({ at = '' }: Hint): number {
  const time = Date.parse(at);
  return Number.isNaN(time) ? Infinity : time;
}

function isByName({ kind, name }: Hint): boolean {
  return Boolean(kind && name);
}

function latest(hints: readonly Hint[]): number {
  return hints.reduce((time, { heardAt = Infinity }) => Math.max(time, heardAt), -Infinity);
}
