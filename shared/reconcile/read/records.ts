import type { Clock } from '../../clock.js';
import { Evidence } from '../../cluster/evidence.js';
import { isOneListForAllPages } from '../../cluster/get-or-list.js';
import type { KubeObject } from '../../cluster/objects.js';
import { stringifyJson } from '../../format/json.js';
import { groupBy } from '../../group-by.js';
import type { HeldRecord } from '../../rules/decision.js';
import { recordsOf } from '../../rules/holders.js';
import type { Extent } from '../slice.js';
import { assess, selectedRecords, settle, type Task } from '../task.js';
import { findHolders } from './holders.js';
import { readAhead } from './read-ahead.js';
import { typoCheck } from './typos.js';

/** Up to this many bytes of holders as JSON are kept unjudged. On the heap that is two to four times as much. */
const MOST_BYTES = 24 * 1024 * 1024;
/** For a record's decision and its finding. */
const BYTES_PER_RECORD = 500;

/**
 * Reads the selected records, page by page, until the last page or until time or memory runs out. Whenever many have piled
 * up, those that are in use are settled. That early look may spare a record, and never condemns one.
 */
export async function readRecords(task: Task): Promise<{ records: HeldRecord[]; extent: Extent }> {
  const { run, scope, selector } = task;
  const isLate = lateness(run.runtime.clock, scope.readUntil);
  let [suspects, unjudged]: [HeldRecord[], HeldRecord[]] = [[], []];
  let [checked, suspectBytes, unjudgedBytes] = [0, 0, 0];
  let early: Evidence | undefined;
  const typos = typoCheck(task);

  const pages = findHolders(task, selector.searches, scope.slice?.from);
  // A shard may end at any page, and an event seldom has a second one.
  for await (const { holders, bytes, next } of (scope.readUntil ?? scope.hints) ? pages : readAhead(pages)) {
    const records = holders.flatMap((holder) => selectedRecords(task, holder));
    checked += records.length;
    holders.forEach(typos.see);
    unjudged = unjudged.concat(records);
    if (!next) continue;

    if (isOneListForAllPages(unjudged.length)) early ??= new Evidence(task.api, true);
    if (!early) unjudgedBytes += bytesOf(records, holders.length, bytes);
    if (early || unjudgedBytes > MOST_BYTES) {
      const due = settle(task, await assess(task, unjudged, early)).map(({ record }) => record);
      [suspects, suspectBytes] = [suspects.concat(due), suspectBytes + bytesOf(due)];
      [unjudged, unjudgedBytes] = [[], 0];
    }
    if (isLate() || suspectBytes > MOST_BYTES)
      return { records: suspects.concat(unjudged), extent: { checked, stoppedAt: next } };
  }

  typos.warn();
  return { records: suspects.concat(unjudged), extent: { checked } };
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

const sizes = new WeakMap<KubeObject, number>();

export function sizeOf(holder: KubeObject): number {
  const size = sizes.get(holder) ?? stringifyJson(holder).length;
  sizes.set(holder, size);
  return size;
}

/** Measuring costs as much as parsing. So where the records keep every holder of a page, its length is taken. */
function bytesOf(records: readonly HeldRecord[], pageItems?: number, pageBytes?: number): number {
  const holders = [...groupBy(records, ({ holder }) => holder).keys()];
  const known = holders.length === pageItems ? pageBytes : undefined;
  return records.length * BYTES_PER_RECORD + (known ?? holders.reduce((sum, holder) => sum + sizeOf(holder), 0));
}

/** To be asked after each page: would one more, as slow as the last, end after this time? */
function lateness(clock: Clock, until = Infinity): () => boolean {
  let last = clock.now();
  return () => {
    const [before, now] = [last, (last = clock.now())];
    return now + (now - before) > until;
  };
}
