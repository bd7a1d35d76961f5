import { LRUCache } from 'lru-cache';
import { type Api, METADATA_PAGE_SIZE, PAGE_SIZE, type Query, relisting } from './api.js';
import type { Transport } from './connection.js';
import { hasCode } from './fault.js';
import type { KubeObject, Resource } from './objects.js';

// The one "get or list?" decision. All that is known about what a read costs the server stands here.

/** Up to this many objects are simply read by name. */
export const FEW_GETS = 3;
/** A GET costs the server about as much as this many objects in a list. */
const OBJECTS_PER_GET = 10;
/** A list of this many is cheap, whatever it is for. */
const SHORT_LIST = 200;

/** To search by field, the server walks every object. This many searches cost it about as much as one list. */
const SEARCHES_PER_LIST = 16;
/** Where there is no field to search by, a list of this many objects counts as one search. */
const OBJECTS_PER_SEARCH = 250;
/** Up to this many namespaces are listed one by one, which leaves out the objects of all the others. */
const MOST_NAMESPACES = 4;
/** Up to this many records, their owners are read for them alone. */
const MOST_RECORDS = 5000;

/** How many objects a list was last seen to have, at least. One that isn't allowed counts as endless. */
const lengths = new WeakMap<Transport, LRUCache<string, number>>();

/** Where to list, for objects in these namespaces: in each, or in all at once, which is `undefined`. */
export function namespacesToList(wanted: Iterable<string | undefined>): (string | undefined)[] {
  const distinct = new Set(wanted);
  return distinct.size > MOST_NAMESPACES ? [undefined] : [...distinct];
}

/** Where one list has all of these. */
export function namespaceOfAll([first, ...others]: readonly Pick<Query, 'namespace'>[]): string | undefined {
  return others.every(({ namespace }) => namespace === first?.namespace) ? first?.namespace : undefined;
}

/** Whether so many records have been read that one list of their owners should serve all the pages to come. */
export function isOneListForAllPages(records: number): boolean {
  return records > MOST_RECORDS;
}

/** The lists that cover searches by field in these namespaces, and whether they cost the server less than the searches. */
export function listsInsteadOf(searches: readonly Pick<Query, 'namespace'>[]): {
  lists: Pick<Query, 'namespace'>[];
  isCheaper: boolean;
} {
  const namespaces = new Set(searches.map(({ namespace }) => namespace));
  const lists = namespaces.has(undefined) ? [{}] : Array.from(namespaces, (namespace) => ({ namespace }));
  return { lists, isCheaper: isListCheaper(searches.length, lists.length) };
}

/** Whether this many searches by field cost the server more than that many lists. */
export function isListCheaper(searches: number, lists = 1): boolean {
  return searches > SEARCHES_PER_LIST * lists;
}

/** What a page of this many objects has cost the server, in searches. */
export function searchesFor(objects: number): number {
  return Math.min(1, objects / OBJECTS_PER_SEARCH);
}

export interface Listed<T> {
  readonly picked: T[];
  /** A watch from this resourceVersion would miss nothing. */
  readonly version: string | undefined;
}

/**
 * Returns what `pick` keeps of a complete list, unless `gets` reads by name are cheaper
 * or the only way allowed. The first page tells how long a list is, and that is remembered for a few minutes.
 * A short list that `isShared` with later callers pays even in place of one read.
 */
export async function listIfCheaper<T>(
  api: Api,
  resource: Resource,
  { gets, isShared, ...query }: Query & { readonly gets: number; readonly isShared?: boolean },
  pick: (object: KubeObject) => T | undefined,
): Promise<Listed<T> | undefined> {
  const { connection } = api.plane;
  const known = lengths.get(connection) ?? new LRUCache<string, number>({ max: 4000, ttl: 5 * 60_000 });
  lengths.set(connection, known);
  const key = `${api.path(resource, query.namespace)} ${query.labelSelector ?? ''}`;
  const most = Math.min(Math.max(SHORT_LIST, gets * OBJECTS_PER_GET), Number.MAX_SAFE_INTEGER);
  if ((gets <= FEW_GETS && !isShared) || (known.get(key) ?? 0) > most) return undefined;

  const pageSize = Math.min(most, query.metadataOnly ? METADATA_PAGE_SIZE : PAGE_SIZE);
  try {
    return await relisting(async () => {
      const picked: T[] = [];
      let read = 0;
      let version: string | undefined;
      for await (const { items, remaining, resourceVersion } of api.pages(resource, { ...query, pageSize })) {
        version ??= resourceVersion || undefined;
        read += items.length;
        if (remaining && read + remaining > most) return void known.set(key, read + remaining);
        for (const value of items.map(pick)) if (value !== undefined) picked.push(value);
      }
      return { picked, version };
    });
  } catch (error) {
    if (!hasCode(error, 403)) throw error;
    known.set(key, Infinity);
    return undefined;
  }
}
