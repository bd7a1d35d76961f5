import { type Api, type Page, relisting } from '../../cluster/api.js';
import { namespacesToList } from '../../cluster/get-or-list.js';
import { formatKind, type GroupKind, sameKind } from '../../cluster/names.js';
import type { KubeObject, Resource } from '../../cluster/objects.js';
import { isObject } from '../../format/json.js';
import { valueAt } from '../../format/path.js';
import { addQuantities, type Quantity, ZERO } from '../../format/quantity.js';
import { groupBy } from '../../group-by.js';
import { amountOf } from '../amounts.js';
import type { Evaluator } from './evaluators/evaluator.js';
import { countedBy, evaluatorOf, kindsCharged } from './evaluators/index.js';
import { isInScope, type Requirement, requirementsOf } from './scopes.js';

export const RESOURCE_QUOTA: GroupKind = { group: '', kind: 'ResourceQuota' };

/** The recount of one key of one quota. */
export interface KeyCount<T> {
  sum: Quantity;
  /** Empty unless the caller keeps something of each object. */
  charges: { readonly holder: T; readonly amount: Quantity }[];
  /** When the sum last fell by the mere passing of time. */
  lapsedAt?: number;
  /** Why the sum may be less than Kubernetes' own. */
  gap?: Gap | undefined;
}

export interface Gap {
  readonly why: string;
  /** The kind that couldn't be read, and what went wrong. */
  readonly kind?: GroupKind;
  readonly error?: unknown;
}

export interface Recount<T> {
  /** By the quota's UID, and then by the keys of its `spec.hard`. */
  readonly counts: ReadonlyMap<string, ReadonlyMap<string, KeyCount<T>>>;
  /** By kind, what was kept of each list that was read to its end. */
  readonly kept: ReadonlyMap<string, readonly T[]>;
}

export interface RecountOptions<T> {
  /** Where to list, with undefined for everywhere. Default: the quotas' namespaces, if they are few. */
  readonly namespaces?: readonly (string | undefined)[] | undefined;
  /** All the ResourceQuotas there, if they were just listed. */
  readonly allQuotas?: readonly KubeObject[];
  /** Kinds that are not to be read. */
  readonly skip?: readonly GroupKind[] | undefined;
  /** What to keep of each object, to say who is charged. */
  readonly keep?: (object: KubeObject) => T;
}

/** One key of one quota. */
interface Line<T> {
  readonly namespace: string | undefined;
  readonly key: string;
  readonly requirements: readonly Requirement[];
  readonly count: KeyCount<T>;
}

/** What one list adds to a line. */
interface Part<T> extends Line<T>, Pick<KeyCount<T>, 'sum' | 'charges'> {
  /** The key merely counts objects. */
  readonly isPlain: boolean;
  /** One of the objects is in the quota's scope. */
  isMet: boolean;
  lapsedAt: number;
}

/**
 * Counts what ResourceQuotas are charged, as Kubernetes' quota controller does. Each kind is listed once, however
 * many quotas count it. No list is in memory as a whole, and one that fails leaves a gap in its keys only.
 */
export async function recount<T = never>(
  api: Api,
  quotas: readonly KubeObject[],
  options: RecountOptions<T> = {},
): Promise<Recount<T>> {
  const counts = new Map<string, Map<string, KeyCount<T>>>();
  const lines: Line<T>[] = [];
  for (const quota of quotas) {
    const requirements = requirementsOf(quota);
    const gap = !requirements && { gap: { why: 'the quota has a scope that is not known' } };
    const hard = valueAt(quota, ['spec', 'hard']);
    const keys = Object.keys(isObject(hard) ? hard : {});
    const ofQuota = new Map(keys.map((key): [string, KeyCount<T>] => [key, { sum: ZERO, charges: [], ...gap }]));
    counts.set(quota.metadata.uid, ofQuota);
    for (const [key, count] of ofQuota)
      if (requirements) lines.push({ namespace: quota.metadata.namespace, key, requirements, count });
  }

  const wanted: { resource: Resource; line: Line<T> }[] = [];
  for (const [key, same] of groupBy(lines, ({ key }) => key)) {
    try {
      const resources = await kindsCharged(api, key);
      if (resources.length === 0) leaveGap(same, { why: 'Kubernetes is not known to count this key' });
      for (const resource of resources) for (const line of same) wanted.push({ resource, line });
    } catch (error) {
      leaveGap(same, { why: 'cannot find the kind that it counts', error });
    }
  }

  const kept = new Map<string, T[]>();
  await Promise.all(
    Array.from(
      groupBy(wanted, ({ resource }) => formatKind(resource)),
      async ([kind, some]) => {
        const [{ resource }] = some;
        const lines = some.map(({ line }) => line);
        try {
          if (options.skip?.some((skipped) => sameKind(skipped, resource)))
            leaveGap(lines, { why: `${kind} is skipped` });
          else kept.set(kind, await countKind(api, resource, lines, options));
        } catch (error) {
          leaveGap(lines, { why: `cannot list ${kind}`, kind: resource, error });
        }
      },
    ),
  );
  api.options.signal?.throwIfAborted();
  return { counts, kept };
}

