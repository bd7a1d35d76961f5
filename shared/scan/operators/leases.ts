import { formatRef, type ObjectRef, parseKind } from '../../cluster/names.js';
import { type KubeObject, refOf } from '../../cluster/objects.js';
import type { Operator } from '../../report/problem.js';
import type { Scene } from '../scene.js';
import { formatAge } from '../wording.js';
import { UNSEEN } from './unseen.js';

interface LeaseShape {
  readonly spec?: { readonly renewTime?: string; readonly holderIdentity?: string };
}

interface Leadership {
  readonly object: ObjectRef;
  readonly renewedAt: number;
}

/** Leaders renew every few seconds, and the slowest every half minute. */
const FRESH_MS = 5 * 60_000;

function leases({ reader }: Scene): Promise<Leadership[] | undefined> {
  const fields = { 'metadata.namespace': { not: ['kube-node-lease'] } };
  return reader.collect(parseKind('Lease.coordination.k8s.io'), { fields }, (item: KubeObject & LeaseShape) => ({
    object: refOf(item),
    renewedAt: Date.parse(item.spec?.renewTime ?? '') || 0,
  }));
}

/** The operator whose leader renews a Lease with one of these words in its name. It may run outside the cluster. */
export async function leaderNamed(scene: Scene, words: readonly string[]): Promise<Operator | undefined> {
  const { now } = scene.inventory;
  const all = words.length ? await scene.of(leases) : [];
  if (!all) return UNSEEN;
  const lease = all.find(
    ({ object, renewedAt }) => now - renewedAt < FRESH_MS && words.some((word) => object.name.includes(word)),
  );
  if (!lease) return undefined;
  const ago = formatAge(now - lease.renewedAt);
  return { state: 'running', evidence: `A leader renewed ${formatRef(lease.object)} ${ago} ago.` };
}
