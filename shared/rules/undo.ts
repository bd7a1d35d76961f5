import type { Api } from '../cluster/api.js';
import type { ObjectRef } from '../cluster/names.js';
import type { Resource } from '../cluster/objects.js';
import type { JournalRecord } from '../journal/record.js';
import type { Code } from '../report/codes.js';
import type { DeviceUse } from './undo-devices.js';

export interface UndoContext {
  readonly api: Api;
  readonly resource: Resource;
  /** Shared by all holders of the control plane. */
  readonly devices: DeviceUse;
  /** The newest journal record of one holder and one action. */
  readonly newest: JournalRecord;
  /** All of them, newest first, repeats included. Each is loaded in its turn, as together they may not fit in memory. */
  readonly history: () => Iterable<JournalRecord>;
}

/** What is kept of a journal record once its body has been read. */
export type Release = Pick<JournalRecord, 'id' | 'runId' | 'time' | 'rule'>;

/** What became of one claim or entry. */
export interface Undone {
  readonly code: Code;
  readonly reason: string;
  readonly entry?: string;
  readonly owners?: readonly ObjectRef[];
  /** The write that took it, where that may not be the newest. */
  readonly release?: Release;
  /** The holder's UID, if that is new. */
  readonly uid?: string;
  /** What did not come back with it, and why. */
  readonly lacks?: string | undefined;
  /** For what was written: reads it again, and says what is wrong with the end state, if anything is. */
  readonly whatFailed?: (() => Promise<string | undefined>) | undefined;
}

export const REMOVED_AGAIN = 'it was put back, but something removed it again';

export function releaseOf({ id, runId, time, rule }: JournalRecord): Release {
  return { id, runId, time, rule };
}

export function releasedBy({ runId, time }: Pick<Release, 'runId' | 'time'>): string {
  return `released at ${time} by run ${runId}`;
}
