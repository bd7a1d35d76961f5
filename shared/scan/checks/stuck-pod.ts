import { type ObjectRef, parseKind, sameKind } from '../../cluster/names.js';
import { valueAt } from '../../format/path.js';
import type { NodeState } from '../../report/problem.js';
import { conditionsOf } from '../conditions.js';
import { POD } from '../kinds.js';
import type { Obstacle } from '../obstacle.js';
import type { Scene } from '../scene.js';
import { formatAge } from '../wording.js';

const FORCING = "Deleting a pod by force doesn't stop its containers, which may go on writing to their volumes.";
const OUT_OF_SERVICE = 'Bring the node back. If the machine is off for good, delete the Node, and its pods follow.';

const ADVICE: Record<NodeState, readonly [state: string, fix: string]> = {
  ready: ['is Ready', "Read the kubelet's log there: a container doesn't stop, or a volume doesn't unmount."],
  'not-ready': ['is not Ready', OUT_OF_SERVICE],
  unreachable: ['is unreachable', OUT_OF_SERVICE],
  gone: ['is gone', 'Check that kube-controller-manager is running, which deletes the pods of a Node that is gone.'],
  unknown: [
    'could not be read',
    'Check the node. If the machine is off for good, delete the Node, and its pods follow.',
  ],
};

/** A pod stays until its kubelet confirms that it stopped. That is a problem of its own where no finalizer holds it too. */
export async function stuckPods(scene: Scene): Promise<Obstacle[]> {
  const { inventory, reader } = scene;
  const stopping = inventory.terminating.filter(({ object, deletion }) => deletion.isStopping && sameKind(object, POD));
  const overdue = stopping.filter(({ deletion }) => scene.hasLasted(deletion.at));
  const nodes = new Map(
    await reader.again(overdue, false, (pod, listed) => [listed, String(valueAt(pod, ['spec', 'nodeName']))] as const),
  );

  const examined = stopping.map(async (listed): Promise<Obstacle[]> => {
    const { object, finalizers, deletion } = listed;
    const age = inventory.now - deletion.at;
    const common = { object, risk: FORCING, waitsFor: [] };
    if (age < 0)
      return [
        {
          ...common,
          cause: 'A pod is shutting down',
          reason: `Its grace period ends in ${formatAge(-age)}.`,
          fix: 'Wait.',
        },
      ];
    const node = nodes.get(listed);
    // It has gone since the list.
    if (node === undefined && scene.hasLasted(deletion.at) && !reader.hasFailed(POD)) return [];

    const nodeState = node === undefined ? 'unknown' : await scene.of(stateOfNode, node);
    const [state, fix] = ADVICE[nodeState];
    const account = {
      ...common,
      cause: `No kubelet has confirmed that a pod stopped${node === undefined ? '' : `, and Node ${node} ${state}`}`,
      reason: `Its grace period ended ${formatAge(age)} ago.`,
      fix,
      command: scene.kubectl('describe', node === undefined || nodeState === 'gone' ? object : nodeNamed(node)),
    };
    if (finalizers.length > 0) return [account];
    return [{ ...account, since: deletion.at, problem: { type: 'stuck-pod', node: node ?? '', nodeState } }];
  });
  return (await Promise.all(examined)).flat();
}

function nodeNamed(name: string): ObjectRef {
  return { ...parseKind('Node'), name };
}

async function stateOfNode({ reader }: Scene, name: string): Promise<NodeState> {
  const node = await reader.get(nodeNamed(name));
  if (node === undefined) return 'unknown';
  if (node === 'absent') return 'gone';
  const status = conditionsOf(node).find(({ type }) => type === 'Ready')?.status;
  return status === 'True' ? 'ready' : status === 'False' ? 'not-ready' : 'unreachable';
}
