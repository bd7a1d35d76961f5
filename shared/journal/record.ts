import type { KubeObject } from '../cluster/objects.js';

export const ACTIONS = ['delete', 'removeEntries', 'removeFinalizer', 'setTotal'] as const;
export type Action = (typeof ACTIONS)[number];

export interface RemovedEntry {
  /** The ledger's dotted path, with the index of each list on the way: `spec.groups[1].members`. */
  readonly path: string;
  /** An index in a list, or a key in a map. */
  readonly key: number | string;
  readonly entry: unknown;
  /** The path of the field that counts the ledger. */
  readonly count?: string | undefined;
  /** The map that totals the ledger, and the CEL for an entry's share. */
  readonly total?: { readonly path: string; readonly amounts: string } | undefined;
  /** The fields and finalizers that went with the ledger's last entry. `before` has their values. */
  readonly whenEmpty?: { readonly remove: readonly string[]; readonly finalizers: readonly string[] } | undefined;
}

/** One attempted release. It is stored before the write is sent, so it doesn't say whether the write succeeded. */
export interface JournalRecord {
  readonly version: 1;
  readonly id: string;
  readonly runId: string;
  readonly time: string;
  readonly cluster: string;
  /** See `clusterIdOf`. Records of earlier releases have none. */
  readonly clusterId?: string | undefined;
  readonly rule: string;
  readonly action: Action;
  /** See `beforeOf`. Earlier releases stored the whole holder. */
  readonly before: KubeObject;
  readonly removed?: readonly RemovedEntry[] | undefined;
}

export interface Journal {
  /** Resolves only once the record would survive a crash. */
  append(record: JournalRecord): Promise<void>;
}
