import * as z from 'zod';
import { Api } from '../cluster/api.js';
import { clusterIdOf } from '../cluster/identity.js';
import { formatRef } from '../cluster/names.js';
import { firstProblem } from '../config/issues.js';
import { type Remark, remarkOn, type Report } from '../report/report.js';
import { run } from '../reconcile/run.js';
import type { Runtime } from '../reconcile/runtime.js';
import type { Scope } from '../reconcile/scope/scope.js';
import type { RunOptions } from '../reconcile/request.js';
import { planWork, type Work } from '../reconcile/scope/work.js';
import { ConfigError } from '../errors.js';
import { matchesGlob } from '../format/glob.js';
import { isObject } from '../format/json.js';
import { groupBy } from '../group-by.js';
import { OUTCOMES } from '../report/outcome.js';
import { plural } from '../wording.js';

const object = z.object({ group: z.string(), kind: z.string(), namespace: z.string().optional(), name: z.string() });

const finding = z.object({
  outcome: z.enum(OUTCOMES),
  id: z.string().min(1).optional(),
  cluster: z.string(),
  rule: z.string(),
  clusterId: z.string().optional(),
  holder: object,
  owners: z.array(object).optional(),
  entry: z.string().optional(),
});

const report = z.object({
  version: z.literal(1, 'must be 1, the only one that this release reads'),
  findings: z.array(finding),
  truncated: z.number().optional(),
  unfinished: z.boolean().optional(),
});

type Planned = z.output<typeof finding> & { readonly id: string };

/** What a reviewed report allows a sweep to consider. */
export interface Plan {
  readonly due: readonly Planned[];
  readonly warnings: readonly string[];
}

export const WHAT_A_PLAN_IS = 'a plan is what `reclaim sweep -o json` prints on standard output';

/** Beyond this many, the findings that have vanished are only counted. `lapsed` has them all. */
const MOST_NAMED = 20;

/**
 * Takes one report, or findings that were picked from one. Whatever else it meets is refused: a plan that is only
 * partly understood is not the one that was reviewed.
 */
export function planFrom(values: readonly unknown[], source: string): Plan {
  const refusal = (why: string): ConfigError => new ConfigError(`${source}: ${why}`);
  if (values.length === 0) throw refusal(`it is empty; ${WHAT_A_PLAN_IS}`);
  const arePicked = values.every((value) => isObject(value) && 'outcome' in value);
  if (!arePicked && values.length > 1) throw refusal(`it holds ${values.length} documents, and a plan is one report`);

  const whole = arePicked ? { version: 1, findings: values } : values[0];
  const { data, error } = report.safeParse(whole, { reportInput: true });
  if (error) throw refusal(`${firstProblem(error.issues)}; ${WHAT_A_PLAN_IS}`);
  const due = data.findings.filter(({ outcome }) => outcome === 'planned' || outcome === 'held');
  if (!due.every((one): one is Planned => one.id !== undefined))
    throw refusal("a finding has no id, as in a restore's report or an earlier release's; make the plan again");

  const warnings = [
    data.truncated && `leaves out ${data.truncated} of its run's findings, which are not considered`,
    data.unfinished && 'is from a run that was cut short',
    due.length === 0 && 'has no finding that is planned or held',
  ];
  return { due, warnings: warnings.flatMap((warning) => (warning ? `the plan ${warning}` : [])) };
}

