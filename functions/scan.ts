import * as z from 'zod';
import { parseRequest } from './request.js';
import { serve } from './serve.js';

const request = z.strictObject({ cluster: z.string().min(1) }).partial();

/** The scheduled scan. Its code is loaded on demand, so that an event's cold start doesn't pay for it. */
export const scan = serve(async (invocation, body) => {
  const { cluster } = parseRequest(request, body);
  const { scanOnSchedule } = await import('../shared/queue/scan.js');
  return scanOnSchedule(invocation, cluster);
});
