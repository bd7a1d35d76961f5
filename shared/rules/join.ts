import * as z from 'zod';
import { type Api, relisting } from '../cluster/api.js';
import { namespacesToList } from '../cluster/get-or-list.js';
import { isTransient } from '../cluster/fault.js';
import { formatKind, formatRef, type GroupKind, SECRET, sameKind } from '../cluster/names.js';
import { isTerminating, type KubeObject, refOf, type Resource } from '../cluster/objects.js';
import * as field from '../config/fields.js';
import { messageOf } from '../errors.js';
import { BOOL, type Expression, LIST, STRING } from '../cel/cel.js';
import { groupBy } from '../group-by.js';
import type { AssessContext } from './rule.js';
import { namesSecrets, NO_SECRETS } from './schema.js';

// A join finds the objects that name a holder: the users of `usedBy`, and the members of a total. Each object is looked
// at once and filed under the keys that it refers to, so the cost follows holders plus objects.

export const joinFields = {
  ...field.groupKind,
  labelSelector: z.string().optional(),
  allNamespaces: z.boolean().default(false).describe("Otherwise only those in the holder's namespace count."),
  when: field.expression(BOOL, 'object').optional().describe('CEL on object. If false, it is ignored.'),
  refs: field.expression(LIST, 'object').describe('CEL on object: the keys that it refers to.'),
  key: field.expression(STRING, 'self').prefault('self.metadata.name').describe("CEL on self: the holder's key."),
};

export function refusingSecrets<S extends z.ZodType<GroupKind>>(schema: S): S {
  return schema
    .refine((join) => !sameKind(join, SECRET), { path: ['kind'], error: NO_SECRETS })
    .meta({ not: namesSecrets });
}

export const joinSchema = refusingSecrets(z.strictObject(joinFields));

export type Join = z.output<typeof joinSchema>;

/** What to keep of the objects that name one holder, as they themselves may not fit in memory. */
export interface Fold<T> {
  /** Tells this join from the rule's others. */
  readonly name: string;
  /** What `add` evaluates on the object. */
  readonly reads?: Expression<unknown>;
  add(soFar: T | undefined, object: KubeObject): T;
}

/** What the objects of a join say of one holder. */
export interface Joined<T> {
  /** Undefined if none names it. */
  readonly found?: T | undefined;
  /** Why there may be more than was found. */
  readonly doubt?: { readonly why: string; readonly retryable: boolean } | undefined;
  /** Where they were looked for, unless that was everywhere. */
  readonly namespace?: string | undefined;
  /** There is no object of the kind at all, so nothing that the rule says of it can have hidden one. */
  readonly isVacant?: boolean;
}

/** A holder's key, and the namespace within which it is known by that. Empty for the whole control plane. */
interface Address {
  readonly namespace: string;
  readonly key: string;
}

/** Reads the objects for all these holders together, and answers for each. */
export async function readJoin<T>(
  join: Join,
  holders: readonly KubeObject[],
  fold: Fold<T>,
  { evidence, departs }: Pick<AssessContext, 'evidence' | 'departs'>,
): Promise<(holder: KubeObject) => Joined<T>> {
  const { api, since: now } = evidence;
  const answers = new Map<KubeObject, Joined<T>>();
  const doubting = (why: string, retryable = false): Joined<T> => ({ doubt: { why, retryable } });
  try {
    const resource = await api.require(join);
    const asked = holders.flatMap((holder) => {
      try {
        const key = join.key({ self: holder, now });
        if (!key) throw new Error('it is empty');
        const isLocal = resource.namespaced && !join.allNamespaces;
        return { holder, key, namespace: (isLocal && holder.metadata.namespace) || '' };
      } catch (error) {
        answers.set(holder, doubting(`cannot tell the holder's key: ${messageOf(error)}`));
        return [];
      }
    });

    for (const [isLocal, some] of groupBy(asked, ({ namespace }) => namespace !== '')) {
      const terms = { join, fold, now, departs, isLocal };
      const index = await (evidence.reused
        ? evidence.once(`${fold.name} ${isLocal}`, () => readIndex(api, resource, terms))
        : readIndex(api, resource, terms, some));
      for (const address of some) answers.set(address.holder, index.at(address));
    }
  } catch (error) {
    api.options.signal?.throwIfAborted();
    return () => doubting(`cannot list ${formatKind(join)}: ${messageOf(error)}`, isTransient(error));
  }
  return (holder) => answers.get(holder) ?? doubting(`${formatKind(join)} was not read`);
}

