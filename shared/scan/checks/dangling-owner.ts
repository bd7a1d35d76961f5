import { formatKind } from '../../cluster/names.js';
import { refusals } from '../causes/refusals.js';
import { type Cure, ruleOn } from '../cures/cure.js';
import { lossByDeleting } from '../cures/stake.js';
import type { Diagnosed, Obstacle } from '../obstacle.js';
import { type FlawedDependent, flawedDependents } from '../ownership.js';
import type { Scene } from '../scene.js';
import { aFew, formatAge, nameObjects } from '../wording.js';
import { staleRecords } from './stale-record.js';

type DanglingAdvice = Pick<Obstacle, 'risk' | 'fix'> &
  Pick<Diagnosed, 'cure' | 'atStake'> & {
    /** What sets these apart from other objects whose owners are gone. */
    readonly which?: string;
  };

/** Objects whose owners are all gone, and which the garbage collector isn't merely late for. */
export async function danglingOwners(scene: Scene): Promise<Obstacle[]> {
  const { now } = scene.inventory;
  const [dependents, refusing, stale] = await Promise.all([
    scene.of(flawedDependents),
    scene.of(refusals),
    scene.of(staleRecords),
  ]);
  // A preset knows more about its records than a rule made here.
  const presetCures = new Map(
    stale.flatMap((each) =>
      each.problem && each.problem.type === 'stale-record' && each.problem.deletes
        ? [[each.object.uid, each.cure] as const]
        : [],
    ),
  );

  const found = dependents
    .filter(({ judgements, gone }) => gone.length === judgements.length)
    .map(async (dependent): Promise<Obstacle> => {
      const { listed, gone, isLate } = dependent;
      const { object, createdAt, deletion } = listed;
      const owners = gone.map(({ owner }) => owner);
      const { which, ...advice } = await adviceFor(scene, dependent);
      const cure = advice.cure && (presetCures.has(object.uid) ? presetCures.get(object.uid) : advice.cure);
      const kinds = aFew([...new Set(owners.map(({ kind }) => kind))].sort());
      const unserved = gone.find(({ isVersionServed }) => !isVersionServed);
      return {
        object,
        since: isLate ? now + 1 : (deletion?.at ?? createdAt),
        problem: { type: 'dangling-owner', owners },
        cause: `${formatKind(object)} objects outlived the ${kinds} that owned them${which ? `, ${which}` : ''}`,
        reason: [
          `Created ${formatAge(now - createdAt)} ago, and its ${owners.length > 1 ? `owners ${nameObjects(owners)} are` : `owner ${nameObjects(owners)} is`} gone.`,
          ...(unserved
            ? [`The garbage collector can't check that, as ${unserved.apiVersion} is no longer served.`]
            : []),
        ].join(' '),
        ...advice,
        cure,
        command: cure ? undefined : scene.kubectl('describe', object),
        waitsFor: deletion ? [] : refusing('DELETE', listed),
      };
    });
  return Promise.all(found);
}

/** The first that applies. Only the plain case is left to a rule. */
async function adviceFor(scene: Scene, dependent: FlawedDependent): Promise<DanglingAdvice> {
  const { listed, gone } = dependent;
  if (listed.deletion) {
    return {
      which: 'and are terminating',
      risk: 'None in itself: the deletion has begun.',
      fix: 'Deal with what holds the object.',
    };
  }
  if (gone.some(({ hasNamesake }) => hasNamesake)) {
    return {
      which: 'whose name now has another UID',
      risk: 'A restore from backup leaves this state, so the object may be in use. The garbage collector will delete it.',
      fix: "If it belongs to the new owner, put that one's UID in the ownerReference. Otherwise delete it.",
    };
  }
  if (gone.some(({ mayBeElsewhere }) => mayBeElsewhere)) {
    return {
      which: 'unless that is in another namespace',
      risk: "The owner's kind couldn't be listed everywhere, so this may be a reference across namespaces.",
      fix: "Scan again, as an identity that may list the owner's kind in all namespaces.",
    };
  }
  const loss = await lossByDeleting(scene, listed);
  if (loss) {
    return {
      which: 'and more would go with them',
      atStake: loss.object,
      risk: `${loss.risk} The garbage collector will delete it, if it can.`,
      fix: `${loss.fix} If nothing is needed, delete it by hand.`,
    };
  }
  return {
    risk: 'Deleting it is what the garbage collector should have done. Its own dependents go with it.',
    fix: 'Delete it, or to keep it, remove the ownerReference. If more appear, read the log of kube-controller-manager.',
    cure: deleting(dependent),
  };
}

function deleting({ listed: { object }, gone }: FlawedDependent): Cure {
  const ownerKinds = [...new Set(gone.map(({ owner }) => formatKind(owner)))].sort();
  return { name: `delete-${object.kind}`, action: 'Delete', rule: { ...ruleOn(object, 'claim'), ownerKinds } };
}
