import type { ModelRecord } from './oracle.js';
import type { World } from './world.js';

/** What a step obliges the product to do. Whatever else is due it may do too, unless it `mayWrite` nothing. */
export interface Duty {
  mayWrite: boolean;
  covers(record: ModelRecord): boolean;
  totals: boolean;
}

export const NOTHING: Duty = { mayWrite: false, covers: () => false, totals: false };
export const EVERYTHING: Duty = { mayWrite: true, covers: () => true, totals: true };

/** Throws unless the server holds what the duty allows. The oracle then takes over what the product changed. */
export async function check(world: World, duty: Duty, readJournal: () => any[], when: string): Promise<void> {
  const { oracle } = world;
  const { ids, totals, damage } = await world.observe();
  const gone = oracle.records.filter(({ id }) => !ids.has(id));
  const left = oracle.records.filter(({ id }) => ids.has(id));
  const journal = gone.length ? JSON.stringify(readJournal().map((it) => it.removed ?? it.before.metadata)) : '';
  const wrongTotals = [...oracle.members].flatMap(([namespace, { total: before }]) => {
    const [now, truth = before] = [totals.get(namespace), oracle.trueTotal(namespace)];
    const allowed = !duty.mayWrite || oracle.isPaused(namespace) ? [before] : duty.totals ? [truth] : [before, truth];
    return allowed.includes(now!) ? [] : [{ namespace, before, now, truth }];
  });
  const faults = {
    releasedInUse: gone.filter((record) => !duty.mayWrite || !oracle.isDue(record)),
    leftBehind: left.filter((record) => duty.covers(record) && oracle.isDue(record)),
    outlivedItsWorker: left.filter(({ owner }) => owner.kind === 'Pod' && !ids.has(owner.name)),
    unjournaled: gone.filter(({ id }) => !journal.includes(`"${id}"`)),
    cameBack: [...ids].filter((id) => !left.some((record) => record.id === id)),
    wrongTotals,
    damage,
  };
  const found = Object.entries(faults).filter(([, { length }]) => length);
  if (found.length) throw new Error(`${when}: ${JSON.stringify(Object.fromEntries(found))}`);

  oracle.records = left;
  for (const [namespace, member] of oracle.members) member.total = totals.get(namespace)!;
}
