import { formatDuration } from '../../format/duration.js';
import { valueAt } from '../../format/path.js';
import { type Check, type Facts, NO_TIME, notMarkedKeep, notTerminating } from '../checks.js';
import type { CorrectionConfig } from './schema.js';
import { LAST_ATTEMPT } from './stamp.js';
import type { Comparison } from './compare.js';

interface TotalFacts extends Facts {
  readonly comparison: Comparison;
}

export function correctionChecks({ retryAfter }: CorrectionConfig): Check<TotalFacts>[] {
  return [notMarkedKeep, notTerminating, isKnown, isComputed, isWrong, isRested(retryAfter)];
}

const isKnown: Check<TotalFacts> = {
  question: 'Is the true total known?',
  ask: ({ comparison }) =>
    'unknown' in comparison
      ? { code: 'total-unknown', text: comparison.unknown, retryable: comparison.retryable }
      : { text: 'every member has reported' },
};

const isComputed: Check<TotalFacts> = {
  question: 'Does the rule compute its figures?',
  ask({ comparison }) {
    if ('unknown' in comparison || comparison.uncounted.size === 0) return undefined;
    const text = Array.from(comparison.uncounted, ([key, { uncounted }]) => `${key} is left alone: ${uncounted}`).join(
      '; ',
    );
    return Object.keys(comparison.total.actual).length ? { text } : { code: 'not-computed', text };
  },
};

const isWrong: Check<TotalFacts> = {
  question: 'Does the reported total differ?',
  ask: ({ comparison }) =>
    describe(comparison) ? { text: describe(comparison) } : { code: 'total-right', text: 'the total is right' },
};

/** Waits between attempts, so that a controller which reverts every write isn't fought in a loop. */
function isRested(retryAfter: number): Check<TotalFacts> {
  return {
    question: 'Is an attempt due?',
    ask: ({ record, comparison, now }) => {
      if (Number.isNaN(now)) return NO_TIME;
      const age = now - Date.parse(record.holder.metadata.annotations?.[LAST_ATTEMPT] ?? '');
      if (!(Math.abs(age) < retryAfter)) return { text: 'none was made lately' };
      const text = `${describe(comparison)}; a correction was reverted, and the next is due in ${formatDuration(retryAfter - age)}`;
      return { code: 'reverted', text, resting: true };
    },
  };
}

export function describe(comparison: Comparison): string {
  if ('unknown' in comparison) return '';
  const { reported, actual } = comparison.total;
  const figure = (figures: object, key: string): string => (valueAt(figures, [key]) as string | undefined) ?? 'nothing';
  return Array.from(
    comparison.corrections.keys(),
    (key) => `${key} reads ${figure(reported, key)} and is ${figure(actual, key)}`,
  ).join(', ');
}
