import type { Standing } from '../../rules/decision.js';
import type { Scope } from './scope.js';
import { matcher } from './selector.js';

/** What a run's events say of a record's owners. */
export interface Heard {
  /** One names this very owner's deletion, which shows that it existed. It says nothing for what `goneWhen` calls gone. */
  readonly named: (standing: Standing) => boolean;
  /** One is news that this owner was deleted: by name, or with its kind or its namespace. */
  readonly justDeleted: (standing: Standing) => boolean;
  /** One is news that an object of a `usedBy` kind was deleted. Whether it used this record can't be read any more. */
  readonly perhapsLostUser: (standing: Standing) => boolean;
}

export function heardIn({ hints = [], newsAgeMs = 0, exclusive }: Scope): Heard {
  const deletions = hints.filter(({ transition }) => transition === 'deleted');
  const news = newsAgeMs === Infinity || exclusive ? [] : deletions;
  const [isNamed, isNews] = [matcher(deletions.filter(({ kind, name }) => kind && name)), matcher(news)];
  return {
    named: ({ owner, uid, state }) => owner !== undefined && (!uid || state === 'terminating') && isNamed(owner),
    justDeleted: ({ owner }) => owner !== undefined && isNews(owner),
    perhapsLostUser: ({ source }) =>
      source !== undefined && news.some(({ group, kind }) => !kind || (kind === source.kind && group === source.group)),
  };
}
