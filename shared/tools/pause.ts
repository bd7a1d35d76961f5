import { Api } from '../cluster/api.js';
import { NAMESPACES } from '../cluster/built-in.js';
import type { KubeObject } from '../cluster/objects.js';
import { remove, set, type Operation } from '../cluster/patch.js';
import { PAUSED, WHOLE_PLANE } from '../cluster/pauses.js';
import { update } from '../cluster/update.js';
import { remarkOn, type Remark } from '../report/report.js';
import type { Runtime } from '../reconcile/runtime.js';
import type { Scope } from '../reconcile/scope/scope.js';
import { selectPlanes } from '../reconcile/scope/fleet-loop.js';
import { checkNamespace } from '../reconcile/scope/work.js';
import { valueAt } from '../format/path.js';

const ANNOTATION = ['metadata', 'annotations', PAUSED];

export interface PauseReport {
  readonly version: 1;
  readonly ok: boolean;
  readonly namespaces: readonly PauseState[];
  readonly errors: readonly Remark[];
  readonly warnings: readonly Remark[];
}

export interface PauseState {
  readonly cluster: string;
  readonly namespace: string;
  readonly paused: boolean;
  /** Whether it was so already. */
  readonly unchanged: boolean;
}

/** Pauses a namespace in each control plane of the scope, or with no reason resumes it. No `mode` keeps it from that. */
export async function setPause(
  runtime: Runtime,
  { cluster, namespace = WHOLE_PLANE }: Scope,
  reason: string | undefined,
  signal: AbortSignal,
): Promise<PauseReport> {
  checkNamespace(namespace);
  const { config } = runtime;
  const { planes, errors } = await selectPlanes(runtime, { cluster }, signal);

  const states = planes.map(async (plane): Promise<PauseState[]> => {
    let unchanged = true;
    const edit = (object: KubeObject): Operation[] => {
      unchanged = valueAt(object, ANNOTATION) === reason;
      if (unchanged) return [];
      return reason === undefined ? [remove(ANNOTATION)] : set(object, ANNOTATION, reason);
    };
    try {
      const found = await update(new Api(plane, { writable: true, signal }), NAMESPACES, { name: namespace }, edit);
      if (!found) throw new Error(`namespace ${namespace} does not exist; name another with -n, or create it`);
      return [{ cluster: plane.name, namespace, paused: reason !== undefined, unchanged }];
    } catch (error) {
      errors.push(remarkOn({ cluster: plane.name }, error, reason === undefined ? 'resume' : 'pause'));
      return [];
    }
  });
  const namespaces = (await Promise.all(states)).flat();
  const warnings = config.clusters
    .filter(({ name, projects }) => projects && name === cluster)
    .map(({ name }) => ({
      cluster: name,
      message: `each project is a control plane of its own, and was left as it is; --cluster '${name}/*' selects them`,
    }));
  return { version: 1, ok: errors.length === 0, namespaces, errors, warnings };
}
