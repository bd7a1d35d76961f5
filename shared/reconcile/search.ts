import { relistingPages } from '../cluster/api.js';
import { isTransient } from '../cluster/fault.js';
import { qualifiedName } from '../cluster/names.js';
import type { KubeObject, Resource } from '../cluster/objects.js';
import { groupBy } from '../group-by.js';
import { type HolderPage, holderPages, type HolderQuery, refusesSearch } from '../rules/holders.js';
import type { Task } from './task.js';

/** Up to this many queries are simply made. */
const FEW_QUERIES = 8;
/** A query costs about as much as this many holders in a list. */
const HOLDERS_PER_QUERY = 30;

export interface SearchOptions {
  /** Takes the error of a query, so that the others go on. By default the search ends with it. */
  readonly onFailure?: ((query: HolderQuery, error: unknown) => void) | undefined;
  /** In a rule about a whole group: takes the error of a kind, so that the others go on. */
  readonly skip?: ((kind: Resource, error: unknown) => void) | undefined;
  /** The queries are known to find a small part of the holders. */
  readonly narrow?: boolean | undefined;
}

/** Gives each holder once, although queries may overlap and an expired list starts again. It may give others too. */
export async function* search(
  task: Task,
  queries: readonly HolderQuery[],
  options: SearchOptions = {},
): AsyncGenerator<HolderPage> {
  const { kinds, run } = task;
  const skip = kinds.length > 1 ? options.skip : undefined;
  const start = Math.max(
    0,
    kinds.findIndex(({ kind }) => kind === queries[0]?.from?.kind),
  );
  for (const [index, resource] of kinds.slice(start).entries()) {
    const [{ kind }, following] = [resource, kinds[start + index + 1]];
    const own = queries
      .filter((query) => (query.kind ?? kind) === kind)
      .map((query) => (query.from && query.from.kind !== kind ? { ...query, from: undefined } : query));
    const seen = new Set<string>();
    const isNew = ({ metadata }: KubeObject): boolean => seen.size < seen.add(qualifiedName(metadata)).size;
    try {
      const pages = pagesFor({ ...task, resource }, distinctQueries(own), skip ? { narrow: options.narrow } : options);
      for await (const { holders, next } of pages)
        yield {
          holders: holders.filter(isNew),
          next: next ? { ...next, kind } : following && { kind: following.kind },
        };
    } catch (error) {
      if (!skip || run.signal.aborted) throw error;
      skip(resource, error);
    }
  }
}

function distinctQueries(queries: readonly HolderQuery[]): HolderQuery[] {
  return [...new Map(queries.map((query) => [JSON.stringify(query), query])).values()];
}

async function* pagesFor(
  task: Task,
  queries: readonly HolderQuery[],
  { onFailure, narrow }: SearchOptions,
): AsyncGenerator<HolderPage> {
  if (!narrow && (yield* listInstead(task, queries))) return;
  const failed = (query: HolderQuery, error: unknown): void => {
    if (!onFailure || task.run.signal.aborted) throw error;
    onFailure(query, error);
  };
  const refused: HolderQuery[] = [];
  async function* ask(query: HolderQuery): AsyncGenerator<HolderPage> {
    try {
      yield* pagesOf(task, query);
    } catch (error) {
      if (refusesSearch(error, query)) refused.push(query);
      else failed(query, error);
    }
  }

  // Those that name one object find little, and can be made side by side.
  const { lookup } = task.rule.config;
  const isExact = ({ name, owner }: HolderQuery): boolean => Boolean(name ?? (lookup.fields?.name && owner?.name));
  const [exact, { concurrency }] = [queries.filter(isExact), task.run.runtime.config];
  for (let start = 0; start < exact.length; start += concurrency)
    yield* await Promise.all(exact.slice(start, start + concurrency).map((query) => asOnePage(ask(query))));
  for (const query of queries.filter((query) => !isExact(query))) yield* ask(query);

  for (const [namespace, same] of groupBy(refused, ({ namespace }) => namespace)) {
    try {
      yield* pagesOf(task, { namespace });
    } catch (error) {
      for (const query of same) failed(query, error);
    }
  }
}

/** Reads all holders in place of many queries, for as long as that is the cheaper way. Returns whether it came to the end. */
async function* listInstead(task: Task, queries: readonly HolderQuery[]): AsyncGenerator<HolderPage, boolean> {
  const [first] = queries;
  const wantsAll = queries.some((query) => JSON.stringify(query) === '{}');
  if (queries.length <= (wantsAll ? 1 : FEW_QUERIES)) return false;
  const namespace = queries.every(({ namespace }) => namespace === first?.namespace) ? first?.namespace : undefined;
  let budget = wantsAll ? Infinity : queries.length * HOLDERS_PER_QUERY;
  try {
    for await (const page of pagesOf(task, { namespace, mayLag: queries.every(({ mayLag }) => mayLag) })) {
      yield page;
      budget -= page.holders.length;
      if (page.next && budget < page.holders.length) return false;
    }
    return true;
  } catch (error) {
    // The identity may be allowed to list each of their namespaces, and not all.
    if (isTransient(error) || task.run.signal.aborted) throw error;
    return false;
  }
}

function pagesOf({ api, rule, resource }: Task, query: HolderQuery): AsyncGenerator<HolderPage> {
  return relistingPages(() => holderPages(api, rule.config, resource, query));
}

async function asOnePage(pages: AsyncIterable<HolderPage>): Promise<HolderPage> {
  const holders: KubeObject[] = [];
  for await (const page of pages) holders.push(...page.holders);
  return { holders };
}
