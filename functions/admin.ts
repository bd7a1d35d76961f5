import * as z from 'zod';
import { ConfigError } from '../shared/errors.js';
import { runFor } from '../shared/queue/run.js';
import { fanOut } from '../shared/queue/sweep.js';
import { bearerToken, emailIn } from './bearer.js';
import { parseRequest } from './request.js';
import { serve } from './serve.js';

const name = z.string().min(1);
const flag = z.boolean();
const request = z
  .strictObject({
    cluster: name,
    rule: name,
    namespace: name,
    name,
    only: z.array(name),
    apply: flag,
    force: flag,
    all: flag,
    async: flag,
  })
  .partial();

const NOT_ENFORCING = { message: 'apply was asked for, but the config says mode: dry-run, so nothing is written' };

/** A sweep by hand. It always answers 200, because `gcloud functions call` hides the body of any other answer. */
export const admin = serve(
  async (given, body, http) => {
    const invocation = { ...given, actor: emailIn(bearerToken(http)) };
    const { cluster, rule, namespace, name, only, apply = false, force, all, async } = parseRequest(request, body);
    if (only && async) throw new ConfigError('only and async do not go together: a plan is applied inline');
    const scope = { cluster, rules: rule === undefined ? undefined : [rule], namespace, name, only };
    const report = async
      ? (await fanOut(invocation, scope, { apply, force })).report
      : (await runFor(invocation, 'admin', [scope], { apply, force, all, buckets: true })).report;
    const refused = apply && !invocation.enforce;
    return {
      status: 200,
      report: refused ? { ...report, warnings: [NOT_ENFORCING, ...(report.warnings ?? [])] } : report,
    };
  },
  { always: 200 },
);
