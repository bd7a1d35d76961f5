/** In the order in which a reader should meet them. The first four make a run not `ok`. */
export const OUTCOMES = [
  'failed',
  'held',
  'contested',
  'unknown',
  'restored',
  'released',
  'corrected',
  'planned',
  'waiting',
  'kept',
  'live',
] as const;

export type Outcome = (typeof OUTCOMES)[number];

export function isTrouble(outcome: Outcome): boolean {
  return OUTCOMES.indexOf(outcome) <= OUTCOMES.indexOf('unknown');
}

export function isChange({ outcome }: { outcome: Outcome }): boolean {
  return outcome === 'released' || outcome === 'corrected' || outcome === 'restored';
}
