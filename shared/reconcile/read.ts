import type { Clock } from '../clock.js';
import { Evidence } from '../cluster/evidence.js';
import { formatKind } from '../cluster/names.js';
import type { KubeObject, Resource } from '../cluster/objects.js';
import type { HeldRecord } from '../rules/decision.js';
import { type Cursor, type HolderQuery, readHolders, recordsOf } from '../rules/holders.js';
import { weigh, type Weighing } from './brake.js';
import { eventsOf } from './focus.js';
import { readAhead } from './read-ahead.js';
import { failed, type Result, type Step, stillDue, warned } from './result.js';
import { search } from './search.js';
import { type Deferred, Suspects, sizeOf, MOST_HELD_BYTES } from './suspects.js';
import { assess, type Task, verifyContext } from './task.js';

/** Up to this many records are simply held until the last page has been read. */
const MOST_UNSCREENED = 5000;

export interface RecordsRead {
  /** Those that are yet to be judged. */
  readonly records: readonly HeldRecord[];
  readonly deferred: readonly Deferred[];
  /** With all that were read as checked, and those that are put off as due: or a mass release would pass in batches. */
  readonly weighing: Weighing;
  /** Where a slice has ended, if that was before the last page. */
  readonly next: Cursor | undefined;
}

/**
 * Reads the records in focus. A large set is screened page by page, which may spare a record but not condemn it. Memory
 * then holds only the suspects, which are judged after the last page.
 */
export async function* readRecords(task: Task, earlier: Weighing): Step<RecordsRead> {
  const { run, focus, place } = task;
  const suspects = new Suspects();
  const failures = new Map<string, unknown>();
  const onFailure =
    focus.events && ((query: HolderQuery, error: unknown) => void failures.set(JSON.stringify(query), error));
  const isLate = lateness(run.runtime.clock, focus.slice?.readUntil);
  let unscreened: HeldRecord[] = [];
  let bytes = 0;
  let screen: Evidence | undefined;
  let weighing = earlier;
  let lacking: string[] | undefined;
  let next: Cursor | undefined;

  const unread: Result[] = [];
  const skip = (kind: Resource, error: unknown): void =>
    void unread.push(failed(place, error, `list ${formatKind(kind)}`));

  const pages = search(task, focus.queries, { onFailure, skip, narrow: focus.weighed !== undefined });
  // A slice may end at any page, and an event seldom has a second one.
  for await (const page of focus.slice || task.scope.hints ? pages : readAhead(pages)) {
    const byHolder = page.holders.map((holder) => recordsInFocus(task, holder));
    const records = byHolder.flat();
    weighing = { ...weighing, checked: weighing.checked + records.length };
    lacking = page.holders.reduce((soFar, holder) => lackedBy(task, holder, soFar), lacking);
    unscreened = unscreened.concat(records);
    // For many records, one early list of the owners serves all pages. For a few large holders it would be out of proportion.
    if (unscreened.length > MOST_UNSCREENED) screen ??= new Evidence(task.api, true);
    for (const [record] of screen ? [] : byHolder) bytes += record ? sizeOf(record.holder) : 0;
    if ((screen ?? bytes > MOST_HELD_BYTES) && !focus.weighed) {
      const due = yield* stillDue(task, await assess(task, unscreened, screen));
      weighing = weigh(weighing, focus, suspects.add(due.map(({ record }) => record)));
      [unscreened, bytes] = [[], 0];
    }
    next = isLate() ? page.next : undefined;
    if (next) break;
  }

  yield* unread;
  const holder = task.kinds.length > 1 ? 'holder' : task.resource.kind;
  const sawAll = !next && !focus.slice?.from && !focus.weighed;
  for (const what of sawAll ? (lacking ?? []) : []) yield warned(place, `no ${holder} has ${what}; check the rule`);

  // An event whose search has failed releases nothing, as it wouldn't alone. The others go on.
  const due = new Map(weighing.due);
  for (const { event, queries } of failures.size ? (focus.events ?? []) : []) {
    const key = queries.map((query) => JSON.stringify(query)).find((key) => failures.has(key));
    if (key === undefined) continue;
    yield { ...failed(place, failures.get(key)), events: [event] };
    due.set(event, Infinity);
  }
  const isWanted = (record: HeldRecord): boolean =>
    failures.size === 0 || eventsOf(focus, record).some((event) => due.get(event) !== Infinity);
  return {
    records: suspects.held.concat(unscreened).filter(isWanted),
    deferred: suspects.deferred().map((batch) => ({ ...batch, covers: (it) => batch.covers(it) && isWanted(it) })),
    weighing: { ...weighing, due },
    next,
  };
}

/** To be asked after each page: would one more, as slow as the last, end after this time? */
function lateness(clock: Clock, until = Infinity): () => boolean {
  let last = clock.now();
  return () => {
    const [before, now] = [last, (last = clock.now())];
    return now + (now - before) > until;
  };
}

/** What the rule looks for and no holder so far has. In a sweep, and a user's own rule, that is most likely a typo. */
function lackedBy({ rule, scope }: Task, holder: KubeObject, soFar: string[] | undefined): string[] {
  if (soFar?.length === 0 || rule.config.preset || scope.hints || scope.name) return [];
  return (rule.lacks?.(holder) ?? []).filter((what) => soFar?.includes(what) ?? true);
}

/** How many records the rule has there, whether or not they are in focus. */
export async function countRecords(task: Task, query: HolderQuery): Promise<number> {
  let count = 0;
  for await (const { holders } of search(task, [query]))
    for (const holder of holders) count += recordsOf(task.rule, holder, task.api.now()).length;
  return count;
}

export function recordsInFocus({ api, rule, focus }: Task, holder: KubeObject): HeldRecord[] {
  return recordsOf(rule, holder, api.now()).filter((record) => focus.covers(record));
}

/** Through the rule's own selector, so that a holder which the rule no longer selects counts as gone. */
export async function readAgain(
  task: Task,
  { metadata: { namespace, name } }: KubeObject,
): Promise<KubeObject | undefined> {
  for await (const page of readHolders(verifyContext(task).api, task.rule.config, task.resource, { namespace, name })) {
    const found = page.find(({ metadata }) => metadata.name === name);
    if (found) return found;
  }
  return undefined;
}