/** Adds the objects of one kind to these lines, once the list is complete. Returns what was kept of them. */
async function countKind<T>(
  api: Api,
  resource: Resource,
  lines: readonly Line<T>[],
  { keep, namespaces, allQuotas }: RecountOptions<T>,
): Promise<T[]> {
  const evaluator = evaluatorOf(resource);
  async function* pages(): AsyncGenerator<Pick<Page, 'items'>> {
    if (allQuotas && sameKind(resource, RESOURCE_QUOTA)) yield { items: allQuotas };
    else
      for (const namespace of namespaces ?? namespacesToList(lines.map(({ namespace }) => namespace)))
        yield* api.pages(resource, { namespace, metadataOnly: !evaluator });
  }
  const { parts, kept } = await relisting(async () => {
    const parts = lines.map((line): Part<T> => ({
      ...line,
      isPlain: !!countedBy(line.key),
      isMet: false,
      sum: ZERO,
      charges: [],
      lapsedAt: 0,
    }));
    const partsIn = groupBy(parts, (part) => part.namespace);
    const kept: T[] = [];
    for await (const { items } of pages()) {
      const now = api.now();
      for (const object of items) {
        const local = partsIn.get(object.metadata.namespace) ?? [];
        const holder = keep?.(object);
        if (holder !== undefined) kept.push(holder);
        const usage = local.length ? evaluator?.usage(object, now) : undefined;
        const lapsesAt = evaluator?.lapsesAt?.(object) ?? Infinity;
        for (const part of local.filter(({ requirements }) => isInScope(requirements, object, evaluator))) {
          part.isMet = true;
          if (lapsesAt < now) part.lapsedAt = Math.max(part.lapsedAt, lapsesAt);
          const amount = part.isPlain ? amountOf(1) : usage?.get(part.key);
          if (!amount?.nanos) continue;
          part.sum = addQuantities(part.sum, amount);
          if (holder !== undefined) part.charges.push({ holder, amount });
        }
      }
    }
    return { parts, kept };
  });

  for (const { count, sum, charges, lapsedAt } of parts) {
    if (lapsedAt) count.lapsedAt = lapsedAt;
    count.sum = addQuantities(count.sum, sum);
    count.charges = count.charges.concat(charges);
  }
  const met = parts.filter(({ isMet }) => isMet);
  if (evaluator) await doubtInexact(api, evaluator, met);
  return kept;
}

/** For the lines whose quotas have an object of the evaluator's kind. */
async function doubtInexact(api: Api, { kind, inexact }: Evaluator, lines: readonly Line<unknown>[]): Promise<void> {
  const concerned = lines.filter(({ key }) => inexact?.concerns(key));
  if (!inexact || concerned.length === 0) return;
  const why = `${formatKind(kind)} may be charged to it as well`;
  try {
    const keys = await inexact.keysIn(api);
    const doubtful = concerned.filter(({ key }) => keys.includes(key));
    leaveGap(doubtful, { why });
  } catch (error) {
    leaveGap(concerned, { why, error });
  }
}

function leaveGap(lines: readonly Pick<Line<unknown>, 'count'>[], gap: Gap): void {
  for (const { count } of lines) count.gap ??= gap;
}