/** Judges afresh those of the plan's findings that lie in the scope, and no others. */
export async function runPlan(runtime: Runtime, plan: Plan, scope: Scope, options: RunOptions): Promise<Report> {
  // A mistyped cluster, rule or namespace is a wrong call, even if it selects nothing of the plan.
  const { work } = await planWork(runtime, scope, options.signal);
  const inScope = plan.due.filter((one) => isIn(scope, one));
  for (const one of inScope) requireAtHand(runtime, one);
  const strangers = options.anyCluster
    ? []
    : (await Promise.all(work.map((one) => whyNotHere(one, inScope, options)))).flat();
  const chosen = inScope.filter((one) => !strangers.some(({ cluster }) => cluster === one.cluster));
  const left = plan.due.length - inScope.length;
  const warnings = [...plan.warnings, ...(left ? [`the flags leave out ${plural(left, 'finding')} of the plan`] : [])];

  const wholePlan = groupBy(plan.due, ({ cluster }) => cluster);
  const scopes = Array.from(
    groupBy(chosen, ({ cluster }) => cluster),
    ([cluster, own]): Scope => ({
      ...{ ...scope, cluster, rules: [...new Set(own.map(({ rule }) => rule))] },
      // A `releaseFirst` finalizer reaches beyond the scope, and what the plan allows there stays allowed.
      only: wholePlan.get(cluster)?.map(({ id }) => id) ?? [],
      reviewedOwners: new Map(wholePlan.get(cluster)?.map(({ id, owners }) => [id, owners])),
    }),
  );
  const result = await run(runtime, scopes, { ...options, warnings });

  const [lapsedIds, seen] = [new Set(result.lapsed), new Set(result.findings.map(({ id }) => id))];
  const lapsed = chosen.filter(({ id }) => lapsedIds.has(id));
  const remarks = [...(result.warnings ?? []), ...vanished(lapsed.filter(({ id }) => !seen.has(id)))];
  const errors = [...strangers, ...result.errors];
  return {
    ...{ ...result, errors, ok: result.ok && errors.length === 0, lapsed: lapsed.map(({ id }) => id) },
    ...(remarks.length > 0 && { warnings: remarks }),
  };
}

/** Names such as `default` repeat, so a plan says which cluster it means. One of an earlier release doesn't. */
async function whyNotHere({ plane }: Work, planned: readonly Planned[], { signal }: RunOptions): Promise<Remark[]> {
  const place = { cluster: plane.name };
  const ids = new Set(planned.flatMap(({ cluster, clusterId }) => (cluster === plane.name && clusterId) || []));
  if (ids.size === 0) return [];
  try {
    ids.delete(await clusterIdOf(new Api(plane, { writable: false, signal })));
  } catch (error) {
    return [remarkOn(place, error, 'tell whether the plan is from this cluster')];
  }
  const message =
    'the plan is from another cluster of this name, and is passed over; to apply it here, add --any-cluster';
  return ids.size ? [{ ...place, message }] : [];
}

function isIn({ cluster = '*', rules, namespace, name }: Scope, one: Planned): boolean {
  return (
    matchesGlob(cluster, one.cluster) &&
    (rules?.includes(one.rule) ?? true) &&
    (namespace === undefined || namespace === one.holder.namespace) &&
    (name === undefined || name === one.holder.name)
  );
}

/** Otherwise the wrong context or config would make it seem that the whole plan had been dealt with. */
function requireAtHand({ fleet, config }: Runtime, { cluster, rule }: Planned): void {
  const namesOf = (all: readonly { name: string }[]): string => all.map(({ name }) => name).join(', ');
  const missing = fleet.rootOf(cluster)
    ? !config.rules.some(({ name }) => name === rule) && `the rule ${rule}, but the rules are: ${namesOf(config.rules)}`
    : `the cluster ${cluster}, but the clusters are: ${namesOf(config.clusters)}`;
  if (missing) throw new ConfigError(`the plan names ${missing}; use the --config, --context or --preset that made it`);
}

/** The run has no finding for these, so only the plan can say what they were. */
function vanished(gone: readonly Planned[]): Remark[] {
  const named = gone.slice(0, MOST_NAMED).map(({ cluster, rule, holder, entry }) => ({
    ...{ cluster, rule },
    message: `the plan's ${entry ? `${entry} of ` : ''}${formatRef(holder)} no longer applies: it is gone or has changed`,
  }));
  const rest = gone.length - named.length;
  return rest ? [...named, { message: `the same goes for ${rest} more of the plan's findings` }] : named;
}
