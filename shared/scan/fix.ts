import { Api } from '../cluster/api.js';
import type { ObjectRef } from '../cluster/names.js';
import type { ControlPlane } from '../cluster/plane.js';
import { defineConfig } from '../config/load.js';
import { run } from '../reconcile/run.js';
import type { Runtime } from '../reconcile/runtime.js';
import { hasVerdict } from '../report/coverage.js';
import type { Cause, Problem, ScanReport } from '../report/problem.js';
import { failedReport, type Report } from '../report/report.js';
import { buildRules } from '../rules/registry.js';
import { clusterIdOrNone, ruleNameFor, type Suggestion, suggestRules } from './cures/suggest.js';
import { type Examination, examine, type ExamineOptions } from './examine.js';
import type { Curable } from './problems.js';
import { isGone } from './target.js';

export interface FixOptions extends ExamineOptions {
  /** Without it, the cures are only listed. */
  readonly apply: boolean;
  /** The target is being deleted, and so is free only once it is gone. */
  readonly isTerminating?: boolean | undefined;
  readonly actor?: string | undefined;
  readonly signal: AbortSignal;
  /** Shows a cure with its risk, and says whether to carry it out. */
  readonly approve: (cure: Suggestion) => Promise<boolean>;
  readonly onStep: (step: FixStep) => void;
  /** Wraps each stretch in which nothing is asked, so that the caller can show that it is at work. */
  readonly during: <T>(doing: 'scanning' | 'curing' | 'waiting', work: () => Promise<T>) => Promise<T>;
}

export interface FixStep extends Pick<Suggestion, 'action' | 'objects'> {
  /** The ids of the problems that it is to cure. */
  readonly problems: readonly string[];
  readonly risk: string;
  readonly outcome: 'planned' | 'declined' | 'done' | 'not-done';
  /** Of the run that carried it out. */
  readonly report?: Report;
}

export interface FixReport {
  readonly version: 1;
  readonly dryRun: boolean;
  readonly target?: ObjectRef | undefined;
  /** The target is gone. Or the scan is complete, and the target has no problem; with no target, no cure is left. */
  readonly free: boolean;
  readonly steps: readonly FixStep[];
  /** The last scan. Absent once the target is gone. */
  readonly remaining?: ScanReport;
}

/** Kubernetes' controllers back off for up to a minute before they try again. */
const PATIENCE_MS = 90_000;
const POLL_MS = 2000;

/** Scans, carries out the cures that are approved, and scans again, until the target is free or nothing more can be done. */
export async function fix(runtime: Runtime, plane: ControlPlane, options: FixOptions): Promise<FixReport> {
  const { apply, target, signal, during } = options;
  const { clock } = runtime;
  const api = new Api(plane, { writable: false, signal });
  const steps: FixStep[] = [];
  const asked = new Set<string>();
  // A namespace's other objects are deleted only after its pods. A finalizer that was stripped there needs no second wait.
  const abandoned = new Set<string>();
  const look = (): Promise<Examination> => examine(runtime, plane, { ...options, abandoned });
  const lookAgain = async (): Promise<Examination | undefined> => {
    await clock.sleep(POLL_MS, signal);
    const next = await look();
    return target && !signal.aborted && (await isGone(api, target).catch(() => false)) ? undefined : next;
  };

  let last: Examination | undefined = await during('scanning', look);
  // The root causes that no step has cured. Waiting can't help a problem that has one.
  const uncured = new Set(last.report.problems.flatMap(rootCausesOf));
  // Read before any write, so that a failure can't lose the report of one.
  const clusterId = last.curable.length > 0 ? await clusterIdOrNone(api) : undefined;
  let deadline = 0;
  while (last && !signal.aborted) {
    let hasActed = false;
    for (const cure of offersIn(last, clusterId, asked, apply)) {
      const step = await offer(runtime, plane, cure, options);
      steps.push(step);
      hasActed ||= step.report !== undefined;
      for (const { cause } of cure.problems) uncured.add(cause);
      if (step.outcome !== 'done') continue;
      deadline = clock.now() + PATIENCE_MS;
      for (const problem of cure.problems) {
        uncured.delete(problem.cause);
        if (problem.type === 'stuck-finalizer') abandoned.add(`${problem.object.namespace ?? ''} ${problem.finalizer}`);
      }
    }
    const mayPass = (problem: Problem): boolean => rootCausesOf(problem).every((cause) => !uncured.has(cause));
    if (!hasActed && !(clock.now() < deadline && last.report.problems.some(mayPass))) break;
    last = await during('waiting', lookAgain);
  }
  return {
    version: 1,
    dryRun: !apply,
    target,
    free: isFree(last, options),
    steps,
    ...(last && { remaining: last.report }),
  };
}

/** The cures that haven't been offered yet. One that the server would refuse comes up once its cause has been cured. */
function offersIn(
  { curable }: Examination,
  clusterId: string | undefined,
  asked: Set<string>,
  apply: boolean,
): Suggestion[] {
  const keyOf = ({ problem, cure }: Curable): string => `${problem.id} ${cure.action}`;
  const fresh = curable.filter((each) => !asked.has(keyOf(each)) && !(apply && each.isRefused));
  for (const each of fresh) asked.add(keyOf(each));
  return suggestRules(fresh, clusterId);
}

async function offer(runtime: Runtime, plane: ControlPlane, cure: Suggestion, options: FixOptions): Promise<FixStep> {
  const { apply, signal, approve, during, onStep } = options;
  const isApproved = !signal.aborted && (await approve(cure)) && apply;
  const end = isApproved
    ? await during('curing', () => carryOut(runtime, plane, cure, options).catch(failedReport))
    : undefined;
  const step = stepOf(cure, end ?? (apply ? 'declined' : 'planned'));
  onStep(step);
  return step;
}

function isFree(last: Examination | undefined, { target, isTerminating }: FixOptions): boolean {
  if (!last) return true;
  const { report, curable } = last;
  // A kind that wasn't read may hide a problem of any object: its Service, its owner or its controller's records.
  if (!hasVerdict(report) || !report.ok) return false;
  if (!target) return curable.length === 0;
  return !isTerminating && report.problems.length + report.younger.length + report.ignored.length === 0;
}

/** The causes at the ends of a problem's chains. */
function rootCausesOf({ cause, causes }: Problem | Cause): string[] {
  return causes?.flatMap(rootCausesOf) ?? [cause];
}

/** Through the one path, so with every safety rule, and into the journal. */
async function carryOut(
  runtime: Runtime,
  plane: ControlPlane,
  cure: Suggestion,
  { actor, signal }: FixOptions,
): Promise<Report> {
  const { rules } = defineConfig({ rules: [{ name: ruleNameFor(cure), ...cure.rule }] });
  const curing = { ...runtime, config: { ...runtime.config, rules }, rules: buildRules(rules) };
  return run(curing, [{ cluster: plane.name }], { apply: true, trigger: 'fix', actor, signal });
}

function stepOf({ action, objects, problems, rule }: Suggestion, end: Report | 'planned' | 'declined'): FixStep {
  const step = { action, objects, problems: problems.map(({ id }) => id), risk: problems[0].risk };
  if (typeof end === 'string') return { ...step, outcome: end };
  // A contested total has had its controller restarted, if the rule asked for that.
  const tookEffect = end.findings.some(
    ({ code }) =>
      code === 'released' || code === 'corrected' || code === 'deleting' || (code === 'contested' && 'restart' in rule),
  );
  return { ...step, outcome: tookEffect && end.errors.length === 0 ? 'done' : 'not-done', report: end };
}
