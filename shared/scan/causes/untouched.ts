import type { AdmissionRequest } from '../admission.js';
import { intercepts } from '../admission.js';
import { type ListedObject, listedOf } from '../listed.js';
import type { Obstacle } from '../obstacle.js';
import type { Scene } from '../scene.js';
import { aFew } from '../wording.js';
import { hooks, refusals, requestFor } from './refusals.js';

/** An object that one of Kubernetes' controllers should have deleted or changed by now, and the webhooks that refuse it. */
export async function untouched(
  scene: Scene,
  all: readonly ListedObject[],
  operation: AdmissionRequest['operation'],
  cause: string,
): Promise<Obstacle[]> {
  const refusing = await scene.of(refusals);
  // The inventory has few labels, and a webhook may select by them.
  const [labelled, bare] = [all.filter(({ labels }) => labels), all.filter(({ labels }) => !labels)];
  const fresh =
    scene.of(hooks).length === 0
      ? bare
      : await scene.reader.again(bare, true, (item, { resource }) => listedOf(resource, item));

  return [...labelled, ...fresh].map((listed) => {
    const waitsFor = refusing(operation, listed);
    const asked = scene
      .of(hooks)
      .filter(({ webhook }) => intercepts(webhook, requestFor(scene, operation, listed)))
      .map(({ webhook }) => webhook.name);
    const suspects = asked.length > 0 ? ` The server asks ${aFew(asked)} first, which may refuse.` : '';
    return {
      object: listed.object,
      cause: waitsFor.length > 0 ? `${cause}, as a dead webhook refuses that` : cause,
      reason: `It has not been ${operation === 'DELETE' ? 'deleted' : 'changed'} yet.${waitsFor.length > 0 ? '' : suspects}`,
      risk: 'None: the deletion that waits for this has been asked for already.',
      fix:
        waitsFor.length > 0
          ? 'Kubernetes tries again by itself.'
          : 'See whether the server would refuse it. If not, check that kube-controller-manager is running.',
      command:
        waitsFor.length > 0
          ? undefined
          : operation === 'DELETE'
            ? scene.kubectl('delete', listed.object, '--dry-run=server')
            : scene.kubectl('describe', listed.object),
      waitsFor,
    };
  });
}
