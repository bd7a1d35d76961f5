import { spare } from '../../rules/decision.js';
import { LONGEST_WAIT_IN_RUN } from '../../rules/waiting.js';
import { isUnattended } from '../task.js';
import type { Guard } from './guard.js';
import { refused } from './memory.js';

/**
 * A memory that can be read and not written may have missed an owner's return, and another process may have heard of one
 * just now. So a remembered wait counts only after a conditional write has gone through with its time unchanged.
 */
export const memoryCurrent: Guard = {
  question: 'Is the memory up to date?',
  passed: 'a run that writes makes sure of that',
  async check(task, due) {
    const { rule, memory } = task;
    const { remembers, confirmAfter } = rule.config;
    if (!remembers || confirmAfter <= LONGEST_WAIT_IN_RUN || !isUnattended(task)) return due;
    const waited = new Map(due.filter(({ hasWaited }) => hasWaited).map((it) => [it, memory.keyOf(it.record)]));
    if (waited.size === 0) return due;
    try {
      const [before, after] = [
        await memory.missing.read(),
        await memory.missing.update(() => undefined, { always: true }),
      ];
      const verdict = { code: 'absence-unconfirmed', text: 'another run has just begun its wait anew' } as const;
      return due.map((decision) => {
        const key = waited.get(decision);
        return key === undefined || before.get(key) === after.get(key)
          ? decision
          : spare(decision, memoryCurrent.question, verdict);
      });
    } catch (error) {
      task.run.signal.throwIfAborted();
      return due.map((decision) =>
        waited.has(decision) ? spare(decision, memoryCurrent.question, refused(error)) : decision,
      );
    }
  },
};
