import { isTransient } from '../../cluster/fault.js';
import { messageOf } from '../../errors.js';
import { type Decision, spare } from '../../rules/decision.js';
import { describeUnproven, mappingToProve, surveyMappings } from '../../rules/mappings.js';
import type { Task } from '../task.js';
import type { Guard } from './guard.js';

/** A wrong field makes every owner look gone, so what is due under a mapping that never led to an object is held. */
export const proof: Guard = {
  question: 'Has the rule been seen to be right?',
  passed: 'it has, or needs no proof here',
  async check(task, due) {
    const { run, rule, heard, memory } = task;
    if (run.options.force) return due;
    // An object that is departing, or that an event names, has existed.
    const needsOf = ({ owners }: Decision): string[] =>
      owners
        .flatMap(
          (standing) => (!standing.departs && !heard.named(standing) && mappingToProve(rule.config, standing)) || [],
        )
        .filter((mapping) => !memory.proven.has(mapping));
    if (due.every((decision) => needsOf(decision).length === 0)) return due;

    const [seen, missing] = rule.config.remembers
      ? await Promise.all([memory.seen.read(), memory.missing.read()]).catch(() => [undefined, undefined])
      : [];
    // An earlier event may have named its owner. That speaks for this record alone, and only if it has no other.
    const isVouchedFor = ({ record, owners }: Decision): boolean =>
      owners.length === 1 && [seen, missing].some((table) => table?.has(memory.keyOf(record)));
    const lacksOf = (decision: Decision): string[] =>
      isVouchedFor(decision) ? [] : needsOf(decision).filter((mapping) => !seen?.has(memory.keyOfMapping(mapping)));
    const obstacle = await lookForProof(task, new Set(due.flatMap(lacksOf)));

    return due.map((decision) => {
      const [mapping] = lacksOf(decision);
      if (mapping === undefined) return decision;
      const { problem, fix } = describeUnproven(mapping);
      const text = `${problem}${obstacle ? `, as far as could be read (${obstacle.why})` : ''}; ${fix}`;
      return obstacle?.transient
        ? spare(decision, proof.question, { code: 'guard-unread', text, retryable: true })
        : spare(decision, proof.question, { code: 'unproven', text: `${text}, or use --force once` });
    });
  },
};

/** Goes through the rule's records in all namespaces, and notes the mappings that they prove. Returns what stood in the way. */
async function lookForProof(
  { run, api, rule, kinds, memory }: Task,
  wanted: ReadonlySet<string>,
): Promise<{ why: string; transient: boolean } | undefined> {
  if (wanted.size === 0) return undefined;
  try {
    const { unproven, unread } = await surveyMappings(api, rule, kinds, wanted);
    for (const mapping of wanted) if (!unproven.has(mapping)) memory.proven.add(mapping);
    return unread && { why: unread.detail, transient: true };
  } catch (error) {
    run.signal.throwIfAborted();
    return { why: messageOf(error), transient: isTransient(error) };
  }
}
