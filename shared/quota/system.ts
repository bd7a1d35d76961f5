import type { GroupKind } from '../cluster/names.js';
import type { KubeObject } from '../cluster/objects.js';
import { addQuantities, parseQuantity, ZERO } from '../format/quantity.js';
import type { KeyCount } from '../rules/recount/recount.js';
import type { QuotaReader } from './reader.js';
import type { Holding } from './report.js';

/** What a file under `systems/` exports, and its index lists. */
export interface QuotaSystem {
  /** Those of its quotas. */
  readonly kinds: readonly GroupKind[];
  /** What keeps their figures, as in "the quota controller has fallen behind". */
  readonly controller: string;
  /** The preset that corrects a wrong figure, if one can. */
  readonly corrector?: string;
  /** The preset that releases its stale holders, if one can. */
  readonly releaser?: string;
  /** Reads each quota before what is charged to it. */
  read(reader: QuotaReader): Promise<CountedQuota[]>;
}

export interface CountedQuota {
  readonly object: KubeObject;
  readonly label?: string;
  readonly resources: readonly CountedResource[];
}

export interface CountedResource extends KeyCount<Holding> {
  readonly name: string;
  readonly flavor?: string | undefined;
  /** As the quota has them. */
  readonly hard: unknown;
  readonly reported: unknown;
}

/** Leaves out what is no amount, or none. */
export function addUp(shares: readonly { readonly holder: Holding; readonly amount: unknown }[]): KeyCount<Holding> {
  const charges = shares.flatMap(({ holder, amount: figure }) => {
    const amount = parseQuantity(figure);
    return amount?.nanos ? { holder, amount } : [];
  });
  return { charges, sum: charges.reduce((sum, { amount }) => addQuantities(sum, amount), ZERO) };
}
