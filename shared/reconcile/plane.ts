import { Api } from '../cluster/api.js';
import { formatKind } from '../cluster/names.js';
import { remarkOn } from '../report/report.js';
import type { Rule } from '../rules/rule.js';
import { mayConcern, namesKindOf, resolveHints } from './scope/hints.js';
import { type HolderKinds, renameWarning, resolveHolder } from './scope/holder-kind.js';
import { reconcile } from './reconcile.js';
import { reconcileInOrder } from './release-first/order.js';
import type { Departing, ReconcileRequest, Run } from './request.js';
import { emptyResult, type Result, together } from './result.js';
import type { Scope } from './scope/scope.js';
import { type Selector, selectorFor, withDeparting } from './scope/selector.js';
import { FIRST_SLICE } from './slice.js';
import { locally } from './task.js';
import type { Work } from './scope/work.js';

/** For events, a preset's system that wasn't installed this long ago is taken not to be installed now. */
const UNSERVED_MEMORY_MS = 30_000;

const NONE_DEPARTING: Departing = { objects: [], all: new Set(), inDryRun: new Set() };

/** A scope's share of one control plane, with its hints resolved. */
interface PlaneWork extends Work {
  readonly run: Run;
  /** The scope as each rule sees it. A rule leaves this when it has had its turn. */
  readonly awaited: Map<Rule, Selector | undefined>;
}

/** Turns a scope's share of one control plane into a request for each rule, and takes each to its end. */
export async function reconcilePlane(run: Run, given: Work): Promise<Result> {
  const { plane, rules } = given;
  const result = emptyResult();
  const scope = await locally({ run, result, place: { cluster: plane.name } }, () => resolveScope(run, given, result));
  if (!scope) return result;
  const awaited = new Map(rules.map((rule) => [rule, selectorFor(rule, scope, plane.name)]));
  const work = { ...given, scope, run, awaited };

  const first = rules.filter(({ releaseFirst }) => releaseFirst);
  if (first.length === 0) return together([result, await reconcileOthers(work, NONE_DEPARTING)]);
  const requests = await Promise.all(first.map((rule) => requestFor(work, rule, NONE_DEPARTING, result)));
  let finalizers = requests.filter((request) => request !== undefined);
  const results = [result];
  // Once, unless a `releaseFirst` rule has more holders than one slice.
  do {
    const round = await reconcileInOrder(finalizers, (departing) => reconcileOthers(work, departing));
    finalizers = finalizers.flatMap((request, index) => continuation(request, round[index]) ?? []);
    results.push(...round);
  } while (finalizers.length);
  return together(results);
}

/** The rules without `releaseFirst`, side by side, so that they share their wait for `confirmAfter`. */
async function reconcileOthers(work: PlaneWork, departing: Departing): Promise<Result> {
  const { runtime, signal } = work.run;
  const turn = async (rule: Rule): Promise<Result> => {
    const remarks = emptyResult();
    const request = await requestFor(work, rule, departing, remarks);
    const result = together([remarks, ...(request ? await inSlices(request) : [])]);
    const isUnfinished = result.errors.length > 0 || result.next !== undefined || signal.aborted;
    if (isUnfinished && withDeparting(undefined, rule, departing.objects))
      result.unfinishedRules.push(rule.config.name);
    return result;
  };
  return together(await Promise.all(runtime.rules.filter(({ releaseFirst }) => !releaseFirst).map(turn)));
}

/** Undefined if the rule has nothing to do here. */
async function requestFor(
  work: PlaneWork,
  rule: Rule,
  departing: Departing,
  remarks: Result,
): Promise<ReconcileRequest | undefined> {
  const { run, plane, scope, awaited } = work;
  const own = awaited.get(rule);
  awaited.delete(rule);
  const selector = withDeparting(own, rule, departing.objects);
  if (!selector) return undefined;
  const place = { cluster: plane.name, rule: rule.config.name };
  const kinds = await locally({ run, result: remarks, place }, () => kindsOf(work, rule, selector, remarks));
  // Only a shard's own rule resumes at its cursor and stops at its deadline. One that runs for a finalizer reads all.
  const { slice = FIRST_SLICE, readUntil } = own ? scope : {};
  return kinds && { run, plane, rule, kinds, scope: { ...scope, readUntil }, selector, slice, departing };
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
  const { hints, unserved, errors } = await resolveHints(new Api(plane, { writable: false, signal }), relevant);
  result.errors.push(...errors.map((error) => remarkOn({ cluster: plane.name }, error)));
  // A server that is starting, or a CRD that is being installed again, may serve such a kind in a moment.
  for (const { group, kind, resource = '', name } of unserved.filter((hint) =>
    rules.some((rule) => namesKindOf(rule, hint)),
  )) {
    const message = `${formatKind({ group, kind: kind ?? resource })} is not served`;
    result.skipped.push({ cluster: plane.name, message, retryable: true, ...(name && { about: name }) });
  }
  return { ...scope, hints };
}

async function kindsOf(
  { run, plane, scope, rules }: PlaneWork,
  rule: Rule,
  selector: Selector,
  result: Result,
): Promise<HolderKinds | undefined> {
  const api = new Api(plane, { writable: false, signal: run.signal });
  const place = { cluster: plane.name, rule: rule.config.name };
  const missAgeMs = scope.hints && !selector.namesDeparting ? UNSERVED_MEMORY_MS : 0;
  const served = await resolveHolder(api, rule, missAgeMs);
  if (!served && rules.includes(rule)) {
    result.skipped.push({ ...place, message: `${formatKind(rule.config.holder)} is not served` });
    const message = await renameWarning(api, rule, missAgeMs);
    if (message) result.warnings.push({ ...place, message });
  }
  const [first, ...others] = (served ?? []).filter(
    ({ namespaced }) => namespaced || scope.namespace === undefined || selector.namesDeparting,
  );
  return first && [first, ...others];
}
