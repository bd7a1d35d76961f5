import { valueAt } from '../format/path.js';
import { formatQuantity, ONE, type Quantity } from '../format/quantity.js';
import { groupBy } from '../group-by.js';
import type { QuotaHeld } from '../report/report.js';
import { plural } from '../wording.js';
import { addAmounts, type Amounts, amountsIn } from './amounts.js';
import type { HeldRecord } from './decision.js';
import type { CommonConfig } from './schema.js';

/** A summary names this many quotas, and counts the rest. */
const MOST_NAMED = 3;

/** What a record takes up of quotas, by the rule's `holds`. This is only shown, so a record on which it fails holds none. */
export function quotaHeldBy(
  { holds }: CommonConfig,
  { holder, entry }: Pick<HeldRecord, 'holder' | 'entry'>,
): QuotaHeld[] {
  try {
    return (holds?.({ self: holder, entry: entry?.value }) ?? []).flatMap(heldIn);
  } catch {
    return [];
  }
}

function heldIn(item: unknown): QuotaHeld[] {
  const [part = 1, whole = 1] = (valueAt(item, ['share']) ?? []) as (number | bigint)[];
  return Array.from(amountsIn(valueAt(item, ['amounts'])), ([resource, amount]) => {
    const nanos = part < whole ? (amount.nanos * BigInt(part)) / BigInt(whole) : amount.nanos;
    const flavor = valueAt(item, ['flavors', resource]);
    const held = { quota: String(valueAt(item, ['quota'])), resource, ...(typeof flavor === 'string' && { flavor }) };
    return nanos > 0n ? { ...held, amount: formatQuantity({ ...amount, nanos }) } : [];
  }).flat();
}

/** "8 CPUs and 32Gi memory of ClusterQueue gpu". Empty if nothing is held. */
export function describeHeld(holds: readonly QuotaHeld[]): string {
  const list = new Intl.ListFormat('en-GB');
  const phrases = Array.from(
    groupBy(holds, ({ quota }) => quota),
    ([quota, some]) => {
      const sums: Amounts = new Map();
      for (const { resource, amount } of some) addAmounts(sums, amountsIn({ [resource]: amount }));
      return `${list.format(Array.from(sums, ([resource, sum]) => describeAmount(resource, sum)))} of ${quota}`;
    },
  );
  const more = phrases.length - MOST_NAMED;
  const rest = more > 0 ? `; and some of ${plural(more, 'more quota')}` : '';
  return phrases.slice(0, MOST_NAMED).join('; ') + rest;
}

function describeAmount(resource: string, amount: Quantity): string {
  const figure = formatQuantity(amount);
  return resource === 'cpu' ? `${figure} ${amount.nanos > ONE ? 'CPUs' : 'CPU'}` : `${figure} ${resource}`;
}
