import type { KubeObject } from '../../cluster/objects.js';
import { messageOf } from '../../errors.js';
import { EACH, formatPlace, type FieldPlace, placesOf, valueAtPlace } from '../../format/path-pattern.js';
import type { HeldRecord } from '../decision.js';
import { nameOwner, refOfOwner } from '../owners.js';
import { entriesAt } from './ledger.js';
import type { LedgerConfig } from './schema.js';

export interface EntryRecord extends HeldRecord {
  readonly ledger: LedgerConfig;
  /** Where the ledger lies: its path, with an index for each `[*]`. */
  readonly place: FieldPlace;
  readonly key: number | string;
  /** The UIDs that the entries of its ledger name. */
  readonly uids: ReadonlySet<string | undefined>;
  /** The server's time when it was read, for expressions. */
  readonly readAt: number;
}

export function recordsIn(holder: KubeObject, ledger: LedgerConfig, index: number, now: number): EntryRecord[] {
  const path = formatPlace(ledger.path);
  const unreadable = (problem: string): EntryRecord[] => [
    { holder, ledger, place: [], key: '', uids: new Set(), readAt: now, id: path, owners: [], problem },
  ];
  let places: FieldPlace[];
  try {
    places = placesOf(holder, ledger.path);
  } catch (error) {
    return unreadable(messageOf(error));
  }

  const hint = ledger.path.at(-1) === EACH ? '; for the items of a list, leave out the last [*]' : '';
  return places.flatMap((place) => {
    const [entries, where] = [entriesAt(holder, place), formatPlace(place)];
    if (!entries) return unreadable(`${where} is neither a list nor a map${hint}`);
    const uids = new Set<string | undefined>();
    return entries.flatMap(([key, value]): EntryRecord[] => {
      const variables = { entry: value, key, now };
      let doubt: string | undefined;
      try {
        if (ledger.when?.({ self: holder, ...variables }) === false) return [];
      } catch (error) {
        doubt = `cannot tell whether the entry counts: ${messageOf(error)}`;
      }
      const { owners, problem } = nameOwner(ledger.owner, holder, variables, `ledgers[${index}].owner`);
      uids.add(owners[0]?.uid);
      // Other writers reorder lists, so an entry of one is known by its owner and not by its index.
      const id = JSON.stringify([path, typeof key === 'string' ? key : '', owners.map(refOfOwner)]);
      const entry = { place: `${where}[${key}]`, value };
      return [{ holder, ledger, place, key, uids, readAt: now, id, owners, problem: doubt ?? problem, entry }];
    });
  });
}

/** Whether the holder has the ledger at all, be it empty. */
export function hasLedger(holder: KubeObject, { path }: LedgerConfig): boolean {
  try {
    return placesOf(holder, path).some((place) => valueAtPlace(holder, place) !== undefined);
  } catch {
    // Something else lies on the way, and that is a finding of its own.
    return true;
  }
}
