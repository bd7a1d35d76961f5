import { reconcile } from './reconcile.js';
import type { ReconcileRequest, Run } from './request.js';
import { type Found, nothingFound, type Result, resultOf } from './result.js';
import { heardIn } from './scope/heard.js';
import { holderKindsIn } from './scope/holder-kind.js';
import type { Scope } from './scope/scope.js';
import { type Selector, selectorFor } from './scope/selector.js';
import type { Work } from './scope/work.js';
import type { Rule } from '../rules/rule.js';
import { locally } from './task.js';

/** One rule's turn at a control plane's share of the scope, whose hints have been resolved. */
export async function takeTurn(run: Run, work: Work, rule: Rule): Promise<Result> {
  const found = nothingFound();
  const request = await requestFor(run, work, rule, selectorFor(rule, work), found);
  return resultOf([found, ...(await inSlices(request))], run.signal);
}

/** Undefined if the rule has nothing to do here. If there is more to say about that, it is added to `found`. */
export async function requestFor(
  run: Run,
  work: Work,
  rule: Rule,
  selector: Selector | undefined,
  found: Found,
  kindsIn: Scope = work.scope,
): Promise<ReconcileRequest | undefined> {
  if (!selector) return undefined;
  const { plane, scope } = work;
  const place = { cluster: plane.name, rule: rule.config.name };
  const kinds = await locally({ run, found, place }, () =>
    holderKindsIn({ ...work, scope: kindsIn }, rule, found, run.signal),
  );
  return kinds && { run, plane, rule, kinds, scope, selector, heard: heardIn(scope, run.runtime.clock) };
}

export async function inSlices(first: ReconcileRequest | undefined): Promise<Result[]> {
  const results: Result[] = [];
  for (let request = first; request;) request = goOn(request, await reconcile(request), results);
  return results;
}

/** Adds the result, and returns the request that continues it. A shard, which has a deadline, leaves that to the queue. */
export function goOn(request: ReconcileRequest, result: Result, results: Result[]): ReconcileRequest | undefined {
  const { run, scope } = request;
  const resume = run.signal.aborted || scope.readUntil !== undefined ? undefined : result.next;
  results.push(resume ? { ...result, next: undefined } : result);
  return resume && { ...request, scope: { ...scope, resume } };
}
