import { unlessAborted } from '../../clock.js';
import { relistingPages } from '../../cluster/api.js';
import { Fault } from '../../cluster/fault.js';
import { listIfCheaper, listsInsteadOf } from '../../cluster/get-or-list.js';
import { formatKind, qualifiedName } from '../../cluster/names.js';
import type { KubeObject } from '../../cluster/objects.js';
import { remarkOn } from '../../report/report.js';
import { type Cursor, type HolderPage, holderPages, type HolderQuery, refusesSearch } from '../../rules/holders.js';
import type { HolderSearch } from '../scope/selector.js';
import { START_OVER } from '../slice.js';
import type { Task } from '../task.js';

type Failures = { readonly query: HolderQuery; readonly error: unknown }[];

/** Gives each holder that the searches find once, and perhaps others too. `from` is where an earlier slice ended. */
export async function* findHolders(
  task: Task,
  searches: readonly HolderSearch[],
  from?: Cursor,
): AsyncGenerator<HolderPage> {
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
        for await (const holders of search(ofKind, own)) yield { holders: holders.filter(isNew), next: START_OVER };
        continue;
      }
      for await (const { holders, bytes, next } of pagesOf(ofKind, {
        ...list,
        from: from?.kind === kind ? from : undefined,
      }))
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

/** The same holder's name as it is now. The rule's own selector applies, so one that it no longer selects counts as gone. */
export async function readAgain(
  task: Task,
  { metadata: { namespace, name } }: KubeObject,
): Promise<KubeObject | undefined> {
  return (await collect(pagesOf(task, { namespace, name }))).find(({ metadata }) => metadata.name === name);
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

  const rest = distinct([...searches.filter(({ ownedBy }) => !(indexed && ownedBy)), ...(indexed?.names ?? [])]);
  const byField = rest.filter(({ owner }) => owner);
  const failures = [
    ...(yield* readNamed(
      task,
      rest.filter(({ name }) => name !== undefined),
    )),
    ...(byField.length ? yield* searchByField(task, byField) : []),
  ];
  for (const query of rest.filter(({ name, owner }) => name === undefined && !owner)) {
    failures.push(...(yield* readEach(task, [query], (holders) => index?.noteListed(holders))));
  }
  run.signal.throwIfAborted();
  for (const { error } of failures) found.errors.push(remarkOn(place, error));
}

async function* readNamed(task: Task, named: readonly HolderQuery[]): AsyncGenerator<readonly KubeObject[], Failures> {
  const { api, rule, resource } = task;
  const { namespace } = asOneList(named, true) ?? {};
  const wanted = new Set(named.map(({ namespace, name = '' }) => qualifiedName({ namespace, name })));
  const query = { namespace, labelSelector: rule.config.holder.labelSelector, gets: named.length };
  const pick = (holder: KubeObject): KubeObject | undefined =>
    wanted.has(qualifiedName(holder.metadata)) ? holder : undefined;
  const listed = await listIfCheaper(api, resource, query, pick).catch(() => undefined);
  if (!listed) return yield* readEach(task, named);
  yield listed.picked;
  return [];
}

/** Many searches are made as one list. If a list fails, or the server can't search by field, the other way is tried. */
async function* searchByField(
  task: Task,
  searches: readonly HolderQuery[],
): AsyncGenerator<readonly KubeObject[], Failures> {
  const { lists, isCheaper } = listsInsteadOf(searches);
  if (isCheaper) {
    const failures = yield* readEach(task, lists);
    if (failures.every(({ error }) => error instanceof Fault && error.slow)) return failures;
    return yield* readEach(task, searches);
  }
  const failures = yield* readEach(task, searches);
  return failures.some(({ query, error }) => refusesSearch(error, query)) ? yield* readEach(task, lists) : failures;
}

/** Those that name one object find little, and are made side by side. */
async function* readEach(
  task: Task,
  queries: readonly HolderQuery[],
  onPage?: (holders: number) => void,
): AsyncGenerator<readonly KubeObject[], Failures> {
  const failures: Failures = [];
  async function* ask(query: HolderQuery): AsyncGenerator<HolderPage> {
    try {
      yield* pagesOf(task, query);
    } catch (error) {
      failures.push({ query, error });
    }
  }
  const { fields } = task.rule.config.lookup;
  const isExact = ({ name, owner }: HolderQuery): boolean => Boolean(name ?? (fields?.name && owner?.name));
  const [exact, { concurrency }] = [queries.filter(isExact), task.run.runtime.config];
  for (let start = 0; start < exact.length; start += concurrency)
    yield (await Promise.all(exact.slice(start, start + concurrency).map((query) => collect(ask(query))))).flat();
  for (const query of queries.filter((query) => !isExact(query))) {
    for await (const { holders } of ask(query)) {
      onPage?.(holders.length);
      yield holders;
    }
  }
  return failures;
}

function distinct(searches: readonly HolderSearch[]): HolderQuery[] {
  return [...new Map(searches.map(({ ownedBy, ...query }) => [JSON.stringify(query), query])).values()];
}

function pagesOf({ api, rule, resource }: Task, query: HolderQuery): AsyncGenerator<HolderPage> {
  return relistingPages(() => holderPages(api, rule.config, resource, query));
}

async function collect(pages: AsyncIterable<HolderPage>): Promise<KubeObject[]> {
  const holders: KubeObject[] = [];
  for await (const page of pages) holders.push(...page.holders);
  return holders;
}
