import { Api } from '../cluster/api.js';
import { Evidence } from '../cluster/evidence.js';
import type { KubeObject, Resource } from '../cluster/objects.js';
import { WHOLE_PLANE } from '../cluster/pauses.js';
import type { ControlPlane } from '../cluster/plane.js';
import { isFinal, type Decision, type HeldRecord } from '../rules/decision.js';
import type { Rule, VerifyContext } from '../rules/rule.js';
import type { Focus } from './focus.js';
import type { HolderKinds } from './holder-kind.js';
import type { Counts, Place } from '../report/report.js';
import type { Runtime } from './runtime.js';
import type { Scope } from './scope.js';

export interface RunOptions {
  /** Without it the run is a dry run. */
  readonly apply?: boolean | undefined;
  /** Lifts the brake and the need for a proven mapping, and nothing else. */
  readonly force?: boolean | undefined;
  /** Lifts the brake alone, which judges a whole sweep and not the one record that is being explained. */
  readonly unbraked?: boolean | undefined;
  /** Lists live findings too. */
  readonly all?: boolean | undefined;
  /** Adds each finding's checks. */
  readonly explain?: boolean | undefined;
  /** Reads the buckets before and after. */
  readonly buckets?: boolean | undefined;
  /** What started the run, and who, for its receipts. */
  readonly trigger?: string | undefined;
  readonly actor?: string | undefined;
  /** What the caller has to add to the report. */
  readonly warnings?: readonly string[] | undefined;
  /** Stops the run from beginning anything new. Writes in flight are finished and verified. */
  readonly signal?: AbortSignal | undefined;
  /** Is told when a rule has finished in a control plane, which may be long before the run does. */
  readonly onRuleDone?: ((rule: Rule) => void) | undefined;
  readonly onProgress?: ((counts: Readonly<Counts>) => void) | undefined;
}

/** One invocation of the engine. */
export interface Run {
  readonly id: string;
  readonly runtime: Runtime;
  readonly options: RunOptions;
  readonly signal: AbortSignal;
}

/** One rule in one control plane: the values that every step of the one path is given. Nothing here changes. */
export interface Task {
  readonly run: Run;
  readonly rule: Rule;
  /** How the holders' kinds are served. */
  readonly kinds: HolderKinds;
  /** The first of them. Where there may be more, see `forHolder`. */
  readonly resource: Resource;
  readonly scope: Scope;
  readonly focus: Focus;
  /** Whether writes were asked for. `api` says whether they are also allowed. */
  readonly apply: boolean;
  readonly api: Api;
  readonly place: Required<Place>;
  /** UIDs of the objects whose `releaseFirst` finalizers wait for this task. Otherwise empty. */
  readonly departing: ReadonlySet<string>;
}

export function createTask(plane: ControlPlane, given: Omit<Task, 'api' | 'place' | 'resource'>): Task {
  const { run, rule, apply } = given;
  const writable = apply && !plane.dryRun && rule.config.mode !== 'dry-run';
  return {
    ...given,
    resource: given.kinds[0],
    api: new Api(plane, { writable, signal: run.signal }),
    place: { cluster: plane.name, rule: rule.config.name },
  };
}

/** The task as it concerns one holder, whose kind is then the only one. */
export function forHolder(task: Task, { kind }: KubeObject): Task {
  const resource = task.kinds.find((served) => served.kind === kind);
  return resource && task.kinds.length > 1 ? { ...task, kinds: [resource], resource } : task;
}

/** By default on new evidence. Only reads that began after the records were read can prove an owner gone. */
export async function assess(
  { run, api, rule, resource, departing }: Task,
  records: readonly HeldRecord[],
  evidence = new Evidence(api),
): Promise<Decision[]> {
  if (records.length === 0) return [];
  const { clock } = run.runtime;
  const from = clock.now();
  const decisions = await rule.assess(records, { evidence, resource, departing });
  const judged = { from, to: clock.now(), versions: evidence.versions };
  return decisions.map((decision) => (isFinal(decision) ? decision : { ...decision, judged }));
}

export function verifyContext({ run, api, resource, departing }: Task): VerifyContext {
  const { clock, pauses } = run.runtime;
  const isPaused = async (namespace = WHOLE_PLANE): Promise<boolean> => {
    const { reasons } = await pauses.read(api, [WHOLE_PLANE, namespace]);
    return (await api.plane.frozen?.()) !== undefined || reasons.has(WHOLE_PLANE) || reasons.has(namespace);
  };
  return { api: api.with({ signal: undefined }), resource, departing, clock, signal: run.signal, isPaused };
}
