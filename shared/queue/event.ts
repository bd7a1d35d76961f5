import type { Report } from '../report/report.js';
import type { Scope } from '../reconcile/scope.js';
import type { HintedScope } from '../events/messages.js';
import type { Invocation } from './invocation.js';
import { runLogged } from './logged.js';
import { runInTurn } from './merge.js';

/** After this long, a record that is still waiting is left to the sweep. */
export const RECHECK_FOR_MS = 15 * 60_000;

export interface Reconciled {
  readonly report: Report;
  /** The scopes that need a recheck. */
  readonly again: HintedScope[];
}

/** Reconciles what an event points at, as far as that lies `within` a scope. */
export async function reconcileEvent(
  invocation: Invocation,
  trigger: 'event' | 'recheck',
  scopes: readonly HintedScope[],
  within: Scope = {},
): Promise<Reconciled> {
  const limited = scopes.map((scope) => ({ ...within, ...scope }));
  const [scope, another] = limited;
  // A message about several control planes is a batch already.
  const report = await (scope && !another
    ? runInTurn({ invocation, trigger, scope })
    : runLogged(invocation, trigger, limited));
  // The run that stamped a resting total has asked for its recheck.
  const findings = report.findings.filter(({ resting }) => !resting || trigger === 'recheck');
  const open = [
    ...findings.filter(({ outcome, retryable }) => outcome === 'waiting' || retryable),
    ...report.errors.filter(({ retryable }) => retryable),
  ];
  const clusters = new Set(open.map(({ cluster }) => cluster));
  return { report, again: scopes.filter(({ cluster }) => report.unfinished ?? clusters.has(cluster)) };
}
