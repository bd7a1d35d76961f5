import type { ObjectRef } from '../cluster/names.js';
import type { Outcome } from '../report/outcome.js';
import type { Action } from './record.js';

/** Whether a write took effect. It is `unknown` when the reply was lost and no later read settled the matter. */
export const WRITTEN = ['yes', 'no', 'unknown'] as const;
export type Written = (typeof WRITTEN)[number];

/** What became of one attempt in the journal. It names objects and never quotes them. */
export interface Receipt {
  readonly version: 1;
  /** The attempt's. A restore's receipt has that of the attempt which it undoes. */
  readonly id: string;
  readonly runId: string;
  /** The attempt's, so that `--since` and `--until` never part a receipt from its journal record. */
  readonly time: string;
  readonly cluster: string;
  readonly clusterId?: string | undefined;
  readonly rule: string;
  readonly action: Action | 'restore';
  readonly written: Written;
  readonly outcome: Outcome;
  readonly reason: string;
  readonly holder: ObjectRef;
  /** Those of each record in turn, so an owner with two entries stands here twice. */
  readonly owners: readonly ObjectRef[];
  /** How many records the write covered: one, or for a ledger each entry. */
  readonly records: number;
  /** What started the run, such as `event`, `sweep` or `cli`. */
  readonly trigger: string;
  /** Who started it. */
  readonly actor: string;
}

/** Stores a whole batch, as each call costs a write or a round trip. A failure is worth a warning and no more. */
export type Receipts = (receipts: readonly Receipt[]) => Promise<void>;

/** A delete that the server accepted is a release, also if a finalizer kept the holder or the second look failed. */
export function carriedOut({ action, written, outcome }: Receipt): Outcome {
  const isAccepted = action === 'delete' && written === 'yes';
  return isAccepted && (outcome === 'waiting' || outcome === 'unknown') ? 'released' : outcome;
}

const SUFFIX = '.receipts';

export function receiptsFileOf(journalFile: string): string {
  return journalFile + SUFFIX;
}

export function isReceiptsFile(file: string): boolean {
  return file.endsWith(SUFFIX);
}
