import { kubectlOn } from '../../cluster/commands.js';
import { type GroupKind, formatRef } from '../../cluster/names.js';
import type { KubeObject } from '../../cluster/objects.js';
import { set } from '../../cluster/patch.js';
import { update } from '../../cluster/update.js';
import { valueAt } from '../../format/path.js';
import type { Failure, VerifyContext } from '../rule.js';
import type { CorrectionConfig } from './schema.js';

export const DEPLOYMENT: GroupKind = { group: 'apps', kind: 'Deployment' };

const RESTARTED_AT = ['spec', 'template', 'metadata', 'annotations', 'kubectl.kubernetes.io/restartedAt'];

/** Rolls the controller as `kubectl rollout restart` does, and says what happened. The cooldown lives on the Deployment. */
export async function restart(
  config: CorrectionConfig,
  context: VerifyContext,
): Promise<{ remark: string; failure?: Failure }> {
  const { api, signal, isPaused } = context;
  // For a rule that doesn't name its controller, the command is left to be filled in.
  const { namespace = '<its namespace>', deployment: name = '<the controller>' } =
    config.restart ?? config.controller ?? {};
  const byHand = `; to restart it: ${kubectlOn(api.plane, 'rollout restart', { ...DEPLOYMENT, namespace, name })}`;
  if (!config.restart) return { remark: `only restarting it can help, and no restart is configured${byHand}` };
  if (signal.aborted) return { remark: `the run was stopped before it could restart the controller${byHand}` };
  const { cooldown } = config.restart;
  const controller = formatRef({ ...DEPLOYMENT, namespace, name });
  const now = new Date(api.now()).toISOString();
  const isCooling = (deployment: KubeObject): boolean =>
    api.now() - Date.parse(String(valueAt(deployment, RESTARTED_AT))) < cooldown;
  try {
    if (await isPaused(namespace))
      return { remark: `${controller} was not restarted, as its namespace is paused${byHand}` };
    const after = await update(api, await api.require(DEPLOYMENT), { namespace, name }, (deployment) =>
      isCooling(deployment) ? [] : set(deployment, RESTARTED_AT, now),
    );
    if (!after) throw new Error('it does not exist');
    const isOurs = valueAt(after, RESTARTED_AT) === now;
    return { remark: isOurs ? `restarted ${controller}` : `${controller} was restarted within the cooldown${byHand}` };
  } catch (error) {
    return {
      remark: `${controller} could not be restarted${byHand}`,
      failure: { doing: `restart ${controller}`, error },
    };
  }
}
