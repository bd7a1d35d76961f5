import { isTerminating, type KubeObject, type Resource } from '../../cluster/objects.js';
import { digest } from '../../digest.js';
import { isObject, stringifyJson } from '../../format/json.js';
import { type FieldPlace, formatPlace, placesOf, valueAtPlace } from '../../format/path-pattern.js';
import { parseQuantity } from '../../format/quantity.js';
import { PRODUCT } from '../../version.js';
import { type Check, decide, notMarkedKeep } from '../checks.js';
import type { Decision, HeldRecord } from '../decision.js';
import type { Write } from '../rule.js';
import { clear, FINALIZERS, inStatus, isRefilled, liesApart, patternsOf, recount } from './derived.js';
import { Draft } from './draft.js';
import type { EntriesConfig, LedgerConfig } from './schema.js';

// A ledger in the status and its count in the spec take two writes. If the second is lost, no dead entry is left to lead
// a later run there. So the fields that are out of step are a record of their own, which has no owner.

/** What a field should be. Undefined if it should be gone. */
type Mend = readonly [place: FieldPlace, right: unknown];

export interface UnfinishedRecord extends HeldRecord {
  readonly ledger: LedgerConfig;
  readonly mends: readonly Mend[];
}

export function isUnfinished(record: HeldRecord): record is UnfinishedRecord {
  return 'mends' in record;
}

/** Finds only what a lost write can leave behind: a figure that is too high, or what should have gone with the last entry. */
export function unfinishedIn(
  holder: KubeObject,
  ledger: LedgerConfig,
  { fromPreset }: EntriesConfig,
  now: number,
): UnfinishedRecord[] {
  const isApart = liesApart(ledger);
  if (isTerminating(holder) || !patternsOf(ledger).some(isApart)) return [];
  const draft = new Draft(holder);
  try {
    const places = placesOf(holder, ledger.path);
    // A ledger that is absent may be yet to be written.
    const present = places.filter((place) => valueAtPlace(holder, place));
    recount(draft, ledger, present, now);
    // A preset's author knows that no healthy holder rests like this. In any other system an idle one may.
    if ((fromPreset.includes('ledgers') || weWroteLast(holder, ledger)) && !isRefilled(holder, ledger))
      clear(draft, ledger, places);
  } catch {
    // No entry is removed from a ledger that can't be read or totalled, so no write can have been lost.
    return [];
  }

  const mends = draft.edited
    .map((place) => [place, draft.valueAt(place)] as const)
    .filter((mend) => isApart(mend[0]) && (isRemoval(mend) || exceeds(valueAtPlace(holder, mend[0]), mend[1])));
  if (mends.length === 0) return [];
  // Other figures make another record, so a wait starts anew when they move. Before a field goes, any write does that.
  const version = mends.some(isRemoval) ? holder.metadata.resourceVersion : '';
  const figures = digest(mends.map(([place, right]) => stringifyJson([place, valueAtPlace(holder, place), right])));
  return [{ holder, ledger, mends, id: `${formatPlace(ledger.path)} ${figures} ${version}`, owners: [] }];
}

/** Whether we wrote the ledger's side of the holder, and nobody has written the other side since. */
function weWroteLast(holder: KubeObject, { path }: LedgerConfig): boolean {
  const writes = (holder.metadata.managedFields ?? []).map(({ manager, subresource, time = '' }) => ({
    manager,
    isLedgers: (subresource === 'status') === inStatus(path),
    at: Date.parse(time),
  }));
  const ours = writes.find(({ manager, isLedgers }) => manager === PRODUCT && isLedgers);
  return ours !== undefined && writes.every(({ isLedgers, at }) => isLedgers || at <= ours.at);
}

function isRemoval([place, right]: Mend): boolean {
  return right === undefined || place === FINALIZERS;
}

function exceeds(stored: unknown, right: unknown): boolean {
  if (isObject(stored) && isObject(right)) return Object.keys(stored).some((key) => exceeds(stored[key], right[key]));
  const [figure, sum] = [parseQuantity(stored), parseQuantity(right)];
  return figure !== undefined && sum !== undefined && figure.nanos > sum.nanos;
}

export function nameFields({ mends }: UnfinishedRecord): string {
  const shown = mends.slice(0, 3).map(([place]) => formatPlace(place));
  return shown.join(', ') + (mends.length > shown.length ? ` and ${mends.length - shown.length} more` : '');
}

/** The `basis` has the engine read the holder again after its wait, as a controller may be between two writes of its own. */
export function assessUnfinished(record: UnfinishedRecord, now: number): Decision<UnfinishedRecord> {
  const isBehind: Check = {
    question: 'Is a field out of step with its ledger?',
    ask: () => ({
      text: `entries have left ${formatPlace(record.ledger.path)}, and ${nameFields(record)} did not follow`,
    }),
  };
  return { ...decide([notMarkedKeep, isBehind], { record, owners: [], now }), basis: record.id };
}

export function planFinish(
  holder: KubeObject,
  due: Decision<UnfinishedRecord>,
  resource: Resource,
): Write<UnfinishedRecord> {
  const { ledger, mends } = due.record;
  const status = !inStatus(ledger.path);
  const draft = new Draft(holder);
  for (const [place, right] of mends) draft.set(place, right);
  const operations = draft.patch(resource, status);
  return {
    action: mends.some(([place]) => place === FINALIZERS) ? 'removeFinalizer' : 'setTotal',
    outcome: 'corrected',
    covers: [due],
    overwrites: mends.map(([place]) => place),
    send: (api) => api.patch(resource, holder, operations, status),
  };
}
