import { formatKind, formatRef } from '../../cluster/names.js';
import type { Account, ReferenceFlaw } from '../../report/problem.js';
import type { Obstacle } from '../obstacle.js';
import { flawedDependents } from '../ownership.js';
import type { ReferenceJudgement } from '../references.js';
import type { Scene } from '../scene.js';

const NEVER_COLLECTED = 'The garbage collector will never delete the object, whatever becomes of its owner.';
const TAKEN_FOR_GONE =
  'The garbage collector takes this owner for gone, and deletes the object unless it has another owner.';

/** OwnerReferences that don't mean what their authors meant. No rule is suggested, as only the author knows what. */
export async function invalidOwners(scene: Scene): Promise<Obstacle[]> {
  return (await scene.of(flawedDependents)).flatMap(({ listed: { object, createdAt }, judgements, gone, isLate }) => {
    const invalid = (flaw: ReferenceFlaw, judgement: ReferenceJudgement): Obstacle => ({
      object,
      detail: `${flaw} ${judgement.owner.uid ?? ''}`,
      since: isLate ? scene.inventory.now + 1 : createdAt,
      severity: flaw === 'gone' ? 'info' : 'warning',
      problem: { type: 'invalid-owner', owner: judgement.owner, flaw },
      ...describe(flaw, judgement),
      command: scene.kubectl('edit', object),
      waitsFor: [],
    });
    const flawed = judgements.flatMap((judgement) => {
      const { state } = judgement;
      return state === 'sound' || state === 'unknown' || state === 'missing' ? [] : invalid(state, judgement);
    });
    return [...flawed, ...(gone.length < judgements.length ? gone.map((owner) => invalid('gone', owner)) : [])];
  });
}

function describe(flaw: ReferenceFlaw, { owner, apiVersion, actual = owner }: ReferenceJudgement): Account {
  const kind = formatKind(owner);
  switch (flaw) {
    case 'unserved-kind':
      return {
        cause: `An ownerReference names ${kind}, which is not served`,
        reason: `Its owner is ${owner.kind} ${owner.name}, and the cluster has no such kind in ${apiVersion}.`,
        risk: NEVER_COLLECTED,
        fix: 'If the kind was uninstalled, delete the object, or remove the ownerReference to keep it.',
      };
    case 'unserved-version':
      return {
        cause: `An ownerReference names ${kind} as ${apiVersion}, which is not served`,
        reason: `Its owner ${formatRef(owner)} exists, under another version.`,
        risk: NEVER_COLLECTED,
        fix: 'Put a version that is served in the ownerReference.',
      };
    case 'namespaced-owner':
      return {
        cause: `A cluster-scoped object has an owner of the namespaced kind ${kind}`,
        reason: `Its owner is ${formatRef(owner)}, and an ownerReference can't say in which namespace.`,
        risk: NEVER_COLLECTED,
        fix: 'Remove the ownerReference, and have the controller that wrote it use a label and a finalizer instead.',
      };
    case 'other-namespace':
      return {
        cause: `An ownerReference to ${kind} crosses namespaces`,
        reason: `Its owner is ${formatRef(actual)}, in another namespace.`,
        risk: TAKEN_FOR_GONE,
        fix: 'Remove the ownerReference, and have the controller that wrote it use a label and a finalizer instead.',
      };
    case 'impossible-name':
      return {
        cause: `An ownerReference gives its ${kind} a name that none can have`,
        reason: `It names ${formatRef(owner)}.`,
        risk: TAKEN_FOR_GONE,
        fix: "Put the owner's real name and UID in the ownerReference, or remove it.",
      };
    case 'other-name':
    case 'other-kind':
      return {
        cause: `An ownerReference to ${kind} has the UID of another object`,
        reason: `It names ${formatRef(owner)}, but the UID is that of ${formatRef(actual)}.`,
        risk: TAKEN_FOR_GONE,
        fix: 'Make the kind, the name and the UID in the ownerReference agree.',
      };
    case 'gone':
      return {
        cause: `An ownerReference to ${kind} is dead, beside others that are not`,
        reason: `Its owner ${formatRef(owner)} is gone, and the garbage collector has not removed the reference.`,
        risk: 'None while one of the other owners lives.',
        fix: 'Remove this ownerReference, and leave the others.',
      };
  }
}
