import { type Api, relisting } from '../../cluster/api.js';
import { formatKind, type GroupKind } from '../../cluster/names.js';
import type { KubeObject, Resource } from '../../cluster/objects.js';
import { isObject } from '../../format/json.js';
import { valueAt } from '../../format/path.js';
import { addQuantities, type Quantity, ZERO } from '../../format/quantity.js';
import { groupBy } from '../../group-by.js';
import { amountOf } from '../amounts.js';
import { countedBy, evaluatorOf, kindsCharged } from './evaluators/index.js';
import { isInScope, type Requirement, requirementsOf } from './scopes.js';

export const RESOURCE_QUOTA: GroupKind = { group: '', kind: 'ResourceQuota' };

/** The recount of one key of one quota. */
export interface KeyCount<T> {
  sum: Quantity;
  /** Empty unless the caller keeps something of each object. */
  charges: { readonly holder: T; readonly amount: Quantity }[];
  /** Why the sum may be less than Kubernetes' own. */
  gap?: Gap;
}

export interface Gap {
  readonly why: string;
  readonly error?: unknown;
}

export interface Recount<T> {
  /** By the quota's UID, and then by the keys of its `spec.hard`. */
  readonly counts: ReadonlyMap<string, ReadonlyMap<string, KeyCount<T>>>;
  /** By kind, what was kept of each list that was read to its end. */
  readonly kept: ReadonlyMap<string, readonly T[]>;
}

export interface RecountOptions<T> {
  /** Kinds whose objects `keep` needs whole. */
  readonly whole?: (kind: GroupKind) => boolean;
  readonly keep?: (object: KubeObject) => T;
}

/** One key of one quota. */
interface Line<T> {
  readonly namespace: string | undefined;
  readonly key: string;
  readonly requirements: readonly Requirement[];
  readonly count: KeyCount<T>;
}

/**
 * Counts what ResourceQuotas are charged, as Kubernetes' quota controller does. Each kind is listed once: in the
 * quotas' namespace if they share one. No list is in memory as a whole, and one that fails leaves a gap in its keys only.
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

  const namespaces = new Set(quotas.map(({ metadata }) => metadata.namespace));
  const [namespace] = namespaces.size === 1 ? namespaces : [];
  const kept = new Map<string, T[]>();
  await Promise.all(
    Array.from(
      groupBy(wanted, ({ resource }) => formatKind(resource)),
      async ([kind, some]) => {
        const lines = some.map(({ line }) => line);
        try {
          kept.set(kind, await countKind(api, some[0].resource, namespace, lines, options));
        } catch (error) {
          leaveGap(lines, { why: `cannot list ${kind}`, error });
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
  namespace: string | undefined,
  lines: readonly Line<T>[],
  { keep, whole }: RecountOptions<T>,
): Promise<T[]> {
  const evaluator = evaluatorOf(resource);
  const metadataOnly = !(evaluator ?? whole?.(resource));
  const { parts, kept } = await relisting(async () => {
    const parts = lines.map((line) => ({ ...line, isPlain: !!countedBy(line.key), ...nothing<T>(), isMet: false }));
    const partsIn = groupBy(parts, (part) => part.namespace);
    const kept: T[] = [];
    for await (const { items } of api.pages(resource, { namespace, metadataOnly })) {
      for (const object of items) {
        const local = partsIn.get(object.metadata.namespace) ?? [];
        const holder = keep?.(object);
        if (holder !== undefined) kept.push(holder);
        const usage = local.length ? evaluator?.usage(object, api.now()) : undefined;
        for (const part of local.filter(({ requirements }) => isInScope(requirements, object, evaluator))) {
          part.isMet = true;
          const amount = part.isPlain ? amountOf(1) : usage?.get(part.key);
          if (!amount?.nanos) continue;
          part.sum = addQuantities(part.sum, amount);
          if (holder !== undefined) part.charges.push({ holder, amount });
        }
      }
    }
    return { parts, kept };
  });

  for (const { count, sum, charges } of parts) {
    count.sum = addQuantities(count.sum, sum);
    count.charges = count.charges.concat(charges);
  }
  const met = parts.filter(({ isMet, key }) => isMet && evaluator?.inexact?.concerns(key));
  if (met.length === 0 || !evaluator?.inexact) return kept;
  const why = `${formatKind(resource)} may be charged to it as well`;
  try {
    const keys = await evaluator.inexact.keysIn(api);
    leaveGap(
      met.filter(({ key }) => keys.includes(key)),
      { why },
    );
  } catch (error) {
    leaveGap(met, { why, error });
  }
  return kept;
}

function nothing<T>(): KeyCount<T> {
  return { sum: ZERO, charges: [] };
}

function leaveGap(lines: readonly Pick<Line<unknown>, 'count'>[], gap: Gap): void {
  for (const { count } of lines) count.gap ??= gap;
}
