import { type ObjectRef, parseKind } from '../../cluster/names.js';
import { intercepts } from '../admission.js';
import type { ListedObject } from '../listed.js';
import type { Obstacle } from '../obstacle.js';
import type { Scene } from '../scene.js';
import { nameObjects } from '../wording.js';
import { hooks, requestFor } from './refusals.js';

const POLICY = parseKind('ValidatingAdmissionPolicy.admissionregistration.k8s.io');

/** The API server's own wording for each way in which admission refuses. A scan may not try the write to find out. */
const REFUSAL =
  /admission webhook "(?<denying>[^"]*)" denied|failed calling webhook "(?<failing>[^"]*)"|(?:(?<plural>[\w-]+)\S*(?: "[^"]*")? is forbidden: )?ValidatingAdmissionPolicy '(?<policy>[^']*)'/g;
const BAD_CERTIFICATE = /x509:|tls:/;

/**
 * The webhooks and policies that the namespace controller says have refused its deletions, each with the objects that
 * are left. `known` are webhooks that the scan has found dead itself. The rest of its message can quote objects, and is never repeated.
 */
export function refusersIn(
  scene: Scene,
  namespace: ObjectRef,
  message: string,
  left: readonly ListedObject[],
  known: readonly (string | undefined)[],
): Obstacle[] {
  const matches = [...message.matchAll(REFUSAL)];
  const found = matches.flatMap(({ groups = {}, index }, at): Obstacle[] => {
    const { denying, failing, policy, plural } = groups;
    if (failing !== undefined && known.includes(failing)) return [];
    const hook = scene.of(hooks).find(({ webhook }) => webhook.name === (denying ?? failing));
    const object = policy === undefined ? (hook?.configuration ?? namespace) : { ...POLICY, name: policy };
    const kept = left.filter((listed) =>
      hook ? intercepts(hook.webhook, requestFor(scene, 'DELETE', listed)) : listed.resource.plural === plural,
    );
    const [cause, fix] = describe(groups, message.slice(index, matches[at + 1]?.index));
    return [
      {
        object,
        cause,
        reason: `The namespace controller cannot delete ${kept.length ? nameObjects(kept.map((each) => each.object)) : 'all that is left'}.`,
        risk: 'It may be refusing on purpose. Without it, what it was meant to stop is let through.',
        fix,
        command: scene.kubectl('describe', denying === undefined ? object : namespace),
        waitsFor: [],
      },
    ];
  });
  return [...new Map(found.map((obstacle) => [obstacle.cause, obstacle])).values()];
}

function describe(
  { denying, failing = '', policy }: Partial<Record<string, string>>,
  rest: string,
): [cause: string, fix: string] {
  if (policy !== undefined)
    return [
      `ValidatingAdmissionPolicy ${policy} denies a deletion`,
      'Do what the policy asks, or exempt this namespace in its binding.',
    ];
  if (denying !== undefined)
    return [
      `Webhook ${denying} denies a deletion`,
      'Do what the webhook asks. Its words are in the conditions of the Namespace.',
    ];
  if (BAD_CERTIFICATE.test(rest))
    return [
      `Webhook ${failing} has a certificate that the API server rejects`,
      "Renew its certificate, or mend the webhook's caBundle.",
    ];
  return [
    `Webhook ${failing} does not answer`,
    'Bring its server back, or mend the network path from the API server to it.',
  ];
}
