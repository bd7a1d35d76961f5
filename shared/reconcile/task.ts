import { Api } from '../cluster/api.js';
import { Evidence } from '../cluster/evidence.js';
import type { KubeObject, Resource } from '../cluster/objects.js';
import { mayWrite } from '../cluster/plane.js';
import { type Place, remarkOn } from '../report/report.js';
import { type Decision, type HeldRecord, isFinal } from '../rules/decision.js';
import { recordsOf } from '../rules/holders.js';
import { withReturnedOwners } from '../rules/returned.js';
import { findingOf } from './finding.js';
import { RuleMemory } from './memory.js';
import type { ReconcileRequest } from './request.js';
import { type Found, nothingFound } from './result.js';
import { Slice } from './slice.js';

/** After a reading that took longer, an owner that it found absent at its start may be back. */
const SLOW_READING_MS = 1000;

/** A request that is being worked on: what every step of the one path is given. */
export interface Task extends ReconcileRequest {
  /** The first of the holders' kinds. Where there may be more, see `forHolder`. */
  readonly resource: Resource;
  /** It refuses writes unless the caller, the cluster's mode and the rule's mode all allow them. */
  readonly api: Api;
  readonly place: Required<Place>;
  readonly memory: RuleMemory;
  readonly found: Found;
  readonly slice: Slice;
  /** What findings, journal records and receipts say they come from. The id is read once something is due. */
  readonly origin: Required<Place> & { clusterId?: string };
  /** Records whose holders have an annotation of the rule's own that is no longer needed. */
  readonly stamped: HeldRecord[];
}

export function createTask(request: ReconcileRequest): Task {
  const { run, plane, rule, kinds, scope, heard } = request;
  const api = new Api(plane, { writable: isWritable(request), signal: run.signal });
  const found = nothingFound();
  const place = { cluster: plane.name, rule: rule.config.name };
  return {
    ...request,
    resource: kinds[0],
    api,
    place,
    memory: new RuleMemory(api, rule.config, run.runtime.config.state.namespace, heard),
    found,
    slice: new Slice(run, scope, found, isBraked(request)),
    origin: { ...place },
    stamped: [],
  };
}

export function isWritable({ run, plane, rule }: ReconcileRequest): boolean {
  return run.options.apply === true && mayWrite(plane, rule.config);
}

export function isBraked({ run: { options } }: ReconcileRequest): boolean {
  return !options.force && !options.unbraked;
}

/** The task as it concerns one holder, whose kind is then the only one. */
export function forHolder(task: Task, { kind }: KubeObject): Task {
  const resource = task.kinds.find((served) => served.kind === kind);
  return resource && task.kinds.length > 1 ? { ...task, kinds: [resource], resource } : task;
}

export function selectedRecords({ api, rule, selector }: Task, holder: KubeObject): HeldRecord[] {
  return recordsOf(rule, holder, api.now()).filter((record) => selector.covers(record));
}

/** Reads the owners and decides. By default on new evidence, as only reads that began after the records' can prove an owner gone. */
export async function assess(
  task: Task,
  records: readonly HeldRecord[],
  evidence = new Evidence(task.api),
): Promise<Decision[]> {
  if (records.length === 0) return [];
  const { run, api, rule, resource } = task;
  const { clock } = run.runtime;
  const from = clock.now();
  const context = { evidence, resource };
  let decisions = await rule.assess(records, context);
  if (api.options.writable && !evidence.reused && clock.now() - from > SLOW_READING_MS)
    decisions = await withReturnedOwners(rule, decisions, context);
  const judged = { from, to: clock.now(), versions: evidence.versions };
  return decisions.map((decision) => (isFinal(decision) ? decision : { ...decision, judged }));
}

/** Turns the decisions that are final into findings, so that their holders can leave memory. Returns those still due. */
export function settle(task: Task, decisions: readonly Decision[]): Decision[] {
  const { run, scope, place, found, memory } = task;
  const { all, explain = false, onDecided, onProgress } = run.options;
  const final = decisions.filter(isFinal);
  memory.observe(decisions);
  for (const decision of final) {
    const { outcome, record } = decision;
    for (const counts of [found.counts, run.progress]) {
      counts.checked++;
      counts[outcome] = (counts[outcome] ?? 0) + 1;
    }
    if (outcome !== 'live' || all || scope.only)
      found.findings.push(findingOf(task.rule, task.origin, decision, explain));
    if (decision.isStamped) task.stamped.push(record);
  }
  onDecided?.(place, final);
  if (final.length) onProgress?.(run.progress);
  return decisions.filter((decision) => !isFinal(decision));
}

/** Runs a step to its end. If it throws, that is in the result and stops no other rule. */
export async function locally<T>(
  { run, place, found }: Pick<Task, 'run' | 'found'> & { place: Place },
  step: () => Promise<T>,
  doing?: string,
): Promise<T | undefined> {
  try {
    return await step();
  } catch (error) {
    if (error !== run.signal.reason) found.errors.push(remarkOn(place, error, doing));
    return undefined;
  }
}

/** A person's approval lifts the need to have seen a record in use, and cuts a remembered wait short. */
export function isApproved({ run, rule, scope }: ReconcileRequest): boolean {
  return run.options.force === true || (scope.only ?? rule.config.pinned?.findings) !== undefined;
}

/** It writes, and no person has approved what. */
export function isUnattended(request: ReconcileRequest): boolean {
  return request.run.options.asIfUnattended ?? (isWritable(request) && !isApproved(request));
}
