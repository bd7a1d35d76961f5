import { formatRef } from '../../cluster/names.js';
import { groupBy } from '../../group-by.js';
import type { Operator } from '../../report/problem.js';
import { knownFinalizer } from '../../rules/dangers/finalizers.js';
import { holdsData } from '../../rules/dangers/kinds.js';
import { awaitedBy } from '../causes/edges.js';
import { refusals } from '../causes/refusals.js';
import { type Cure, ruleOn } from '../cures/cure.js';
import { lossAmongDependents } from '../cures/stake.js';
import { riskOf } from '../finalizer-risk.js';
import type { Terminating } from '../listed.js';
import type { Obstacle } from '../obstacle.js';
import { insteadOfCure } from '../operators/advice.js';
import { operatorOf } from '../operators/behind-finalizer.js';
import type { Scene } from '../scene.js';
import { aFew, formatAge } from '../wording.js';
import { staleRecords } from './stale-record.js';
import { strandedObjects } from './stranded-object.js';
import { stuckPods } from './stuck-pod.js';

/** Terminating objects, once for each finalizer, with all that the finalizer waits for. */
export async function stuckFinalizers(scene: Scene): Promise<Obstacle[]> {
  const pairs = scene.inventory.terminating.flatMap((listed) =>
    listed.finalizers.map((finalizer) => ({ listed, finalizer })),
  );
  if (pairs.length === 0) return [];
  const byUid = async (found: Promise<Obstacle[]>): Promise<Map<string | undefined, Obstacle[]>> =>
    groupBy(await found, ({ object }) => object.uid);
  const [refusing, stopping, stranded, stale] = await Promise.all([
    scene.of(refusals),
    byUid(scene.of(stuckPods)),
    byUid(scene.of(strandedObjects)),
    byUid(scene.of(staleRecords)),
  ]);

  const examined = pairs.map(async ({ listed, finalizer }) => {
    const { uid } = listed.object;
    const { preset } = knownFinalizer(finalizer, listed.object) ?? {};
    const records =
      stale
        .get(uid)
        ?.filter(
          (each) =>
            preset &&
            each.problem &&
            scene.hasLasted(each.since) &&
            'preset' in each.problem &&
            each.problem.preset === preset,
        ) ?? [];
    const obstacle = await heldBy(scene, listed, finalizer);
    obstacle.waitsFor.push(
      ...refusing('UPDATE', listed),
      ...(stranded.get(uid) ?? []),
      ...(stopping.get(uid) ?? []),
      ...records,
    );
    return { listed, finalizer, obstacle };
  });
  const found = await Promise.all(examined);

  const held = groupBy(found, ({ listed }) => listed.object.uid);
  const holding = (uid: string | undefined): Obstacle[] =>
    held.get(uid)?.map(({ obstacle }) => obstacle) ?? stopping.get(uid) ?? [];
  const linked = found.map(async ({ listed, finalizer, obstacle }) => {
    if (scene.hasLasted(listed.deletion.at))
      for (const awaited of await awaitedBy(scene, listed, finalizer, holding)) obstacle.waitsFor.push(awaited);
    return obstacle;
  });
  return Promise.all(linked);
}

async function heldBy(scene: Scene, listed: Terminating, finalizer: string): Promise<Obstacle> {
  const { object, deletion } = listed;
  const age = scene.inventory.now - deletion.at;
  const managers = [
    ...new Set(deletion.managers.filter(({ finalizers }) => finalizers.includes(finalizer)).map(({ name }) => name)),
  ];
  const hint = managers.length ? ` According to managedFields, ${aFew(managers)} added the finalizer.` : '';
  const home = scene.inventory.namespaces.get(object.namespace ?? '');
  const isOverdue = home?.deletion && scene.reader.terms.abandoned?.has(`${home.object.name} ${finalizer}`);
  const { risk, fix, strippable } = riskOf(finalizer, object);
  const found = {
    object,
    detail: finalizer,
    since: deletion.at,
    isOverdue,
    problem: { type: 'stuck-finalizer', finalizer, seconds: Math.floor(age / 1000), managers } as const,
    cause: `The finalizer ${finalizer} is not being removed${holdsData(object) ? ` from a ${object.kind}` : ''}`,
    reason: `${age < 0 ? 'Still within its grace period' : `Terminating for ${formatAge(age)}`}.${hint}`,
    risk,
    fix,
    waitsFor: [],
  };
  if (!isOverdue && !scene.hasLasted(deletion.at)) return found;

  const operator = await operatorOf(scene, listed, finalizer);
  const { controlPlane, preset } = knownFinalizer(finalizer, object) ?? {};
  // Kubernetes' own finalizers decide what becomes of the dependents, so they are no danger to them.
  const isKubernetes = controlPlane !== undefined && !strippable;
  const abandoned = operator.state === 'gone' ? finalizer : undefined;
  const loss = isKubernetes ? undefined : await lossAmongDependents(scene, listed, abandoned);
  const judged = {
    ...found,
    operator,
    atStake: loss?.object,
    cause: withOperator(found.cause, operator) + (loss?.object ? '; more would go with the object' : ''),
    risk: loss ? `${loss.risk} ${risk}` : risk,
  };
  const advice = insteadOfCure(scene, operator);
  const describe = (): string => advice?.command ?? scene.kubectl('describe', loss?.object ?? object);
  // A finalizer that guards something has its own advice, unless its operator is the thing to mend.
  if (!strippable) return { ...judged, ...(operator.state === 'down' && advice), command: describe() };
  if (advice) return { ...judged, ...advice, command: describe() };
  // A preset knows more about its finalizer than a rule made here, so only it may remove that.
  if (!loss) return { ...judged, cure: preset ? undefined : stripping(listed, finalizer) };
  return { ...judged, fix: loss.fix, command: describe() };
}

function stripping({ object }: Terminating, finalizer: string): Cure {
  return {
    name: `free-${object.kind}`,
    action: `Remove the finalizer ${finalizer} from`,
    rule: { ...ruleOn(object, 'finalizer'), finalizer, stuckFor: '0s' },
  };
}

/** Sets a cause apart from the same one under another state of its operator, which has another fix. */
function withOperator(cause: string, { state, workload }: Operator): string {
  const name = workload ? formatRef(workload) : 'its operator';
  return state === 'unknown' ? cause : `${cause}, ${state === 'running' ? 'although' : 'and'} ${name} is ${state}`;
}
