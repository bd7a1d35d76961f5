import * as z from 'zod';
import { Watcher } from '../shared/controller/watch.js';
import { workingTimeMs } from './environment.js';
import { parseRequest } from './request.js';
import { serve } from './serve.js';

const request = z.strictObject({ cluster: z.string().min(1), seconds: z.number().positive() }).partial();

/** Watches for a while. Calls are scheduled to overlap, so that one takes over before the last ends. */
export const watch = serve(async (invocation, body) => {
  const { cluster, seconds = Infinity } = parseRequest(request, body);
  const signal = AbortSignal.timeout(Math.ceil(Math.min(seconds * 1000, workingTimeMs())));
  return { status: 200, report: await new Watcher({ ...invocation, signal }, { cluster }).run() };
});
