import { relisting } from '../../cluster/api.js';
import type { ObjectRef } from '../../cluster/names.js';
import { isTerminating } from '../../cluster/objects.js';
import { searchHolders } from '../holder-search.js';
import { type HolderSource, recordsOf } from '../holders.js';

/** The UIDs that standing claims are pinned to: at least those of claims for these names, or with none, for any. */
export function claimedUids(source: HolderSource, among: readonly ObjectRef[]): Promise<Set<string | undefined>> {
  const { api, rule } = source;
  const searches = among.length ? among.map(({ kind, name }) => ({ owner: { kind, name } })) : [{}];
  return relisting(async () => {
    const uids = new Set<string | undefined>();
    for await (const page of searchHolders({ ...source, neverRestarts: true }, searches)) {
      const records = page.flatMap((holder) => (isTerminating(holder) ? [] : recordsOf(rule, holder, api.now())));
      for (const { uid } of records.flatMap(({ problem, owners }) => (problem ? [] : owners))) if (uid) uids.add(uid);
    }
    return uids;
  });
}
