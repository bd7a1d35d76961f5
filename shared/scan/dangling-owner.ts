import { formatKind, formatRef, type ObjectRef } from '../cluster/names.js';
import type { ListedObject } from './listed.js';
import type { Obstacle } from './obstacle.js';
import type { Judgement } from './references.js';
import { aFew, formatAge, kubectl, nameObjects } from './wording.js';

export interface GoneOwner extends Judgement {
  /** Its name now belongs to an object with another UID. */
  readonly hasNamesake: boolean;
  /** Its kind couldn't be listed in the other namespaces. */
  readonly mayBeElsewhere: boolean;
}

interface Advice {
  /** What sets these apart from other objects whose owners are gone. */
  readonly which?: string;
  readonly risk: string;
  readonly fix: string;
  readonly curable: boolean;
}

export interface Circumstances {
  readonly now: number;
  /** The dead webhooks that keep the object from being deleted. */
  readonly refusals: Obstacle[];
  /** What deleting it would destroy. */
  readonly data: ObjectRef | undefined;
}

/** An object whose owners are all gone. */
export function danglingOwner(
  listed: ListedObject,
  gone: readonly GoneOwner[],
  { now, refusals, data }: Circumstances,
): Obstacle {
  const { object, createdAt } = listed;
  const owners = gone.map(({ owner }) => owner);
  const { which, ...advice } = adviceFor(listed, gone, data);
  const kinds = aFew([...new Set(owners.map(({ kind }) => kind))].sort());
  const unserved = gone.find(({ isVersionServed }) => !isVersionServed);
  return {
    object,
    problem: { type: 'dangling-owner', owners },
    cause: `${formatKind(object)} objects outlived the ${kinds} that owned them${which ? `, ${which}` : ''}`,
    reason: [
      `Created ${formatAge(now - createdAt)} ago, and its ${describeGone(owners)}.`,
      ...(unserved ? [`The garbage collector can't check that, as ${unserved.apiVersion} is no longer served.`] : []),
    ].join(' '),
    ...advice,
    command: advice.curable ? undefined : kubectl('describe', object),
    waitsFor: refusals,
  };
}

function describeGone(owners: readonly ObjectRef[]): string {
  return owners.length > 1 ? `owners ${nameObjects(owners)} are gone` : `owner ${nameObjects(owners)} is gone`;
}

/** The first that applies. Only the plain case is left to a rule. */
function adviceFor(
  { object, deletedAt }: ListedObject,
  gone: readonly GoneOwner[],
  data: ObjectRef | undefined,
): Advice {
  if (deletedAt !== undefined) {
    return {
      which: 'and are terminating',
      risk: 'None in itself: the deletion has begun.',
      fix: 'Deal with what holds the object.',
      curable: false,
    };
  }
  if (gone.some(({ hasNamesake }) => hasNamesake)) {
    return {
      which: 'whose name now has another UID',
      risk: 'A restore from backup leaves this state, so the object may be in use. The garbage collector will delete it.',
      fix: "If it belongs to the new owner, put that one's UID in the ownerReference. Otherwise delete it.",
      curable: false,
    };
  }
  if (gone.some(({ mayBeElsewhere }) => mayBeElsewhere)) {
    return {
      which: 'unless that is in another namespace',
      risk: "The owner's kind couldn't be listed everywhere, so this may be a reference across namespaces.",
      fix: "Scan again, as an identity that may list the owner's kind in all namespaces.",
      curable: false,
    };
  }
  if (data) {
    const takes = data.uid === object.uid ? '' : ` takes ${formatRef(data)} along, and so`;
    return {
      which: 'and data depends on them',
      risk: `Deleting it${takes} can destroy data, which no journal brings back. The garbage collector will, if it can.`,
      fix: 'To keep it, remove the ownerReference. Otherwise delete it by hand.',
      curable: false,
    };
  }
  return {
    risk: 'Deleting it is what the garbage collector should have done. Its own dependents go with it.',
    fix: 'Delete it, or to keep it, remove the ownerReference. If more appear, read the log of kube-controller-manager.',
    curable: true,
  };
}
