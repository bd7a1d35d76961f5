import type { Api } from '../cluster/api.js';
import type { ObjectRef } from '../cluster/names.js';
import type { Resource } from '../cluster/objects.js';
import type { JournalRecord } from '../journal/record.js';
import type { Outcome } from '../report/outcome.js';

export interface UndoContext {
  readonly api: Api;
  readonly resource: Resource;
  /** The newest journal record of one holder and one action. */
  readonly newest: JournalRecord;
  /** All of them, newest first, repeats included. Each is loaded in its turn, as together they may not fit in memory. */
  readonly history: () => Iterable<JournalRecord>;
}

/** What is kept of a journal record once its body has been read. */
export type Release = Pick<JournalRecord, 'id' | 'runId' | 'time' | 'rule'>;

/** What became of one claim or entry. `live` means that it is there already. */
export interface Undone {
  readonly outcome: Outcome;
  readonly reason: string;
  readonly entry?: string;
  readonly owners?: readonly ObjectRef[];
  /** The write that took it, where that may not be the newest. */
  readonly release?: Release;
  /** The holder's UID, if that is new. */
  readonly uid?: string;
  /** What did not come back with it, and why. */
  readonly lacks?: string | undefined;
  /** Looks whether what was put back is still there. */
  readonly stayed?: () => Promise<boolean>;
}

export function releaseOf({ id, runId, time, rule }: JournalRecord): Release {
  return { id, runId, time, rule };
}

export function releasedBy({ runId, time }: Release): string {
  return `released at ${time} by run ${runId}`;
}
