import { finalizersOf, isTerminating, type KubeObject } from '../cluster/objects.js';
import { formatDuration } from '../format/duration.js';
import { type Code, outcomeOf } from '../report/codes.js';
import type { CheckResult } from '../report/report.js';
import type { Decision, HeldRecord, Standing } from './decision.js';

// The checks that several types share; each type's folder has its own, and the order in which they are asked. No check
// reads or writes, and a record is due only if every one lets it pass. `reclaim explain` prints the answers.

export const KEEP = 'kube-reclaim/keep';

export function isKept({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[KEEP] === 'true';
}

export interface Facts {
  readonly record: HeldRecord;
  readonly owners: readonly Standing[];
  /** When the reads of the owners began, on the server's clock. */
  readonly now: number;
}

export interface Verdict {
  readonly text: string;
  /** Set to spare the record. */
  readonly code?: Code;
  readonly retryable?: boolean | undefined;
  readonly resting?: boolean;
}

export interface Check<F extends Facts = Facts> {
  readonly question: string;
  /** Undefined where the question doesn't arise. */
  ask(facts: F): Verdict | undefined;
}

export const notMarkedKeep: Check = {
  question: 'May the holder be touched?',
  ask: ({ record }) =>
    isKept(record.holder)
      ? { code: 'marked-keep', text: `the holder is annotated ${KEEP}` }
      : { text: `it has no ${KEEP} annotation` },
};

export const notTerminating: Check = {
  question: 'Is the holder not being deleted already?',
  ask: ({ record: { holder } }) => {
    if (!isTerminating(holder)) return { text: 'it is not terminating' };
    const names = finalizersOf(holder).join(', ');
    const left = names && `, and its finalizers are left to their controllers: ${names}`;
    return { code: 'holder-terminating', text: `the holder is terminating${left}` };
  },
};

function noOwner(state: Standing['state'], code: Code, question: string, otherwise: string): Check {
  return {
    question,
    ask: ({ owners }) => {
      const found = owners.find((owner) => owner.state === state);
      if (found) return { code, text: found.detail, retryable: found.retryable };
      return owners.length ? { text: otherwise } : undefined;
    },
  };
}

export const allOwnersGone: readonly Check[] = [
  noOwner('live', 'in-use', 'Is no owner alive?', 'none was seen alive'),
  noOwner('unknown', 'owner-unknown', 'Was every read conclusive?', 'the server answered for each'),
  noOwner('excluded', 'owner-kind-excluded', 'Are the owners of kinds that the rule covers?', 'they are'),
  noOwner('namesake', 'namesake', 'Is no namesake using the record?', 'none is'),
  noOwner('terminating', 'owner-terminating', 'Has every owner finished terminating?', 'each is gone'),
];

export const NO_TIME: Verdict = {
  code: 'age-unknown',
  text: "no age can be told, as the server's replies have no Date header",
};

/** Spares a record until `needed` milliseconds have passed since a timestamp. */
export function lasted(
  needed: number,
  since: string | undefined,
  now: number,
  describe: (age: string) => string,
): Verdict {
  if (needed === 0) return { text: 'no wait applies' };
  if (Number.isNaN(now)) return NO_TIME;
  const age = now - Date.parse(since ?? '');
  if (Number.isNaN(age)) return { code: 'age-unknown', text: "the holder's timestamp can't be read" };
  const text = describe(formatDuration(age));
  return age >= needed ? { text } : { code: 'too-young', text: `${text}, and must wait ${formatDuration(needed)}` };
}

export function decide<F extends Facts>(checks: readonly Check<NoInfer<F>>[], facts: F): Decision<F['record']> {
  const { record, owners } = facts;
  const results: CheckResult[] = [];
  for (const check of checks) {
    const verdict = check.ask(facts);
    if (!verdict) continue;
    const { text, code, retryable, resting } = verdict;
    results.push({ question: check.question, answer: text, passed: !code });
    if (code)
      return { record, outcome: outcomeOf(code), code, reason: text, checks: results, owners, retryable, resting };
  }
  const reason = owners.map(({ detail }) => detail).join('; ') || (results.at(-1)?.answer ?? '');
  return { record, outcome: 'due', reason, checks: results, owners };
}
