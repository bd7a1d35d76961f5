import { Fault, hasCode } from '../cluster/fault.js';
import { listIfCheaper, listsInsteadOf, namespaceOfAll } from '../cluster/get-or-list.js';
import { qualifiedName } from '../cluster/names.js';
import type { KubeObject } from '../cluster/objects.js';
import { fieldsOf, holderPages, type HolderQuery, type HolderSource } from './holders.js';

type Batches<End> = AsyncGenerator<readonly KubeObject[], End>;

export interface SearchOptions {
  /** Takes the error of each query that failed. By default the first is thrown. */
  readonly onFailure?: (error: unknown) => void;
  /** Is told the length of each page that a query for a whole list has cost. */
  readonly onListed?: (holders: number) => void;
}

/** Gives the holders that any of the queries finds, and perhaps others, in the way that costs the server least. */
export async function* searchHolders(
  source: HolderSource,
  queries: readonly HolderQuery[],
  { onFailure, onListed }: SearchOptions = {},
): Batches<void> {
  const { api, rule } = source;
  const keyOf = (query: HolderQuery): string => JSON.stringify([query.namespace, fieldsOf(rule, query), query.mayLag]);
  const distinct = [...new Map(queries.map((query) => [keyOf(query), query])).values()];
  const named = distinct.filter(({ name }) => name !== undefined);
  const byField = distinct.filter((query) => query.name === undefined && fieldsOf(rule, query));
  const lists = distinct.filter((query) => !fieldsOf(rule, query));

  const errors = [
    ...(yield* readNamed(source, named)),
    ...(yield* searchByField(source, byField)),
    ...(yield* readEach(source, lists, onListed)),
  ];
  api.options.signal?.throwIfAborted();
  for (const error of errors) {
    if (!onFailure) throw error;
    onFailure(error);
  }
}

/** All that one query finds. */
export async function collectHolders(source: HolderSource, query: HolderQuery): Promise<KubeObject[]> {
  const holders: KubeObject[] = [];
  for await (const page of holderPages(source, query)) holders.push(...page.holders);
  return holders;
}

async function* readNamed(source: HolderSource, named: readonly HolderQuery[]): Batches<unknown[]> {
  const { api, rule, resource } = source;
  const wanted = new Set(named.map(({ namespace, name = '' }) => qualifiedName({ namespace, name })));
  const pick = (holder: KubeObject): KubeObject | undefined =>
    wanted.has(qualifiedName(holder.metadata)) ? holder : undefined;
  const query = {
    labelSelector: rule.config.holder.labelSelector,
    gets: named.length,
    namespace: namespaceOfAll(named),
  };
  const listed = await listIfCheaper(api, resource, query, pick).catch(() => undefined);
  if (!listed) return yield* readEach(source, named);
  yield listed.picked;
  return [];
}

/** Many searches are made as one list. If a list fails, or the server can't search by field, the other way is tried. */
async function* searchByField(source: HolderSource, searches: readonly HolderQuery[]): Batches<unknown[]> {
  const { lists, isCheaper } = listsInsteadOf(searches);
  const errors = yield* readEach(source, isCheaper ? lists : searches);
  // Servers before 1.31, and CRDs without selectableFields, refuse the selector.
  const isWorthTheOther = (error: unknown): boolean =>
    isCheaper ? !(error instanceof Fault && (error.slow || error.code === 410)) : hasCode(error, 400);
  return errors.some(isWorthTheOther) ? yield* readEach(source, isCheaper ? searches : lists) : errors;
}

/** Each query fails alone. Those that name one object find little, and are made side by side. */
async function* readEach(
  source: HolderSource,
  queries: readonly HolderQuery[],
  onPage?: (holders: number) => void,
): Batches<unknown[]> {
  const errors: unknown[] = [];
  const failed = (error: unknown): KubeObject[] => (errors.push(error), []);
  const { fields } = source.rule.config.lookup;
  const isExact = ({ name, owner }: HolderQuery): boolean => Boolean(name ?? (fields?.name && owner?.name));
  const [exact, { concurrency }] = [queries.filter(isExact), source.api.plane.connection.options];
  for (let start = 0; start < exact.length; start += concurrency) {
    const some = exact.slice(start, start + concurrency);
    yield (await Promise.all(some.map((query) => collectHolders(source, query).catch(failed)))).flat();
  }
  for (const query of queries.filter((query) => !isExact(query))) {
    try {
      for await (const { holders } of holderPages(source, query)) {
        onPage?.(holders.length);
        yield holders;
      }
    } catch (error) {
      failed(error);
    }
  }
  return errors;
}
