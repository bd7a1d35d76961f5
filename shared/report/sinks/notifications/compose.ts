import { randomUUID } from 'node:crypto';
import { digest } from '../../../digest.js';
import { groupBy } from '../../../group-by.js';
import { PRODUCT } from '../../../version.js';
import { plural } from '../../../wording.js';
import { isAtLeast, SEVERITIES } from '../../severity.js';
import type { NextStep, Concern, News, NewsSection } from './news.js';
import type { Difference } from './told.js';
import type { Topic } from './topics.js';

export function newsOf(topic: Topic, { fresh, resolved, next }: Difference, now: number): News {
  const cluster = topic.plane.name;
  const critical = fresh.filter(({ severity }) => severity === 'critical').length;
  const ofNew = `${plural(fresh.length, `new ${topic.noun}`)}${critical ? ` (${critical} critical)` : ''}`;
  const parts = fresh.length
    ? [ofNew, resolved.length && `${resolved.length} resolved`]
    : [`${plural(resolved.length, topic.noun)} resolved`];
  const ids = [fresh, resolved].map((concerns) => concerns.map(({ id }) => id).sort());
  return {
    id: digest([cluster, topic.name, next.messages, ids]),
    cluster,
    topic: topic.name,
    time: new Date(now).toISOString(),
    headline: `${cluster}: ${parts.filter(Boolean).join(', ')}`,
    new: sectionOf(fresh, (same) => topic.adviceOn(same)),
    resolved: sectionOf(resolved),
    details: topic.details,
  };
}

export function testNews(now: number): News {
  return {
    id: randomUUID(),
    cluster: 'none',
    topic: 'test',
    time: new Date(now).toISOString(),
    headline: `This is a test: ${PRODUCT} can post here`,
    new: sectionOf([]),
    resolved: sectionOf([]),
  };
}

/** The gravest cause comes first. Equals keep the report's order, in which a cause precedes those that it blocks. */
function sectionOf(all: readonly Concern[], adviceOn?: (ids: readonly string[]) => NextStep): NewsSection {
  const causes = Array.from(
    groupBy(all, ({ cause }) => cause),
    ([cause, same]) => ({
      severity: SEVERITIES.find((least) => same.some(({ severity }) => isAtLeast(severity, least))) ?? 'info',
      cause,
      count: same.length,
      concerns: same.map(({ id, subject }) => ({ id, subject })),
      ...adviceOn?.(same.map(({ id }) => id)),
    }),
  );
  return {
    count: all.length,
    causes: causes.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity)),
  };
}
