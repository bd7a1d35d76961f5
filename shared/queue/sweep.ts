import { randomUUID } from 'node:crypto';
import { makeReport, remarkOn, type ReportParts } from '../report/report.js';
import type { Scope } from '../reconcile/scope/scope.js';
import type { RunOptions } from '../reconcile/request.js';
import { planWork } from '../reconcile/scope/work.js';
import { ConfigError } from '../errors.js';
import type { OwnMessage } from '../events/messages.js';
import { logRemarks } from '../report/sinks/log.js';
import { plural } from '../wording.js';
import type { Invocation, Reply } from './invocation.js';
import { pubsubQueue, type Queue } from './queue.js';
import { missedProjects } from './requeue.js';
import { runFor } from './run.js';

/** As shards where there is Pub/Sub, and inline where there is none. 503 asks for the whole sweep again. */
export async function sweepFleet(invocation: Invocation, scope: Scope = {}): Promise<Reply> {
  if (invocation.runtime.config.pubsub) return fanOut(invocation, scope, { apply: true });
  const { report, requeue } = await runFor(invocation, 'sweep', [scope], { sweepId: randomUUID(), buckets: true });
  return { status: missedProjects(report.errors, invocation.signal) ? 503 : 200, report, requeue };
}

/** Publishes one shard for each control plane and rule, so that each has its own deadline and its own retries. */
export async function fanOut(
  invocation: Invocation,
  scope: Scope,
  { apply = false, force }: RunOptions,
): Promise<Reply> {
  const { runtime, signal, enforce } = invocation;
  const queue = pubsubQueue(runtime);
  if (!queue) throw new ConfigError('sweeping as shards needs pubsub in the config');
  const sweepId = randomUUID();
  // A shard that was asked for as a dry run stays one, even if the mode changes while it is queued.
  const common = {
    version: 1,
    type: 'shard',
    sweepId,
    namespace: scope.namespace,
    name: scope.name,
    apply: apply && enforce,
    force,
  } as const;

  const { work, errors, skipped } = await planWork(runtime, scope, signal);
  const shards = work.flatMap(({ plane, rules }) =>
    rules.map(({ config }) => ({ ...common, cluster: plane.name, rule: config.name })),
  );
  return publishShards(invocation, queue, shards, { sweepId, dryRun: !common.apply, errors, skipped });
}

/** `errors` and `skipped` are what came of finding the shards. 503 asks for all of them again. */
export async function publishShards(
  { log, signal }: Invocation,
  queue: Queue,
  shards: readonly OwnMessage[],
  { sweepId, errors = [], ...parts }: ReportParts & { readonly sweepId?: string },
): Promise<Reply> {
  const results = await Promise.allSettled(shards.map((shard) => queue.add(shard)));
  const refused = results.filter((result) => result.status === 'rejected');
  const unsent = refused[0] ? [remarkOn({}, refused[0].reason, `publish ${plural(refused.length, 'shard')}`)] : [];

  const report = {
    ...makeReport({ ...parts, errors: [...errors, ...unsent] }),
    ...(sweepId && { sweepId }),
    shards: shards.length - refused.length,
  };
  logRemarks(log, report);
  log(report.ok ? 'INFO' : 'WARNING', `published ${plural(report.shards, 'shard')}`, {
    event: 'fan-out',
    sweepId,
    shards: report.shards,
    ok: report.ok,
  });
  return { status: refused.length || missedProjects(errors, signal) ? 503 : 200, report };
}
