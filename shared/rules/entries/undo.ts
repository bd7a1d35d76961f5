import type { Api } from '../../cluster/api.js';
import { isTerminating, type KubeObject, type Named, type Resource } from '../../cluster/objects.js';
import { type Operation, set } from '../../cluster/patch.js';
import { update } from '../../cluster/update.js';
import { FINALIZERS, recount } from './derived.js';
import { Draft } from './draft.js';
import { beside, type FieldPlace, valueAtPlace } from '../../format/path-pattern.js';
import { KEEP } from '../checks.js';
import { releasedBy, type UndoContext, type Undone } from '../undo.js';
import { ledgerOf } from './ledger.js';
import { type Belongings, type Loss, lostEntries, type LostEntries } from './losses.js';
import type { EntriesConfig } from './schema.js';

export async function undoEntries(context: UndoContext, configs: readonly EntriesConfig[]): Promise<Undone[]> {
  const { api, resource, newest } = context;
  const { metadata } = newest.before;
  const holder = await api.get(resource, metadata);
  if (holder?.metadata.uid !== metadata.uid)
    return [{ outcome: 'kept', reason: `the holder has been ${holder ? 'replaced' : 'deleted'} since` }];

  const ledgers = lostEntries(context, configs, holder);
  const astray = new Set(ledgers.flatMap(({ trail, losses }) => (trail.placeIn(holder) ? [] : losses)));
  const absent = new Set(ledgers.flatMap((ledger) => ledger.absentFrom(holder)).filter((loss) => !astray.has(loss)));
  if (absent.size && api.options.writable) {
    const wanted = ledgers.filter(({ losses }) => losses.some((loss) => absent.has(loss)));
    // The mark goes first, so that no sweep can come between the entries and their protection.
    await update(api, resource, metadata, (fresh) => set(fresh, ['metadata', 'annotations', KEEP], 'true'));
    for (const status of [false, true]) {
      const edit = (fresh: KubeObject): Operation[] =>
        refill(new Draft(fresh, resource, status), wanted, api.now()).patch();
      await update(api, resource, metadata, edit, status);
    }
  }

  const stayed = lookFor(api, resource, { namespace: metadata.namespace, name: metadata.name }, ledgers);
  return ledgers.flatMap(({ losses }) =>
    losses.map((loss): Undone => {
      const entry = `${loss.path}[${loss.key}]`;
      const { owners, release } = loss;
      if (astray.has(loss))
        return {
          outcome: 'kept',
          entry,
          owners,
          release,
          reason: 'the list item that held it is gone, or has changed too much to be told',
        };
      if (!absent.has(loss)) return { outcome: 'live', entry, owners, release, reason: 'the ledger has it' };
      const reason = releasedBy(release);
      return api.options.writable
        ? { outcome: 'restored', entry, owners, release, reason, stayed: stayed.bind(undefined, loss) }
        : { outcome: 'planned', entry, owners, release, reason };
    }),
  );
}

/** One read serves all of a holder's entries. A function of its own, so that the closure keeps no body in memory. */
function lookFor(
  api: Api,
  resource: Resource,
  named: Named,
  ledgers: readonly LostEntries[],
): (loss: Loss) => Promise<boolean> {
  let missing: Promise<Set<Loss>> | undefined;
  return async (loss) => {
    missing ??= api
      .get(resource, named)
      .then((after) => new Set(ledgers.flatMap((ledger) => (after ? ledger.absentFrom(after) : ledger.losses))));
    return !(await missing).has(loss);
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
    if (ledger.belongings) putBack(draft, ledger.belongings, place);
    if (ledger.absentFrom(holder).length) draft.set(place, ledgerOf(ledger.refilled(holder)));
  }
  for (const { ledger, place } of placed) recount(draft, ledger.shape, [place], now);
  return draft;
}

/** A field that has been set anew since is left as it is. */
function putBack(draft: Draft, { fields, finalizers }: Belongings, ledger: FieldPlace): void {
  for (const [pattern, value] of fields) {
    const field = beside(pattern, ledger);
    if (valueAtPlace(draft.holder, field) === undefined && value !== undefined) draft.set(field, value);
  }
  // A terminating object can gain none.
  if (finalizers.length && !isTerminating(draft.holder))
    draft.set(FINALIZERS, [...new Set([...(draft.holder.metadata.finalizers ?? []), ...finalizers])]);
}
