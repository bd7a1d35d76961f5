import { isTransient } from '../../cluster/fault.js';
import { messageOf } from '../../errors.js';
import { type Decision, isFinal, spare } from '../../rules/decision.js';
import type { Task } from '../task.js';

/** One reason not to release records whose owners are gone. */
export interface Guard {
  /** What `reclaim explain` prints, and its answer for a record that passes. */
  readonly question: string;
  readonly passed: string;
  /** Returns the decisions, with those that it spares made final. What it can't read, it throws. */
  check(task: Task, due: readonly Decision[]): readonly Decision[] | Promise<readonly Decision[]>;
}

/** A guard that can't answer spares every record. */
export async function askGuard(guard: Guard, task: Task, due: readonly Decision[]): Promise<readonly Decision[]> {
  const { question, passed } = guard;
  try {
    const decisions = await guard.check(task, due);
    if (!task.run.options.explain) return decisions;
    // A guard that had nothing of its own to say left the checks as they were.
    const before = new Set(due.map(({ checks }) => checks));
    return decisions.map((it) => (!isFinal(it) && before.has(it.checks) ? pass(it, question, passed) : it));
  } catch (error) {
    task.run.signal.throwIfAborted();
    return unanswered(guard, due, error);
  }
}

export function unanswered({ question }: Guard, due: readonly Decision[], error: unknown): Decision[] {
  const verdict = { code: 'guard-unread', text: messageOf(error), retryable: isTransient(error) } as const;
  return due.map((decision) => spare(decision, question, verdict));
}

/** Lets a record through, with an answer of its own. */
export function pass(decision: Decision, question: string, answer: string): Decision {
  return { ...decision, checks: [...decision.checks, { question, answer, passed: true }] };
}
