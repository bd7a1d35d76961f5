import { randomUUID } from 'node:crypto';
import { Fault } from '../../cluster/fault.js';
import type { KubeObject } from '../../cluster/objects.js';
import { messageOf } from '../../errors.js';
import { beforeOf } from '../../journal/before.js';
import type { Write } from '../../rules/rule.js';
import type { Task } from '../task.js';

/** Which record of the journal stands for a write. */
export interface Journaled {
  readonly id: string;
  readonly time: string;
}

/** Stores the record of a write that is about to be sent, or throws. */
export type JournalWrite = (holder: KubeObject, write: Write) => Promise<Journaled>;

/** Once the journal has failed, later writes through the same function fail at once instead of waiting to learn the same. */
export function journalFor({ run, origin }: Task): JournalWrite {
  const { journal, clock } = run.runtime;
  let failure: Fault | undefined;
  return async (holder, write) => {
    if (failure) throw failure;
    try {
      if (!journal) throw new Error('no journal is configured');
      const [id, time] = [randomUUID(), new Date(clock.now()).toISOString()];
      const what = { action: write.action, before: beforeOf(holder, write), removed: write.removed };
      await journal.append({ version: 1, id, runId: run.id, time, ...origin, ...what });
      return { id, time };
    } catch (error) {
      throw (failure = new Fault(`not attempted: ${messageOf(error)}`, { transient: true }));
    }
  };
}
