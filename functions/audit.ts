import { unescape } from 'node:querystring';
import type { Request } from '@google-cloud/functions-framework';
import { failedReport, makeReport, remarkOn } from '../shared/report/report.js';
import type { Runtime } from '../shared/reconcile/runtime.js';
import { ConfigError } from '../shared/errors.js';
import { decodeBytes } from '../shared/events/decode.js';
import { route } from '../shared/events/route.js';
import { isGlob } from '../shared/format/glob.js';
import { forward } from '../shared/queue/forward.js';
import { logRemarks } from '../shared/report/sinks/log.js';
import { bearerToken } from './bearer.js';
import { isSameToken } from './callers.js';
import { serve } from './serve.js';

/** An API server's audit webhook. It answers only once the events are stored, so that a failure makes the server retry. */
export const audit = serve(
  async (invocation, body, request) => {
    const secret = process.env.RECLAIM_AUDIT_TOKEN?.trim();
    if (secret !== undefined && !isSameToken(secret, bearerToken(request))) {
      return { status: 401, report: failedReport('send the shared token, as "Authorization: Bearer TOKEN"') };
    }

    const { runtime } = invocation;
    const cluster = clusterOf(request, runtime);
    const { events, problems, partly } = decodeBytes(body);
    if (problems[0] && !partly) throw new ConfigError(`unreadable batch: ${problems[0]}`);

    const routed = route(runtime, events, cluster);
    const warnings = [...problems, ...routed.problems].slice(0, 10).map((message) => ({ message }));
    const { published, errors } = await forward(invocation, routed.scopes).then(
      (published) => ({ published, errors: [] }),
      (error: unknown) => ({ published: 0, errors: [remarkOn({}, error)] }),
    );
    const report = { ...makeReport({ dryRun: !invocation.enforce, errors, warnings }), published };
    logRemarks(invocation.log, report);
    return { status: report.ok ? 200 : 503, report };
  },
  { public: true, checksCallers: () => process.env.RECLAIM_AUDIT_TOKEN !== undefined },
);

/** kube-apiserver drops the query of its webhook's URL and keeps the path, so the name may stand in either. */
function clusterOf({ query, path }: Request, { config, fleet }: Runtime): string | undefined {
  const inPath = /\/clusters\/(.+?)\/?$/.exec(path)?.[1];
  const name = query.cluster ?? (inPath && unescape(inPath));
  if (name === undefined && config.clusters.length === 1) return undefined;
  if (typeof name === 'string' && !isGlob(name) && fleet.rootOf(name)) return name;
  throw new ConfigError('name one of the configured clusters, as /clusters/NAME or ?cluster=NAME');
}
