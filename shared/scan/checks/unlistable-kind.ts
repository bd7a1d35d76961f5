import { kubectlOn } from '../../cluster/commands.js';
import { formatKind } from '../../cluster/names.js';
import { crdNameOf } from '../inventory.js';
import { CRD, scannedKinds } from '../kinds.js';
import type { Obstacle } from '../obstacle.js';
import type { Scene } from '../scene.js';

/** Kinds that the server fails to list. Kubernetes' own controllers fail on them too. */
export function unlistableKinds({ reader, inventory }: Scene): Promise<Obstacle[]> {
  const failing = scannedKinds(inventory.served).filter((kind) => reader.failureOf(kind)?.retryable);
  return Promise.resolve(
    failing.map((kind) => ({
      object: { ...CRD, name: crdNameOf(kind) },
      since: 0,
      problem: { type: 'unlistable-kind', hides: formatKind(kind), namespaced: kind.namespaced },
      cause: 'The API server fails to list a kind',
      reason: `${formatKind(kind)} can't be listed.`,
      risk: 'Deleting the CRD would delete every object of the kind.',
      fix: "Read the API server's log.",
      command: kubectlOn(reader.api.plane, 'describe', { ...CRD, name: crdNameOf(kind) }),
      waitsFor: [],
    })),
  );
}