interface Terms<T> extends Pick<AssessContext, 'departs'> {
  readonly join: Join;
  readonly fold: Fold<T>;
  readonly now: number;
  /** An object names only holders in its own namespace. */
  readonly isLocal: boolean;
}

/** Without `wanted`, it serves any holder. */
function readIndex<T>(api: Api, resource: Resource, terms: Terms<T>, wanted?: readonly Address[]): Promise<Index<T>> {
  const { join, fold, isLocal } = terms;
  const metadataOnly = [join.when, join.refs, fold.reads].every((it) => it?.readsOnlyMetadata('object') ?? true);
  const namespaces = wanted && isLocal ? namespacesToList(wanted.map(({ namespace }) => namespace)) : [undefined];
  return relisting(async () => {
    const index = new Index(terms, wanted && new Set(wanted.map(idOf)));
    for (const namespace of namespaces) {
      for await (const { items } of api.pages(resource, { namespace, labelSelector: join.labelSelector, metadataOnly }))
        for (const object of items) index.add(object);
    }
    return index;
  });
}

function idOf({ namespace, key }: Address): string {
  return `${namespace}/${key}`;
}

class Index<T> {
  readonly #found = new Map<string, T>();
  /** By address. One with an empty key stands for every holder in its namespace. */
  readonly #doubts = new Map<string, string>();
  #isEmpty = true;

  constructor(
    private readonly terms: Terms<T>,
    private readonly wanted: ReadonlySet<string> | undefined,
  ) {}

  add(object: KubeObject): void {
    const { join, fold, now, departs, isLocal } = this.terms;
    this.#isEmpty = false;
    if (isTerminating(object) && departs?.(object.metadata.uid)) return;
    const namespace = (isLocal && object.metadata.namespace) || '';
    const counts = attempt(() => join.when?.({ object, now }) ?? true);
    if (counts === false) return;

    const doubt = (id: string, error: Error): void => {
      if (!this.#doubts.has(id)) this.#doubts.set(id, `cannot judge ${formatRef(refOf(object))}: ${error.message}`);
    };
    const keys = attempt(() => keysIn(join.refs({ object, now })));
    if (keys instanceof Error) {
      doubt(idOf({ namespace, key: '' }), keys);
      return;
    }
    for (const id of keys.map((key) => idOf({ namespace, key }))) {
      if (this.wanted?.has(id) === false) continue;
      const next = counts instanceof Error ? counts : attempt(() => fold.add(this.#found.get(id), object));
      if (next instanceof Error) doubt(id, next);
      else this.#found.set(id, next);
    }
  }

  at(address: Address): Joined<T> {
    const why = this.#doubts.get(idOf(address)) ?? this.#doubts.get(idOf({ ...address, key: '' }));
    return {
      found: this.#found.get(idOf(address)),
      doubt: why === undefined ? undefined : { why, retryable: false },
      namespace: address.namespace || undefined,
      isVacant: this.#isEmpty && !this.terms.join.labelSelector,
    };
  }
}

/** Each once. An empty one is how an expression says that the object names nothing. */
function keysIn(refs: readonly unknown[]): string[] {
  if (!refs.every((key) => typeof key === 'string')) throw new Error('one of its refs is not a string');
  return [...new Set(refs)].filter(Boolean);
}

function attempt<T>(step: () => T): T | Error {
  try {
    return step();
  } catch (error) {
    return new Error(messageOf(error));
  }
}
