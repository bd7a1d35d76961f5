import { setMaxListeners } from 'node:events';
import type { Config } from '../shared/config/schema.js';
import { checkApply } from '../shared/config/load.js';
import { createRuntime, type Runtime } from '../shared/reconcile/runtime.js';
import type { Scope } from '../shared/reconcile/scope/scope.js';
import type { Flags } from './flags.js';
import { note } from './render/terminal.js';
import { configFrom, selectedRules } from './settings.js';

export interface Session {
  readonly runtime: Runtime;
  readonly scope: Pick<Scope, 'cluster' | 'rules' | 'namespace'>;
  /** Fires at the first Ctrl-C or SIGTERM. */
  readonly signal: AbortSignal;
}

/** Runs a command's work, which says whether all is well, and sets the exit code by that. */
export async function inSession(
  flags: Flags,
  work: (session: Session) => Promise<boolean>,
  config: Config = configFrom(flags),
): Promise<void> {
  if (flags.apply) checkApply(config);
  const runtime = createRuntime(config);
  const interrupt = new AbortController();
  // Every request in flight listens to it.
  setMaxListeners(0, interrupt.signal);
  const stop = (): void => {
    if (interrupt.signal.aborted) process.exit(130);
    note('Stopping once the writes in flight are verified. Press Ctrl-C again to quit at once.');
    interrupt.abort(new Error('interrupted'));
  };
  process.on('SIGINT', stop).on('SIGTERM', stop);

  const scope = {
    cluster: flags.cluster,
    rules: selectedRules(flags, runtime.config.rules),
    namespace: flags.namespace,
  };
  process.exitCode = (await work({ runtime, scope, signal: interrupt.signal })) ? 0 : 1;
}
