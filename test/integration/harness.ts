import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { systemClock } from '../../shared/clock.js';
import { defineConfig } from '../../shared/config/load.js';
import type { RunOptions } from '../../shared/reconcile/request.js';
import type { Report } from '../../shared/report/report.js';
import { withBuckets } from '../../shared/quota/buckets.js';
import { runToEnd } from '../../shared/reconcile/run.js';
import { createRuntime } from '../../shared/reconcile/runtime.js';
import type { Scope } from '../../shared/reconcile/scope/scope.js';
import { openEnvelope } from '../../shared/events/envelope.js';
import { handleMessage } from '../../shared/queue/message.js';
import { pushEnvelope, tempDir } from '../sandbox/index.js';

/** For a user's rule in a test that is about neither proof nor the memory: it releases on first sight. */
export const AT_ONCE = { trusted: true, confirmAfter: '0s' };

/** A config in enforce mode with a journal of its own. `server` is a cluster, or a proxy in front of one. */
export function configFor(server: { config(): object }, rules: (string | object)[], overrides: object = {}) {
  return {
    mode: 'enforce',
    clusters: [server.config()],
    journal: { file: join(tempDir(), 'journal.jsonl') },
    rules: rules.map((rule) => (typeof rule === 'string' ? { preset: rule } : rule)),
    ...overrides,
  };
}

export function journalAt(path: string): any[] {
  const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n') : [];
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

/** The product in this process, on clocks that a test can move. */
export function reclaimer(server: { config(): object }, rules: (string | object)[], overrides?: object) {
  const config = configFor(server, rules, overrides);
  let [ahead, skewed] = [0, 0];
  const runtime = createRuntime(defineConfig(config), {
    ...systemClock,
    now: () => Date.now() + ahead + skewed,
    timeOf: (date) => Date.parse(date) + ahead,
  });
  const invocation = { runtime, log: () => undefined, signal: new AbortController().signal, enforce: true };
  return {
    config,
    runtime,
    invocation,
    journal: () => journalAt(config.journal.file),
    /** Moves the local clock alone. */
    skew: (ms: number) => void (skewed += ms),
    /** Lets time pass, here and on the API server. */
    advance: (ms: number) => void (ahead += ms),
    /** Applies, unless the options say otherwise. */
    sweep: async (scope: Scope = {}, { buckets, ...options }: RunOptions & { buckets?: boolean } = {}) => {
      const [terms, go] = [{ apply: true, ...options }, (terms: RunOptions) => runToEnd(runtime, [scope], terms)];
      return (await (buckets ? withBuckets(runtime, terms, go) : go(terms))).report;
    },
    /** Delivers a message as `reconcile` would, and returns its report. */
    async event(data: unknown, attributes?: Record<string, string>): Promise<Report> {
      const delivery = openEnvelope(Buffer.from(JSON.stringify(pushEnvelope(data, attributes))));
      return (await handleMessage(invocation, delivery)).report;
    },
  };
}

/** Each listed holder's outcome, by its name. */
export function outcomes({ findings }: Pick<Report, 'findings'>): Record<string, string> {
  return Object.fromEntries(findings.map(({ holder, outcome }) => [holder.name, outcome]));
}

export const isWrite = ({ method }: { method: string }) => method !== 'GET';

export const MINUTE = 60_000;
