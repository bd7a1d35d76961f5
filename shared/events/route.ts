import { isDnsSubdomain } from '../cluster/names.js';
import type { ClusterConfig } from '../config/clusters.js';
import { mayConcern } from '../reconcile/scope/hints.js';
import type { Runtime } from '../reconcile/runtime.js';
import type { Hint } from '../reconcile/scope/scope.js';
import { admits } from '../format/glob.js';
import type { ClusterEvent, GkeOrigin } from './event.js';
import type { HintedScope } from './messages.js';

export interface Routed {
  /** One for each control plane. */
  readonly scopes: HintedScope[];
  /** Events that matter to a rule, but come from no configured cluster. */
  readonly problems: string[];
}

/** Drops what no rule cares about, and finds the control plane of the rest. `named` is the `cluster` attribute. */
export function route(
  { config: { clusters }, rules }: Pick<Runtime, 'config' | 'rules'>,
  events: readonly ClusterEvent[],
  named?: string,
): Routed {
  const problems = new Set<string>();
  const placed: HintedScope[] = [];
  for (const { hint, gke, project } of events) {
    if (!rules.some((rule) => mayConcern(rule, hint))) continue;
    const cluster = gke ? byLabels(clusters, gke) : byName(clusters, named);
    if (typeof cluster === 'string') {
      problems.add(cluster);
      continue;
    }
    const inProject = project ?? (gke || named === cluster.name ? undefined : named?.slice(cluster.name.length + 1));
    if (inProject === undefined) placed.push({ cluster: cluster.name, hints: [hint] });
    // A project that the config doesn't cover is none of our business, and certainly not the root.
    else if (cluster.projects && isDnsSubdomain(inProject) && admits(cluster.projectNames, inProject)) {
      placed.push({ cluster: `${cluster.name}/${inProject}`, hints: [hint] });
    }
  }
  return { scopes: mergeScopes(placed), problems: [...problems] };
}

/** One scope for each control plane, with each hint once. */
export function mergeScopes(scopes: readonly HintedScope[]): HintedScope[] {
  return new DistinctHints().add(scopes).scopes();
}

/** Merges scopes as they come, so that a repeated event costs no memory. The latest of equal hints stays. */
export class DistinctHints {
  readonly #byCluster = new Map<string, Map<string, Hint>>();

  add(scopes: readonly HintedScope[]): this {
    for (const { cluster, hints } of scopes) {
      const distinct = this.#byCluster.get(cluster) ?? new Map<string, Hint>();
      this.#byCluster.set(cluster, distinct);
      for (const hint of hints) {
        const key = JSON.stringify({ ...hint, at: undefined });
        if (!isOlder(hint, distinct.get(key))) distinct.set(key, hint);
      }
    }
    return this;
  }

  scopes(): HintedScope[] {
    return Array.from(this.#byCluster, ([cluster, distinct]) => ({ cluster, hints: [...distinct.values()] }));
  }
}

/** One with no date counts as of now. */
function isOlder({ at }: Hint, other: Hint | undefined): boolean {
  return other !== undefined && at !== undefined && (other.at === undefined || at < other.at);
}

function byLabels(clusters: readonly ClusterConfig[], origin: GkeOrigin): ClusterConfig | string {
  const { project = '?', location = '?', cluster } = origin;
  return (
    clusters.find(({ gke }) => gke?.project === project && gke.location === location && gke.cluster === cluster) ??
    clusters.find(({ gke, name }) => !gke && name === cluster) ??
    `it comes from the GKE cluster ${project}/${location}/${cluster}, which the config doesn't name`
  );
}

function byName(clusters: readonly ClusterConfig[], named: string | undefined): ClusterConfig | string {
  if (named === undefined)
    return (clusters.length === 1 && clusters[0]) || 'it names no cluster, and the config has several';
  return (
    clusters.find(({ name, projects }) => named === name || (projects && named.startsWith(`${name}/`))) ??
    `it comes from the cluster "${named}", which the config doesn't name`
  );
}
