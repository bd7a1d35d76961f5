import { commandFor, targetOf } from '../../cluster/commands.js';
import { hasCode } from '../../cluster/fault.js';
import { type KubeObject, refOf } from '../../cluster/objects.js';
import { valueAt } from '../../format/path.js';
import { countQuotas, quotaOf } from '../../quota/count.js';
import { excessOf } from '../../quota/figures.js';
import type { CountedQuota, QuotaSystem } from '../../quota/system.js';
import { hnc } from '../../quota/systems/hnc.js';
import { QUOTA_SYSTEMS } from '../../quota/systems/index.js';
import { resourceQuota } from '../../quota/systems/resource-quota.js';
import type { Particulars } from '../../report/problem.js';
import type { Obstacle } from '../obstacle.js';
import type { Scene } from '../scene.js';
import { unlistableKinds } from './unlistable-kind.js';

/** A healthy controller lags each change by less. */
const STAND_STILL_MS = 5000;

interface WrongQuota {
  readonly quota: KubeObject;
  readonly since: number;
  readonly resources: Extract<Particulars, { type: 'wrong-quota' }>['resources'];
}

/** Quotas whose reported usage differs from a recount, while both stand still. */
export async function wrongQuotas(scene: Scene): Promise<Obstacle[]> {
  // The preset hnc-quota reports HNC's totals, as stale records.
  const systems = QUOTA_SYSTEMS.filter(
    (system) => system !== hnc && system.kinds.some((kind) => scene.inventory.objectsOf(kind)?.length),
  );
  const found = systems.map(async (system) => {
    const wrong = await confirm(scene, system, await findWrong(scene, system));
    const causes = wrong.length && system === resourceQuota ? await scene.of(unlistableKinds) : [];
    const namespaced = causes.filter(({ problem }) => problem?.type === 'unlistable-kind' && problem.namespaced);
    return wrong.map((one) => obstacleOf(scene, system, one, namespaced));
  });
  return (await Promise.all(found)).flat();
}

async function findWrong({ reader }: Scene, system: QuotaSystem, uids?: ReadonlySet<string>): Promise<WrongQuota[]> {
  const { namespace, skip } = reader.terms;
  const { quotas, unread, gaps } = await countQuotas(reader.api, { namespace, skip, uids, holders: false }, [system]);
  // The inventory has said already what the identity may not read.
  for (const { kind, error } of [...unread, ...gaps]) if (kind && !hasCode(error, 403)) reader.fail(kind, error);

  return quotas.flatMap((counted) => {
    const resources = quotaOf('', counted, false).resources.flatMap(({ name, hard, reported, actual }) =>
      reported && actual && excessOf({ reported, actual }) ? { name, ...(hard && { hard }), reported, actual } : [],
    );
    return resources.length ? { quota: counted.object, since: lastChangeOf(counted), resources } : [];
  });
}

/** The scan only counts what is too young to report, so that costs no wait. */
async function confirm(scene: Scene, system: QuotaSystem, all: readonly WrongQuota[]): Promise<readonly WrongQuota[]> {
  const old = all.filter(({ since }) => scene.hasLasted(since));
  if (old.length === 0) return all;
  await scene.runtime.clock.sleep(STAND_STILL_MS, scene.reader.api.options.signal);
  const stateOf = ({ quota: { metadata }, resources }: WrongQuota): string =>
    JSON.stringify([metadata.uid, metadata.resourceVersion, resources]);
  const again = new Set(
    (await findWrong(scene, system, new Set(old.map(({ quota }) => quota.metadata.uid)))).map(stateOf),
  );
  return all.filter((one) => !scene.hasLasted(one.since) || again.has(stateOf(one)));
}

/** The latest time at which either figure is known to have moved. A deletion leaves no trace of its time. */
function lastChangeOf({ object, resources }: CountedQuota): number {
  const managers = object.metadata.managedFields ?? [];
  const writes = managers.flatMap((entry) => (valueAt(entry, ['fieldsV1', 'f:status']) ? entry.time : undefined) ?? []);
  const times = [object.metadata.creationTimestamp ?? '', ...writes].map((time) => Date.parse(time) || 0);
  return Math.max(...times, ...resources.map(({ lapsedAt = 0 }) => lapsedAt));
}

function obstacleOf(
  { reader }: Scene,
  { controller, corrector }: QuotaSystem,
  { quota, since, resources }: WrongQuota,
  causes: readonly Obstacle[],
): Obstacle {
  const object = refOf(quota);
  const figures = resources
    .map(({ name, reported, actual }) => `${name} reads ${reported} and is ${actual}`)
    .join(', ');
  const why = causes.length
    ? 'has stopped, as it does for the whole cluster while one kind cannot be listed'
    : 'has fallen behind';
  return {
    object,
    since,
    problem: { type: 'wrong-quota', resources },
    cause: `A ${object.kind} reports a usage that is not the true one`,
    reason: `${figures}: ${controller} ${why}.`,
    risk: corrector
      ? 'Low: only figures that were counted in full are written, while no create is in flight.'
      : 'Its controller writes over any correction.',
    fix: `${causes.length ? 'Mend what stops' : 'Check the health of'} ${controller}.${corrector ? ` Until then, the preset ${corrector} corrects the figures.` : ''}`,
    command: commandFor(reader.api.plane, ['reclaim', 'explain', targetOf(object)], { namespace: object.namespace }),
    ...(corrector && { cure: { name: corrector, action: 'Correct the figures of', rule: { preset: corrector } } }),
    waitsFor: [...causes],
  };
}
