import { addQuantities, formatQuantity, parseQuantity, ZERO } from '../format/quantity.js';
import type { QuotaResource } from './report.js';

/** What part of the whole a figure is. Of a limit of nothing, any figure is all. Undefined if either is missing. */
export function shareOf(figure: string | undefined, whole: string | undefined): number | undefined {
  const [part, all] = [parseQuantity(figure), parseQuantity(whole)];
  if (!part || !all) return undefined;
  return all.nanos > 0n ? Number(part.nanos) / Number(all.nanos) : 1;
}

/** From 1 on, the quota refuses more. */
export function fullness({ reported, hard }: Pick<QuotaResource, 'reported' | 'hard'>): number | undefined {
  return shareOf(reported, hard);
}

/** By how much the reported figure is too high, or too low if negative. Undefined if it is right, or either is missing. */
export function excessOf({ reported, actual }: Pick<QuotaResource, 'reported' | 'actual'>): string | undefined {
  const [stated, counted] = [parseQuantity(reported), parseQuantity(actual)];
  if (!stated || !counted || stated.nanos === counted.nanos) return undefined;
  return formatQuantity({ nanos: stated.nanos - counted.nanos, binary: stated.binary || counted.binary });
}

export function sumOfFigures(some: readonly { readonly amount: string }[]): string {
  return formatQuantity(some.reduce((sum, { amount }) => addQuantities(sum, parseQuantity(amount) ?? ZERO), ZERO));
}

export function largestFirst<T extends { readonly amount: string }>(some: readonly T[]): T[] {
  const sized = some.map((item) => ({ item, nanos: parseQuantity(item.amount)?.nanos ?? 0n }));
  return sized.sort((a, b) => Number(b.nanos - a.nanos)).map(({ item }) => item);
}
