import { commandFor } from '../../cluster/commands.js';
import { NAMESPACE, type ObjectRef, sameKind } from '../../cluster/names.js';
import type { KubeObject } from '../../cluster/objects.js';
import { valueAt } from '../../format/path.js';
import { shellLine } from '../../format/shell.js';
import { groupBy } from '../../group-by.js';
import { keepingContents, undeletedByNamespace, WIPING } from '../causes/contents.js';
import { type Condition, conditionsOf } from '../conditions.js';
import { POD } from '../kinds.js';
import type { Terminating } from '../listed.js';
import { type Obstacle, reachedFrom } from '../obstacle.js';
import type { Scene } from '../scene.js';
import { aFew, formatAge, nameObjects } from '../wording.js';
import { stuckFinalizers } from './stuck-finalizer.js';

/** The namespace controller takes this out of `spec.finalizers` once the namespace is empty. */
const CONTENTS = 'kubernetes';

/** A Namespace's own words name this many of its causes. */
const MOST_NAMED = 8;

/** Terminating Namespaces. The causes come from their contents, as their conditions can mislead. */
export async function stuckNamespaces(scene: Scene): Promise<Obstacle[]> {
  const all = scene.inventory.terminating.filter(({ object }) => sameKind(object, NAMESPACE));
  const stuck = all.filter(({ deletion }) => scene.hasLasted(deletion.at));
  const young = all.filter(({ deletion }) => !scene.hasLasted(deletion.at));

  const trace = async (item: KubeObject, listed: Terminating): Promise<Obstacle> => {
    const conditions = conditionsOf(item);
    const entries = [valueAt(item, ['spec', 'finalizers'])].flat().filter((entry) => typeof entry === 'string');
    const waitsFor = [
      ...(entries.includes(CONTENTS) ? await keepingContents(scene, listed, conditions) : []),
      ...entries.filter((entry) => entry !== CONTENTS).map((entry) => foreignEntry(scene, listed.object, entry)),
      ...((await scene.of(ownFinalizers)).get(listed.object.uid) ?? []),
    ];
    return stuckNamespace(scene, listed, conditions, waitsFor);
  };
  const traced = await Promise.all(await scene.reader.again(stuck, false, trace));
  return [...traced, ...young.map((listed) => stuckNamespace(scene, listed, [], []))];
}

async function ownFinalizers(scene: Scene): Promise<Map<string | undefined, Obstacle[]>> {
  return groupBy(await scene.of(stuckFinalizers), ({ object }) => object.uid);
}

function stuckNamespace(
  scene: Scene,
  { object, deletion }: Terminating,
  conditions: readonly Condition[],
  waitsFor: Obstacle[],
): Obstacle {
  const age = Math.max(0, scene.inventory.now - deletion.at);
  const isQuiet = conditions.length > 0 && conditions.every(({ status }) => status === 'False');
  const waitsForPods = waitsFor.some((obstacle) => sameKind(obstacle.object, POD));
  const queued = (waitsForPods && scene.of(undeletedByNamespace).get(object.name)) || [];
  const next = queued.filter(({ finalizers }) => finalizers.length > 0).map((listed) => listed.object);
  const state = [
    `Terminating for ${formatAge(age)}${isQuiet ? ', although all its conditions read False' : ''}.`,
    ...(queued.length > 0 ? ['Pods go first, so nothing else in it has been deleted yet.'] : []),
    ...(next.length > 0 ? [`After them, finalizers may hold ${nameObjects(next)}: scan again then.`] : []),
  ].join(' ');
  const holds = [...groupBy(waitsFor, ({ cause }) => cause)].sort(([a], [b]) => (a < b ? -1 : 1)).slice(0, MOST_NAMED);
  const named = holds.map(([cause, same]) => `${cause} (${nameObjects(same.map((obstacle) => obstacle.object))}).`);
  // Every cause at any depth, so that only Namespaces which are stuck in the same way are shown as one.
  const chain = [...new Set(Array.from(reachedFrom(waitsFor), ({ cause }) => cause))].sort();
  return {
    object,
    since: deletion.at,
    problem: { type: 'stuck-namespace', seconds: Math.floor(age / 1000), state },
    cause: `A Namespace is stuck Terminating: ${chain.length > MOST_NAMED ? aFew(chain) : chain.join('; ')}`,
    reason: [state, ...named].join(' '),
    risk: WIPING,
    fix: 'A Namespace goes by itself once its causes are gone.',
    waitsFor,
  };
}

/** Only the `finalize` subresource can change this list, so no rule is ever suggested for it. */
function foreignEntry(scene: Scene, object: ObjectRef, entry: string): Obstacle {
  const finalize = `/api/v1/namespaces/${object.name}/finalize`;
  return {
    object,
    cause: `The entry ${entry} is not being removed from spec.finalizers`,
    reason: `Kubernetes removes only its own entry from a ${NAMESPACE.kind}'s spec.finalizers.`,
    risk: 'This finalizer is unknown. Removing it skips whatever its controller cleans up, here or in a cloud.',
    fix: 'Get its controller running. If it is gone for good, remove this one entry and leave the others.',
    command: [
      scene.kubectl('get', object, '-o', 'json'),
      shellLine(['jq', `.spec.finalizers -= ${JSON.stringify([entry])}`]),
      commandFor(scene.reader.api.plane, [
        'kubectl',
        'replace',
        '--raw',
        scene.reader.api.plane.pathPrefix + finalize,
        '-f',
        '-',
      ]),
    ].join(' | '),
    waitsFor: [],
  };
}
