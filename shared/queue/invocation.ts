import { type Report, withError } from '../report/report.js';
import type { Requeue } from '../reconcile/result.js';
import type { Runtime } from '../reconcile/runtime.js';
import type { Scope } from '../reconcile/scope/scope.js';
import { messageOf } from '../errors.js';
import type { Log } from '../log.js';
import type { Sink } from '../report/sink.js';
import { pubsubQueue, type Queue } from './queue.js';

/** What one call of a function, or one run of a command, works with. */
export interface Invocation {
  readonly runtime: Runtime;
  readonly log: Log;
  /** Beyond the log: metrics and notifications. */
  readonly sinks?: readonly Sink[] | undefined;
  /** Default: Pub/Sub, if the config has it. */
  readonly queue?: Queue | undefined;
  /** Events are reconciled only as far as they lie within this. */
  readonly within?: Pick<Scope, 'rules' | 'namespace'> | undefined;
  /** Fires when no new work should begin. */
  readonly signal: AbortSignal;
  /** When it will, on the runtime's clock. */
  readonly deadline?: number | undefined;
  /** Whether writes are allowed at all: `mode: enforce` for a function, `--apply` for a command. */
  readonly enforce: boolean;
  /** Who is calling, for receipts. */
  readonly actor?: string | undefined;
}

export interface Reply<Body = Report> {
  readonly status: number;
  readonly report: Body;
  readonly requeue?: Requeue | undefined;
}

export function queueOf({ queue, runtime }: Invocation): Queue | undefined {
  return queue ?? pubsubQueue(runtime);
}

/** Acknowledges a message only once what is left of its work is safely in another. */
export async function handOver(
  { log }: Invocation,
  reply: Omit<Reply, 'status'>,
  adding: Promise<unknown>,
): Promise<Reply> {
  try {
    await adding;
    return { ...reply, status: 200 };
  } catch (error) {
    log('ERROR', messageOf(error), { event: 'error', runId: reply.report.runId });
    return { ...reply, status: 503, report: withError(reply.report, messageOf(error)) };
  }
}
