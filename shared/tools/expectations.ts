import { formatRef } from '../cluster/names.js';
import { type KubeObject, refOf } from '../cluster/objects.js';
import { ConfigError } from '../errors.js';
import type { Outcome } from '../report/outcome.js';

export const EXPECT = 'kube-reclaim/expect';

/** For a holder that no rule may count, as when it fails `when`. */
export const NO_RECORD = 'none';

const IN_A_DRY_RUN: readonly Outcome[] = ['planned', 'live', 'waiting', 'kept', 'held', 'unknown', 'contested'];

/** The outcomes that a holder's annotation asks for, one for each record. Undefined if it has none. */
export function expectedOf(holder: KubeObject, place: string): Outcome[] | undefined {
  const words = holder.metadata.annotations?.[EXPECT]?.split(',').map((word) => word.trim());
  if (words?.join() === NO_RECORD) return [];
  return words?.map((word) => {
    const outcome = IN_A_DRY_RUN.find((known) => known === word);
    if (outcome) return outcome;
    const hint = ['released', 'corrected'].includes(word)
      ? 'A test is a dry run, so say planned'
      : `It takes ${IN_A_DRY_RUN.join(', ')}, with commas for a ledger, or ${NO_RECORD}`;
    throw new ConfigError(`${place}: ${formatRef(refOf(holder))}: ${EXPECT} can't be "${word}". ${hint}.`);
  });
}
