import { Api } from '../cluster/api.js';
import { formatKind, type ObjectRef } from '../cluster/names.js';
import { remarkOn } from '../report/report.js';
import type { Rule } from '../rules/rule.js';
import { mayConcern, resolveHints } from './hints.js';
import { type HolderKinds, renameWarning, resolveHolder } from './holder-kind.js';
import { reconcile } from './reconcile.js';
import { reconcileInOrder } from './release-first.js';
import type { Departing, ReconcileRequest, Run } from './request.js';
import { emptyResult, type Result, together } from './result.js';
import type { Scope } from './scope.js';
import { type Selector, selectorFor, withDeparting } from './selector.js';
import { FIRST_SLICE } from './slice.js';
import { locally } from './task.js';
import type { Work } from './work.js';

/** For events, a preset's system that wasn't installed this long ago is taken not to be installed now. */
const UNSERVED_MEMORY_MS = 30_000;

const NONE_DEPARTING: Departing = { all: new Set(), inDryRun: new Set() };

/** Turns a scope's share of one control plane into a request for each rule, and takes each to its end. */
export async function reconcilePlane(run: Run, work: Work): Promise<Result> {
  const { plane, rules } = work;
  const result = emptyResult();
  const scope = await locally({ run, result, place: { cluster: plane.name } }, () => resolveScope(run, work, result));
  if (!scope) return result;

  const selected = new Map(rules.map((rule) => [rule, selectorFor(rule, scope, plane.name)]));
  const requestFor = async (
    rule: Rule,
    selector: Selector | undefined,
    departing: Departing,
    result: Result,
  ): Promise<ReconcileRequest | undefined> => {
    const place = { cluster: plane.name, rule: rule.config.name };
    const kinds =
      selector &&
      (await locally({ run, result, place }, () => kindsOf(run, { ...work, scope }, rule, selector, result)));
    const slice = (selected.get(rule) && scope.slice) || FIRST_SLICE;
    return selector && kinds && { run, plane, rule, kinds, scope, selector, slice, departing };
  };

  // Side by side, so that they share their wait for `confirmAfter`. Each has its own turn once, with the first departures.
  const others = async (objects: readonly ObjectRef[], departing: Departing): Promise<Result> => {
    const turns = run.runtime.rules
      .filter((rule) => !rule.releaseFirst)
      .map(async (rule) => {
        const [selector, prepared] = [withDeparting(selected.get(rule), rule, objects), emptyResult()];
        const request = await requestFor(rule, selector, departing, prepared);
        selected.delete(rule);
        const own = together([prepared, ...(request ? await inSlices(request) : [])]);
        if (selector?.isForDeparting && (own.errors.length || own.next || run.signal.aborted))
          own.unfinished.push(rule.config.name);
        return own;
      });
    return together(await Promise.all(turns));
  };

  const first = rules
    .filter((rule) => rule.releaseFirst)
    .map((rule) => requestFor(rule, selected.get(rule), NONE_DEPARTING, result));
  const results = [result];
  let finalizers = (await Promise.all(first)).filter((request) => request !== undefined);
  do {
    const round = await reconcileInOrder(finalizers, others);
    finalizers = finalizers.flatMap((request, index) => continuation(request, round[index]) ?? []);
    results.push(...round);
  } while (finalizers.length);
  return together(results);
}

async function inSlices(first: ReconcileRequest): Promise<Result[]> {
  const results: Result[] = [];
  for (let request: ReconcileRequest | undefined = first; request; request = continuation(request, results.at(-1)))
    results.push(await reconcile(request));
  return results;
}

/** Takes `next` off the result, to go on with it in this run. A shard, which has a deadline, hands it on instead. */
function continuation(request: ReconcileRequest, result: Result | undefined): ReconcileRequest | undefined {
  const { run, scope } = request;
  const slice = result?.next;
  if (!slice || run.signal.aborted || scope.readUntil !== undefined) return undefined;
  result.next = undefined;
  return { ...request, slice };
}

async function resolveScope({ signal }: Run, { plane, scope, rules }: Work, result: Result): Promise<Scope> {
  signal.throwIfAborted();
  if (!scope.hints) return scope;
  const relevant = scope.hints.filter((hint) => rules.some((rule) => mayConcern(rule, hint)));
  const { hints, errors } = await resolveHints(new Api(plane, { writable: false, signal }), relevant);
  result.errors.push(...errors.map((error) => remarkOn({ cluster: plane.name }, error)));
  return { ...scope, hints };
}

/** Undefined if the rule has nothing to do here. */
async function kindsOf(
  run: Run,
  { plane, scope, rules }: Work,
  rule: Rule,
  selector: Selector,
  result: Result,
): Promise<HolderKinds | undefined> {
  const api = new Api(plane, { writable: false, signal: run.signal });
  const place = { cluster: plane.name, rule: rule.config.name };
  const missAgeMs = scope.hints && !selector.isForDeparting ? UNSERVED_MEMORY_MS : 0;
  const served = await resolveHolder(api, rule, missAgeMs);
  if (!served && rules.includes(rule)) {
    result.skipped.push({ ...place, message: `${formatKind(rule.config.holder)} is not served` });
    const message = await renameWarning(api, rule, missAgeMs);
    if (message) result.warnings.push({ ...place, message });
  }
  const [first, ...others] = (served ?? []).filter(
    ({ namespaced }) => namespaced || scope.namespace === undefined || selector.isForDeparting,
  );
  return first && [first, ...others];
}
