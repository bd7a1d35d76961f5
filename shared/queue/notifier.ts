import type { Runtime } from '../reconcile/runtime.js';
import { Notifier, type NotifierOptions } from '../report/sinks/notifications/notifier.js';

/** The notifier for a runtime's config. With no targets, it does nothing. */
export function notifierFor(
  { config, clock }: Runtime,
  options: Pick<NotifierOptions, 'log' | 'sweepLine' | 'signal' | 'onAttempt'>,
): Notifier {
  const rules = config.rules.map(({ name }) => name);
  return new Notifier({ ...options, targets: config.notify, namespace: config.state.namespace, rules, clock });
}
