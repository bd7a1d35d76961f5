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
    const { object } = listed;
    const waitsFor = refusing(operation, listed);
    const reason = `It has not been ${operation === 'DELETE' ? 'deleted' : 'changed'} yet.`;
    const common = {
      object,
      reason,
      risk: 'None: the deletion that waits for this has been asked for already.',
      waitsFor,
    };
    if (waitsFor.length > 0)
      return { ...common, cause: `${cause}, as a dead webhook refuses that`, fix: 'Kubernetes tries again by itself.' };

    const asked = scene
      .of(hooks)
      .filter(({ webhook }) => intercepts(webhook, requestFor(scene, operation, listed)))
      .map(({ webhook }) => webhook.name);
    return {
      ...common,
      cause,
      reason: asked.length > 0 ? `${reason} The server asks ${aFew(asked)} first, which may refuse.` : reason,
      fix: 'See whether the server would refuse it. If not, check that kube-controller-manager is running.',
      command:
        operation === 'DELETE'
          ? scene.kubectl('delete', object, '--dry-run=server')
          : scene.kubectl('describe', object),
    };
  });
}
