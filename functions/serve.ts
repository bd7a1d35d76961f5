import type { HttpFunction, Request } from '@google-cloud/functions-framework';
import type { Domain } from 'node:domain';
import { buffer } from 'node:stream/consumers';
import type { ScanReport } from '../shared/report/problem.js';
import { failedReport, type Report } from '../shared/report/report.js';
import { ConfigError, messageOf } from '../shared/errors.js';
import { structuredLog as log } from '../shared/log.js';
import type { Invocation, Reply } from '../shared/queue/invocation.js';
import { bearerToken } from './bearer.js';
import { isAllowed } from './callers.js';
import { instance, workingTimeMs } from './environment.js';

export type Handler = (invocation: Invocation, body: Buffer, request: Request) => Promise<Reply<Report | ScanReport>>;

interface ServeOptions {
  /** Answers with this status whatever happens. */
  readonly always?: number;
  /** Its callers are strangers, who learn nothing about the deployment from an error. */
  readonly public?: boolean;
  /** Whether the handler checks its callers itself. Otherwise it relies on IAM. */
  readonly checksCallers?: () => boolean;
}

const MOST_LISTED = 1000;
const STRANGER = 'off Cloud Run, call from this machine, or send RECLAIM_TOKEN as "Authorization: Bearer TOKEN"';

/** Gives a handler its runtime and its deadline. Nothing escapes: the framework would end every request in flight. */
export function serve(handler: Handler, options: ServeOptions = {}): HttpFunction {
  return async (request, response) => {
    // The framework runs each call in a domain, which taxes every promise. Calls share runs, so it would blame the wrong one.
    (process as { domain?: Domain | null }).domain?.exit();
    // A health check or a crawler must not start a sweep.
    if (request.method !== 'POST') {
      response.status(405).set('Allow', 'POST').json(failedReport('only POST is allowed'));
      return;
    }
    const caller = { address: request.socket.remoteAddress, headers: request.headers, token: bearerToken(request) };
    if (!options.checksCallers?.() && !isAllowed(caller, process.env)) {
      response.status(401).json(failedReport(STRANGER));
      return;
    }
    const [timeUp, deadline] = [new AbortController(), Date.now() + workingTimeMs()];
    const timer = setTimeout(() => timeUp.abort(new Error('the deadline is near')), workingTimeMs());
    let configured = false;
    let reply: Reply<Report | ScanReport>;
    try {
      const { runtime, sinks } = instance();
      configured = true;
      const enforce = runtime.config.mode === 'enforce';
      const invocation = { runtime, log, sinks, signal: timeUp.signal, deadline, enforce };
      reply = await handler(invocation, await bodyOf(request), request);
    } catch (error) {
      const isCallers = configured && error instanceof ConfigError;
      log(isCallers ? 'WARNING' : 'ERROR', messageOf(error), { event: isCallers ? 'refusal' : 'error' });
      reply = {
        status: isCallers ? 400 : 500,
        report: failedReport(options.public && !isCallers ? 'internal error' : error),
      };
    } finally {
      clearTimeout(timer);
    }
    response
      .status(options.always ?? reply.status)
      .type('json')
      .end(bodyFor(reply.report));
  };
}

/** The framework leaves a body with no Content-Type unread. Taken for an empty one, it would mean "everything". */
async function bodyOf(request: Request): Promise<Buffer> {
  return request.rawBody ?? (request.readable ? buffer(request) : Buffer.alloc(0));
}

const bodies = new WeakMap<object, Buffer>();

/** Events that share a run share its report, which is then written out once. */
function bodyFor(report: Report | ScanReport): Buffer {
  const body = bodies.get(report) ?? Buffer.from(JSON.stringify(cut(report)));
  bodies.set(report, body);
  return body;
}

function cut(report: Report | ScanReport): object {
  const [key, items] = 'findings' in report ? ['findings', report.findings] : ['problems', report.problems];
  const truncated = items.length - MOST_LISTED;
  return truncated > 0 ? { ...report, [key]: items.slice(0, MOST_LISTED), truncated } : report;
}
