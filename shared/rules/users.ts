import * as z from 'zod';
import { formatRef, type GroupKind } from '../cluster/names.js';
import { refOf } from '../cluster/objects.js';
import type { HeldRecord, Standing } from './decision.js';
import type { Interest } from './interest.js';
import { type Join, joinSchema, readJoin } from './join.js';
import { excluded, isOwnerKind, readOwners } from './owners.js';
import type { AssessContext, Need } from './rule.js';
import type { CommonConfig } from './schema.js';

export const usedBy = z
  .array(joinSchema)
  .min(1)
  .optional()
  .describe('Objects that name the record. It is live while any of them does.');

type UsedByConfig = CommonConfig & { readonly usedBy?: readonly Join[] | undefined };

type StandingsOf = (record: HeldRecord) => Standing[];

/**
 * Each item of `usedBy` stands as one more owner. With `untilLive`, an item is read only for records that nothing before it
 * keeps alive, so a healthy cluster's pods aren't listed for every event.
 */
export async function readOwnersAndUsers(
  config: UsedByConfig,
  records: readonly HeldRecord[],
  context: AssessContext,
  { untilLive = false } = {},
): Promise<StandingsOf> {
  const readings = [await readOwners(config, records, context)];
  const joins = config.usedBy ?? [];
  const standingsOf: StandingsOf = (record) => readings.flatMap((reading) => reading(record));
  const isLive = (record: HeldRecord): boolean => standingsOf(record).some(({ state }) => state === 'live');
  for (const [index, join] of joins.entries()) {
    const settled = new Set(untilLive ? records.filter(isLive) : []);
    const open = records.filter((record) => !settled.has(record));
    if (open.length === 0) break;
    const standingOf = isOwnerKind(config, join)
      ? await readUsers(join, joins.length > 1 ? `usedBy[${index}]` : 'usedBy', open, context)
      : () => excluded(join);
    readings.push((record) => (settled.has(record) ? [] : [standingOf(record)]));
  }
  return standingsOf;
}

async function readUsers(
  join: Join,
  name: string,
  records: readonly HeldRecord[],
  context: AssessContext,
): Promise<(record: HeldRecord) => Standing> {
  const holders = records.map(({ holder }) => holder);
  const firstUserOf = await readJoin<string>(
    join,
    holders,
    { name, add: (first, user) => first ?? formatRef(refOf(user)) },
    context,
  );
  const source: GroupKind = { group: join.group, kind: join.kind };
  return ({ holder }) => {
    const { found, doubt, namespace, isVacant } = firstUserOf(holder);
    // With no object to read, an item's fields can't be wrong, and any other item's proof will do.
    const origin = { source, mapping: isVacant ? 'usedBy' : name };
    if (found) return { ...origin, state: 'live', detail: `${found} uses it` };
    if (doubt) return { ...origin, state: 'unknown', detail: doubt.why, retryable: doubt.retryable };
    return { ...origin, state: 'gone', detail: `no ${join.kind} ${namespace ? `in ${namespace} ` : ''}uses it` };
  };
}

export function userInterests(config: UsedByConfig): Interest[] {
  return readable(config).map(({ group, kind, allNamespaces }) => ({
    kind: { group, kind },
    on: ['deleted'],
    role: 'user',
    allNamespaces,
  }));
}

export function userNeeds(config: UsedByConfig): Need[] {
  return readable(config).map(({ group, kind }) => ({ kind: { group, kind }, verbs: ['list'] }));
}

function readable(config: UsedByConfig): Join[] {
  return config.usedBy?.filter((join) => isOwnerKind(config, join)) ?? [];
}
