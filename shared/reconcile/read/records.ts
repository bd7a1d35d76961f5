import type { HeldRecord } from '../../rules/decision.js';
import { recordsOf } from '../../rules/holders.js';
import { selectedRecords, type Task } from '../task.js';
import { findHolders } from './holders.js';
import { Pile } from './pile.js';
import { readAhead } from './read-ahead.js';
import { typoCheck } from './typos.js';

/** Reads the selected records, page by page, until the last page or until time or memory runs out. */
export async function readRecords(task: Task): Promise<HeldRecord[]> {
  const { scope, selector, slice } = task;
  const [pile, typos] = [new Pile(task), typoCheck(task)];
  const pages = findHolders(task, selector.searches, slice.from);
  // A shard may end at any page, and an event seldom has a second one.
  for await (const page of (slice.readUntil ?? scope.hints) ? pages : readAhead(pages)) {
    const records = page.holders.flatMap((holder) => selectedRecords(task, holder));
    page.holders.forEach(typos.see);
    await pile.add(records, page);
    if (slice.endsAfter(records.length, page.next, pile.isFull)) break;
  }
  if (slice.isOnlyOne) typos.warn();
  return pile.records;
}

/** How many records the rule has in the scope that the caller chose, selected or not. It stops counting at `enough`. */
export async function countRecords(task: Task, enough: number): Promise<number> {
  const { namespace, name } = task.scope;
  let count = 0;
  for await (const { holders } of findHolders(task, [{ namespace, name }])) {
    for (const holder of holders) count += recordsOf(task.rule, holder, task.api.now()).length;
    if (count >= enough) break;
  }
  return count;
}
