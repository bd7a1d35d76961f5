import * as z from 'zod';
import { isDnsLabel } from '../shared/cluster/names.js';
import { failedReport } from '../shared/report/report.js';
import { parseRequest } from '../shared/queue/invocation.js';
import { BAD_TOKEN, unblock as unblockTenant } from '../shared/queue/unblock.js';
import { bearerToken } from './bearer.js';
import { serve } from './serve.js';

const request = z.strictObject({
  cluster: z.string().min(1),
  namespace: z.string().refine(isDnsLabel, 'not a valid name'),
  dryRun: z.boolean().optional(),
});

/** A blocked tenant frees their own quota. */
export const unblock = serve(
  async (invocation, body, http) => {
    const token = bearerToken(http);
    if (!token) return { status: 401, report: failedReport(BAD_TOKEN) };
    return unblockTenant(invocation, { ...parseRequest(request, body), token });
  },
  { public: true, checksCallers: () => true },
);
