import { unlessAborted } from '../../clock.js';
import { formatKind, qualifiedName } from '../../cluster/names.js';
import type { KubeObject } from '../../cluster/objects.js';
import { remarkOn } from '../../report/report.js';
import { searchHolders } from '../../rules/holder-search.js';
import { type Cursor, type HolderPage, holderPages, type HolderQuery } from '../../rules/holders.js';
import type { HolderSearch } from '../scope/selector.js';
import type { NextPage } from '../slice.js';
import type { Task } from '../task.js';

/** Gives each holder that the searches find once, and perhaps others too. `from` is where an earlier slice ended. */
export async function* findHolders(
  task: Task,
  searches: readonly HolderSearch[],
  from?: Cursor,
): AsyncGenerator<Omit<HolderPage, 'next'> & { readonly next: NextPage | undefined }> {
  const { kinds, run, place, found } = task;
  const start = Math.max(
    0,
    kinds.findIndex(({ kind }) => kind === from?.kind),
  );
  for (const [index, resource] of kinds.slice(start).entries()) {
    const [{ kind }, following] = [resource, kinds[start + index + 1]];
    const own = searches.filter((search) => (search.kind ?? kind) === kind);
    const list = asOneList(own, from !== undefined);
    // Searches may overlap, and a list that expires starts again.
    const seen = new Set<string>();
    const isNew = ({ metadata }: KubeObject): boolean => seen.size < seen.add(qualifiedName(metadata)).size;
    const ofKind = { ...task, resource };
    try {
      if (!list) {
        for await (const holders of search(ofKind, own)) yield { holders: holders.filter(isNew), next: 'start-over' };
        continue;
      }
      const query = { ...list, from: from?.kind === kind ? from : undefined };
      for await (const { holders, bytes, next } of holderPages(ofKind, query))
        yield {
          holders: holders.filter(isNew),
          bytes,
          next: next ? { ...next, kind } : following && { kind: following.kind },
        };
    } catch (error) {
      // In a rule about a whole group, one kind's fault stops no other kind.
      if (kinds.length === 1 || run.signal.aborted) throw error;
      found.errors.push(remarkOn(place, error, `list ${formatKind(resource)}`));
    }
  }
}

/** The narrowest list that covers all the searches. Unless it `must` be used, only if one of them asks for it anyway. */
function asOneList(searches: readonly HolderSearch[], must: boolean): HolderQuery | undefined {
  const [first] = searches;
  if (!first) return undefined;
  const common = (key: 'namespace' | 'name'): string | undefined =>
    searches.every((search) => search[key] === first[key]) ? first[key] : undefined;
  const list = { namespace: common('namespace'), name: common('name') };
  const isList = ({ namespace, name, owner, ownedBy }: HolderSearch): boolean =>
    namespace === list.namespace && name === list.name && !owner && !ownedBy;
  return must || searches.some(isList) ? list : undefined;
}

/** Each search fails alone. Those that want one owner's holders ask the index first. */
async function* search(task: Task, searches: readonly HolderSearch[]): AsyncGenerator<readonly KubeObject[]> {
  const { run, api, rule, resource, kinds, place, found } = task;
  const owned = searches.flatMap(({ ownedBy }) => ownedBy ?? []);
  const index = kinds.length === 1 && owned.length ? run.runtime.indexes.of(api, rule, resource) : undefined;
  const indexed = index && (await unlessAborted(index.find(owned), run.signal));
  if (indexed) yield indexed.holders;

  const rest = indexed ? [...searches.filter(({ ownedBy }) => !ownedBy), ...indexed.names] : searches;
  yield* searchHolders(task, rest, {
    onFailure: (error) => found.errors.push(remarkOn(place, error)),
    onListed: (holders) => index?.noteListed(holders),
  });
}
