import * as z from 'zod';
import { sweepFleet } from '../shared/queue/sweep.js';
import { parseRequest } from './request.js';
import { serve } from './serve.js';

// A caller who sends a scope means `admin`, and must not get a sweep of everything instead.
const request = z.strictObject({});

/** The scheduled sweep of the whole fleet. */
export const sweep = serve((invocation, body) => {
  parseRequest(request, body);
  return sweepFleet(invocation);
});
