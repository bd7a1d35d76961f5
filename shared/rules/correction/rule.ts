import type { KubeObject } from '../../cluster/objects.js';
import { setAll } from '../../cluster/patch.js';
import { isBehindStatus } from '../../cluster/update.js';
import { digest } from '../../digest.js';
import { formatPath, valueAt } from '../../format/path.js';
import { decide } from '../checks.js';
import type { Standing } from '../decision.js';
import type { Rule } from '../rule.js';
import { correctionChecks, describe } from './checks.js';
import { compare, type Comparison, holds, type TotalRecord } from './compare.js';
import { followUp } from './ladder.js';
import { DEPLOYMENT } from './restart.js';
import type { CorrectionConfig } from './schema.js';
import type { Members, Source, Unknown } from './source.js';
import { LAST_ATTEMPT, unstamp } from './stamp.js';

/** What the registry is told of each type that corrects a total. */
export const CORRECTS = { action: 'setTotal', undo: 'corrected total' } as const;

/** A rule whose record is a total, which is corrected rather than removed. */
export function correctingRule<M extends Members>(config: CorrectionConfig, source: Source<M>): Rule<TotalRecord> {
  const { holder: kind, restart, total } = config;
  const checks = correctionChecks(config);

  const rule: Rule<TotalRecord> = {
    config,
    interests: source.interests,
    serial: true,

    records: (holder) => [{ holder, id: 'total', owners: [] }],

    lacks: (holder) =>
      total.keys && valueAt(holder, total.keys) === undefined ? [`the path ${formatPath(total.keys)}`] : [],

    async standings(records, context) {
      const membersOf = await source.read(
        records.map(({ holder }) => holder),
        context,
      );
      return ({ holder }) => [standingOf(membersOf(holder))];
    },

    async assess(records, context) {
      const membersOf = await source.read(
        records.map(({ holder }) => holder),
        context,
      );
      return records.map((record) => {
        const { holder, problem } = record;
        const members = membersOf(holder);
        const comparison = problem ? { unknown: problem } : compare(config, source, holder, members);
        const decision = decide(checks, {
          record,
          owners: [standingOf(members)],
          now: context.evidence.since,
          comparison,
        });
        return {
          ...decision,
          ...(decision.outcome === 'due' && {
            reason: describe(comparison),
            basis: basisOf(holder, comparison, members),
          }),
          record: { ...record, total: undefined, corrections: undefined, ...('total' in comparison && comparison) },
          isStamped: decision.outcome === 'live' && holder.metadata.annotations?.[LAST_ATTEMPT] !== undefined,
        };
      });
    },

    plan(holder, due, resource) {
      const { corrections = [], total: { actual = {} } = {} } = due[0]?.record ?? {};
      const operations = setAll(
        holder,
        Array.from(corrections, ([key, figure]) => [[...total.path, key], figure]),
      );
      const status = isBehindStatus(resource, total.path);
      return {
        action: CORRECTS.action,
        outcome: 'corrected',
        covers: due,
        overwrites: [total.path],
        send: (api) => api.patch(resource, holder, operations, status),
        effect: (reply) => ({ is: holds(config, reply, actual) ? 'done' : 'ignored' }),
      };
    },

    /** A total is never removed, so a lost write counts as not done while the figure is still wrong. */
    outstanding: async (records, context) =>
      (await rule.assess(records, context)).flatMap(({ outcome, record }) => (outcome === 'live' ? [] : record)),

    verify: (written, context) => followUp(config, source, written, context),

    clearStamps: async (records, context) =>
      (await Promise.all(records.map((record) => unstamp(record, context)))).flat(),

    deed: ({ holder }) => `corrected ${formatPath(total.path)} of ${holder.kind} ${holder.metadata.name}`,

    details: ({ total }) => (total ? { total } : {}),

    needs: (resource) => [
      { kind, verbs: ['patch'] },
      { kind, verbs: ['patch'], status: isBehindStatus(resource, total.path) },
      ...source.needs,
      ...(restart
        ? [{ kind: DEPLOYMENT, verbs: ['get', 'patch'], namespace: restart.namespace, name: restart.deployment }]
        : []),
    ],
  };
  return rule;
}

function standingOf(members: Members | Unknown): Standing {
  if (!('unknown' in members)) return members.standing;
  return { mapping: 'members', state: 'unknown', detail: members.unknown, retryable: members.retryable ?? false };
}

/** Equal figures aren't enough: those of busy members may move and come back. */
function basisOf({ metadata }: KubeObject, comparison: Comparison, members: Members | Unknown): string | undefined {
  if ('unknown' in comparison || 'unknown' in members) return undefined;
  const { reported, actual } = comparison.total;
  return digest([reported, actual, metadata.generation, members.version]);
}
