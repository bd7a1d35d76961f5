import type { Api } from '../../cluster/api.js';
import { isTerminating, type KubeObject, type Named, type Resource } from '../../cluster/objects.js';
import { type Operation, set } from '../../cluster/patch.js';
import { isBehindStatus, update } from '../../cluster/update.js';
import { beside, type FieldPlace } from '../../format/path-pattern.js';
import { groupBy } from '../../group-by.js';
import { KEEP } from '../checks.js';
import { devicesOf } from '../undo-devices.js';
import { releasedBy, REMOVED_AGAIN, type UndoContext, type Undone } from '../undo.js';
import { FINALIZERS, recount } from './derived.js';
import { Draft } from './draft.js';
import { ledgerOf } from './ledger.js';
import { type Belongings, type EntryLoss, lostEntries, type LostEntries } from './losses.js';
import type { EntriesConfig } from './schema.js';

export async function undoEntries(context: UndoContext, configs: readonly EntriesConfig[]): Promise<Undone[]> {
  const { api, resource, newest } = context;
  const { namespace, name, uid } = newest.before.metadata;
  const holder = await api.get(resource, { namespace, name });
  if (holder?.metadata.uid !== uid)
    return [{ code: 'holder-gone', reason: `the holder has been ${holder ? 'replaced' : 'deleted'} since` }];

  const ledgers = lostEntries(context, configs, holder);
  const astray = new Set(ledgers.flatMap(({ trail, losses }) => (trail.placeIn(holder) ? [] : losses)));
  const absent = new Set(ledgers.flatMap((ledger) => ledger.absentFrom(holder)).filter((loss) => !astray.has(loss)));
  const wanted = ledgers.filter(({ losses }) => losses.some((loss) => absent.has(loss)));
  const taken = await reserveDevices(context, holder, wanted);
  if (wanted.length && !taken && api.options.writable) await write(context, wanted);

  const whatFailed = lookFor(api, resource, { namespace, name }, ledgers);
  const fateOf = (loss: EntryLoss): Undone => {
    if (astray.has(loss))
      return { code: 'holder-gone', reason: 'the list item that held it is gone, or has changed too much to be told' };
    if (!absent.has(loss)) return { code: 'there-already', reason: 'the ledger has it' };
    if (taken) return { code: 'taken-since', reason: taken };
    const reason = releasedBy(loss.release);
    return api.options.writable
      ? { code: 'restored', reason, whatFailed: whatFailed.bind(undefined, loss) }
      : { code: 'planned', reason };
  };
  return ledgers
    .flatMap(({ losses }) => losses)
    .map((loss) => ({
      ...fateOf(loss),
      entry: `${loss.path}[${loss.key}]`,
      owners: loss.owners,
      release: loss.release,
    }));
}

/** Why the allocation that would come back with the entries can't. The server takes no reservation without one. */
async function reserveDevices(
  { api, resource, devices }: UndoContext,
  holder: KubeObject,
  ledgers: readonly LostEntries[],
): Promise<string | undefined> {
  if (devicesOf(holder).length || !ledgers.some(({ belongings }) => belongings)) return undefined;
  return devices.reserve(api, resource, refill(new Draft(holder), ledgers, api.now()).holder);
}

async function write({ api, resource, newest }: UndoContext, wanted: readonly LostEntries[]): Promise<void> {
  const { metadata } = newest.before;
  // The mark goes first, so that no sweep can come between the entries and their protection.
  await update(api, resource, metadata, (fresh) => set(fresh, ['metadata', 'annotations', KEEP], 'true'));
  for (const [inStatus, ledgers] of groupBy(wanted, ({ shape }) => isBehindStatus(resource, shape.path))) {
    // The entries go last. As long as they are absent, another restore does all of it again.
    for (const status of [!inStatus, inStatus]) {
      const edit = (fresh: KubeObject): Operation[] =>
        refill(new Draft(fresh), ledgers, api.now()).patch(resource, status);
      await update(api, resource, metadata, edit, status);
    }
  }
}

/** One read serves all of a holder's entries. A function of its own, so that the closure keeps no body in memory. */
function lookFor(
  api: Api,
  resource: Resource,
  named: Named,
  ledgers: readonly LostEntries[],
): (loss: EntryLoss) => Promise<string | undefined> {
  let missing: Promise<Set<EntryLoss>> | undefined;
  return async (loss) => {
    missing ??= api
      .get(resource, named)
      .then((after) => new Set(ledgers.flatMap((ledger) => (after ? ledger.absentFrom(after) : ledger.losses))));
    return (await missing).has(loss) ? REMOVED_AGAIN : undefined;
  };
}

/** Puts the ledgers' losses back in their places, with all that follows from them. */
function refill(draft: Draft, ledgers: readonly LostEntries[], now: number): Draft {
  const { holder } = draft;
  const placed = ledgers.flatMap((ledger) => {
    const place = ledger.trail.placeIn(holder);
    return place ? { ledger, place } : [];
  });
  for (const { ledger, place } of placed) {
    if (ledger.belongings) putBack(draft, ledger.belongings, place, isTerminating(holder));
    if (ledger.absentFrom(holder).length) draft.set(place, ledgerOf(ledger.refilled(holder)));
  }
  for (const [shape, alike] of groupBy(placed, ({ ledger }) => ledger.shape)) {
    const places = alike.map(({ place }) => place);
    recount(draft, shape, places, now);
  }
  return draft;
}

/** A field that has been set anew since is left as it is. A terminating holder can gain no finalizer. */
function putBack(draft: Draft, { fields, finalizers }: Belongings, ledger: FieldPlace, terminating: boolean): void {
  for (const [pattern, value] of fields) {
    const field = beside(pattern, ledger);
    if (draft.valueAt(field) === undefined && value !== undefined) draft.set(field, value);
  }
  if (finalizers.length && !terminating)
    draft.set(FINALIZERS, [...new Set([...((draft.valueAt(FINALIZERS) ?? []) as string[]), ...finalizers])]);
}
