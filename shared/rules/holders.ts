import { type Api, type Query, relistingPages } from '../cluster/api.js';
import type { ObjectRef } from '../cluster/names.js';
import { namespaceOf, type KubeObject, type Resource } from '../cluster/objects.js';
import { messageOf } from '../errors.js';
import { admits, isGlob } from '../format/glob.js';
import type { HeldRecord } from './decision.js';
import type { Rule } from './rule.js';
import type { CommonConfig } from './schema.js';
import { tellApart } from './twins.js';

/** Where to look for holders. `owner` only makes the search cheaper: what comes back may name other owners too. */
export interface HolderQuery {
  /** For a rule about a whole group. */
  readonly kind?: string | undefined;
  readonly namespace?: string | undefined;
  readonly name?: string | undefined;
  readonly owner?: Partial<Pick<ObjectRef, 'kind' | 'namespace' | 'name'>> | undefined;
  /** For a search that only suggests where to look. */
  readonly mayLag?: boolean | undefined;
  readonly from?: Cursor | undefined;
}

/** A place between two pages. A rule has a list for each of its kinds, and for each namespace that it names. */
export interface Cursor {
  readonly kind?: string | undefined;
  readonly namespace?: string | undefined;
  readonly token?: string | undefined;
}

export interface HolderPage {
  readonly holders: readonly KubeObject[];
  /** Their length as JSON, if they are a whole page of a list. */
  readonly bytes?: number | undefined;
  /** Absent on the last page. */
  readonly next?: Cursor | undefined;
}

const MOST_NAMED_NAMESPACES = 10;

/** One of a rule's holder kinds in one control plane. */
export interface HolderSource {
  readonly api: Api;
  readonly rule: Rule;
  readonly resource: Resource;
  /** A list that expires throws, for a reader that must forget its first pages: see `relisting`. */
  readonly neverRestarts?: boolean;
}

/** A list that expires starts again, so a holder may come twice. A search by `owner` may be refused: see `searchHolders`. */
export function holderPages(source: HolderSource, search: HolderQuery = {}): AsyncGenerator<HolderPage> {
  return source.neverRestarts ? pagesOnce(source, search) : relistingPages(() => pagesOnce(source, search));
}

async function* pagesOnce({ api, rule, resource }: HolderSource, search: HolderQuery): AsyncGenerator<HolderPage> {
  const [{ config }, { mayLag, from }, fields] = [rule, search, fieldsOf(rule, search)];
  const namespaces = namespacesOf(config, resource, search);
  for (let index = Math.max(0, namespaces.indexOf(from?.namespace)); index < namespaces.length; index++) {
    const [namespace, following] = namespaces.slice(index);
    const query: Query = { namespace, labelSelector: config.holder.labelSelector, fields, mayLag };
    const start = namespace === from?.namespace ? from?.token : undefined;
    for await (const { items, bytes, next: token } of api.pages(resource, { ...query, from: start })) {
      yield {
        holders: items,
        bytes,
        next: token ? { namespace, token } : following ? { namespace: following } : undefined,
      };
    }
  }
}

/** A holder's records, or none if the rule's `namespaces`, `pinned` or `when` leave the holder out. */
export function recordsOf<R extends HeldRecord>(rule: Rule<R>, holder: KubeObject, now: number): R[] {
  if (whyOutOfReach(rule.config, holder)) return [];
  let problem: string;
  try {
    return rule.config.when?.({ self: holder, now }) === false ? [] : tellApart(rule.records(holder, now));
  } catch (error) {
    problem = `cannot tell whether the rule applies: ${messageOf(error)}`;
  }
  return tellApart(rule.records(holder, now)).map((record) => ({ ...record, problem }));
}

export function whyOutOfReach({ namespaces, pinned }: CommonConfig, holder: KubeObject): string | undefined {
  if (pinned?.uids.has(holder.metadata.uid) === false) return 'the rule is pinned to other objects';
  const namespace = namespaceOf(holder);
  const isLeftOut = namespace === undefined ? namespaces?.include : !admits(namespaces, namespace);
  return isLeftOut ? "the rule's namespaces leave it out" : undefined;
}

/** A rule for a few named namespaces lists only those, so it works with a Role in each. */
export function namedNamespaces({ namespaces: { include } = {} }: CommonConfig): string[] | undefined {
  return include && include.length <= MOST_NAMED_NAMESPACES && !include.some(isGlob)
    ? [...new Set(include)]
    : undefined;
}

export function namespacesOf(
  config: CommonConfig,
  resource: Resource,
  { namespace }: HolderQuery,
): (string | undefined)[] {
  if (!resource.namespaced) return [undefined];
  if (namespace !== undefined) return admits(config.namespaces, namespace) ? [namespace] : [];
  return namedNamespaces(config) ?? [undefined];
}

/** The field selector for a query. Undefined if the server can't narrow it. */
export function fieldsOf({ config }: Rule, { name, owner }: HolderQuery): Record<string, string> | undefined {
  if (name !== undefined) return { 'metadata.name': name };
  const { fields } = config.lookup;
  const pairs = [
    [fields?.kind, owner?.kind],
    [fields?.namespace, owner?.namespace],
    [fields?.name, owner?.name],
  ].filter((pair): pair is [string, string] => pair.every(Boolean));
  return pairs.length ? Object.fromEntries(pairs) : undefined;
}
