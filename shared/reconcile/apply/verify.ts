import { isTransient } from '../../cluster/fault.js';
import { WHOLE_PLANE } from '../../cluster/pauses.js';
import { messageOf } from '../../errors.js';
import { isChange } from '../../report/outcome.js';
import { remarkOn } from '../../report/report.js';
import { toSinks } from '../../report/sink.js';
import { amend, type Decision, isFinal } from '../../rules/decision.js';
import type { Failure, Verified, VerifyContext } from '../../rules/rule.js';
import { settle, type Task } from '../task.js';
import { graceFor } from './grace.js';
import type { Attempt } from './pending.js';
import { deedOf, receiptsFor } from './receipts.js';

/** Has the rule look again at what a wave of writes did, and hands the end of each to the findings and to the sinks. */
export async function verify(task: Task, attempts: readonly Attempt[]): Promise<void> {
  const { run, plane, found } = task;
  settle(
    task,
    attempts.flatMap(({ spared = [] }) => spared),
  );
  const written = attempts.flatMap(({ written = [] }) => written);
  const { decisions, failures } = await verifiedByRule(task, written);
  settle(task, decisions);
  report(task, failures);

  const final = decisions.filter(isFinal);
  const receipts = receiptsFor(
    task,
    attempts.flatMap(({ sent }) => sent ?? []),
    final,
  );
  const wave = { plane, receipts, deeds: final.filter(isChange).map((decision) => deedOf(task, decision)) };
  for (const message of await toSinks(run.sinks, (sink) => sink.wrote?.(wave))) found.warnings.push({ message });
}

/** Has the rule clear the annotations of its own that it no longer needs. Under the brake, not even that is written. */
export async function clearStamps(task: Task): Promise<void> {
  const { api, rule, found, stamped } = task;
  if (api.options.writable && stamped.length && !found.counts.held)
    report(task, await rule.clearStamps?.(stamped, verifyContext(task)));
}

/** For the work that follows a write, which goes on for a while after the run was stopped. */
export function verifyContext(task: Task): VerifyContext {
  const { run, api, resource } = task;
  const { clock, pauses } = run.runtime;
  const isPaused = async (namespace = WHOLE_PLANE): Promise<boolean> => {
    const reasons = await pauses.read(api, [WHOLE_PLANE, namespace]);
    return (await api.plane.frozen?.()) !== undefined || reasons.has(WHOLE_PLANE) || reasons.has(namespace);
  };
  const signal = graceFor('followUps', run.signal);
  return { api: api.with({ signal, cutOff: signal }), resource, clock, signal: run.signal, isPaused };
}

async function verifiedByRule(task: Task, written: readonly Decision[]): Promise<Verified> {
  try {
    return (
      (written.length ? await task.rule.verify?.(written, verifyContext(task)) : undefined) ?? { decisions: written }
    );
  } catch (error) {
    const remark = `the look after the write failed: ${messageOf(error)}`;
    return {
      decisions: written.map((it) =>
        it.outcome === 'failed' ? it : amend(it, 'unverified', remark, isTransient(error)),
      ),
    };
  }
}

function report({ place, found }: Task, failures: readonly Failure[] = []): void {
  for (const { error, doing } of failures) found.errors.push(remarkOn(place, error, doing));
}
