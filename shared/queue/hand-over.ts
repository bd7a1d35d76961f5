import type { Message } from '../bus/bus.js';
import type { Report } from '../report/report.js';
import { messageOf } from '../errors.js';
import type { Invocation, Reply } from './invocation.js';

/** Acknowledges a message only once what is left of its work is safely in another. */
export async function handOver(
  { runtime, log }: Invocation,
  report: Report,
  topic: string,
  message: Message,
): Promise<Reply> {
  try {
    await runtime.bus.publish(topic, message);
    return { status: 200, report };
  } catch (error) {
    log('ERROR', messageOf(error), { event: 'error', runId: report.runId });
    return { status: 503, report: withError(report, messageOf(error)) };
  }
}

export function withError(report: Report, message: string): Report {
  return { ...report, ok: false, errors: [...report.errors, { message }] };
}
