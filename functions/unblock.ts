import * as z from 'zod';
import { isDnsLabel } from '../shared/cluster/names.js';
import { failedReport } from '../shared/report/report.js';
import { messageOf } from '../shared/errors.js';
import type { Reply } from '../shared/queue/invocation.js';
import { runFor } from '../shared/queue/run.js';
import { rightsOf, type TenantRights, TokenRejected } from '../shared/tools/tenant.js';
import { bearerToken } from './bearer.js';
import { parseRequest } from './request.js';
import { serve } from './serve.js';

const request = z.strictObject({
  cluster: z.string().min(1),
  namespace: z.string().refine(isDnsLabel, 'not a valid name'),
  dryRun: z.boolean().optional(),
});

const BAD_TOKEN = 'send your own Kubernetes token, as "Authorization: Bearer TOKEN"';

/** A blocked tenant frees their own quota. Refusals all read alike, so that none tells which clusters or kinds exist. */
export const unblock = serve(
  async (invocation, body, http) => {
    const { runtime, signal, log } = invocation;
    const token = bearerToken(http);
    if (!token) return { status: 401, report: failedReport(BAD_TOKEN) };
    const { cluster, namespace, dryRun } = parseRequest(request, body);
    const logFault = (error: unknown): void =>
      log('ERROR', `unblock: ${messageOf(error)}`, { event: 'error', cluster });
    const refuse = (status: number, message: string): Reply => {
      log('NOTICE', `unblock refused with ${status}`, { event: 'refusal', status, namespace });
      return { status, report: failedReport(message) };
    };

    let rights: TenantRights;
    try {
      rights = await rightsOf(runtime, { cluster, namespace, token }, signal);
    } catch (error) {
      if (error instanceof TokenRejected) return refuse(401, BAD_TOKEN);
      logFault(error);
      return { status: 503, report: failedReport('the cluster could not be asked; try again shortly') };
    }
    const { scope, actor, faults = [] } = rights;
    faults.forEach(logFault);
    if (!scope) return refuse(403, 'you may delete nothing that holds quota in that cluster and namespace');
    const { report } = await runFor(invocation, 'unblock', [scope], { buckets: true, apply: !dryRun, actor });
    return { status: 200, report };
  },
  { public: true, checksCallers: () => true },
);
