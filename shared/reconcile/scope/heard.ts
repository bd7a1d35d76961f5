import type { Decision, Standing } from '../../rules/decision.js';
import type { Hint, Scope } from './scope.js';
import { matcher, matchesAmong } from './selector.js';

/** Timestamps and `Date` headers are cut to whole seconds. */
const RESOLUTION_MS = 1000;

/** What a run's events say of a record's owners. */
export interface Heard {
  /** One names this very owner's deletion, which shows that it existed. It says nothing for what `goneWhen` calls gone. */
  readonly named: (standing: Standing) => boolean;
  /** One that is news names it, and the holder was there by then. A later holder may be waiting for the owner's return. */
  readonly vouchesFor: (decision: Decision, now: number) => boolean;
  /** The age of the latest news that this owner was deleted: by name, or with its kind or its namespace. Else Infinity. */
  readonly deletedAgo: (standing: Standing) => number;
  /** The same for any object of a `usedBy` kind. Whether it used this record can't be read any more. */
  readonly userLostAgo: (standing: Standing) => number;
}

export function heardIn({ hints = [], exclusive }: Scope): Heard {
  const deletions = hints.filter(({ transition }) => transition === 'deleted');
  const news = exclusive ? [] : deletions.filter(({ ageMs }) => ageMs !== Infinity);
  const [isNamed, newsOf] = [matcher(deletions.filter(isByName)), matchesAmong(news)];
  const named: Heard['named'] = ({ owner, uid, state }) =>
    owner !== undefined && (!uid || state === 'terminating') && isNamed(owner);
  return {
    named,
    vouchesFor: ({ record, owners }, now) =>
      owners.some((standing) => {
        if (!standing.owner || !standing.mapping || !named(standing)) return false;
        const holderAge = now - Date.parse(record.holder.metadata.creationTimestamp ?? '');
        return youngest(newsOf(standing.owner).filter(isByName)) <= (holderAge > 0 ? holderAge : 0) + RESOLUTION_MS;
      }),
    deletedAgo: ({ owner }) => youngest(owner ? newsOf(owner) : []),
    userLostAgo: ({ source }) =>
      youngest(
        source ? news.filter(({ group, kind }) => !kind || (kind === source.kind && group === source.group)) : [],
      ),
  };
}

function isByName({ kind, name }: Hint): boolean {
  return Boolean(kind && name);
}

function youngest(hints: readonly Hint[]): number {
  return hints.reduce((least, { ageMs = 0 }) => Math.min(least, ageMs), Infinity);
}
