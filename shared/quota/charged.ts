import { formatKind, type GroupKind, qualifiedName, sameKind, STATEFUL_SET } from '../cluster/names.js';
import type { KubeObject, Metadata } from '../cluster/objects.js';
import { valueAt } from '../format/path.js';
import { groupBy } from '../group-by.js';
import { deviceClaims } from '../rules/recount/evaluators/device-claims.js';
import { hasFinished, pods } from '../rules/recount/evaluators/pods.js';
import { volumeClaims } from '../rules/recount/evaluators/volume-claims.js';
import { type Dependent, dependentOf, holdingOf } from './owners.js';
import type { QuotaReader } from './reader.js';
import type { Holding, Idleness } from './report.js';
import { statefulSetOf } from './stateful-sets.js';

/** All that is kept of an object that a ResourceQuota counts. */
export interface Charged extends Dependent {
  readonly idle?: Idleness | undefined;
  /** Of a pod that hasn't finished: the names of its volume claims. */
  readonly mounts?: readonly string[];
  /** Of a volume claim. */
  readonly labels?: Metadata['labels'];
}

interface MountingPod extends KubeObject {
  readonly spec?: {
    readonly volumes?: readonly { name: string; ephemeral?: object; persistentVolumeClaim?: { claimName: string } }[];
  };
  readonly status?: { readonly conditions?: readonly { type: string; reason?: string }[] };
}

export function chargedOf(object: KubeObject): Charged {
  const dependent = dependentOf(object);
  const is = (kind: GroupKind): boolean => sameKind(kind, dependent.object);
  if (is(pods.kind)) return { ...dependent, ...(hasFinished(object) ? { idle: 'finished' } : ofPod(object)) };
  if (is(volumeClaims.kind)) return { ...dependent, labels: object.metadata.labels };
  const isUnreserved = is(deviceClaims.kind) && !valueAt(object, ['status', 'reservedFor']);
  return isUnreserved ? { ...dependent, idle: 'unreserved' } : dependent;
}

function ofPod({ metadata, spec, status }: MountingPod): Pick<Charged, 'idle' | 'mounts'> {
  const isStuck = status?.conditions?.some(({ type, reason }) => type === 'PodScheduled' && reason === 'Unschedulable');
  const mounts = (spec?.volumes ?? []).flatMap(({ name, ephemeral, persistentVolumeClaim }) =>
    ephemeral ? `${metadata.name}-${name}` : (persistentVolumeClaim?.claimName ?? []),
  );
  return { idle: isStuck ? 'unschedulable' : undefined, mounts };
}

/** Finds each object's topmost owner and its state. `known` are the lists of that namespace that were read already. */
export async function holdingsOf(
  reader: QuotaReader,
  namespace: string | undefined,
  charged: ReadonlySet<Charged>,
  known: ReadonlyMap<string, readonly Charged[]>,
): Promise<(one: Charged) => Holding> {
  const ancestry = reader.ancestry(namespace);
  ancestry.learn(known);
  const claims = [...charged].filter(({ object }) => sameKind(object, volumeClaims.kind));
  const ofStatefulSet = ({ object, owners }: Charged): boolean => owners.length === 0 && !!statefulSetOf(object, []);
  const listPods = async (): Promise<readonly Charged[] | undefined> => {
    const picked = await reader.pick(pods.kind, namespace, chargedOf);
    const items = reader.itemsIn(picked);
    return picked.gap ? undefined : items;
  };
  const [topOf, users, sets] = await Promise.all([
    ancestry.topOwners([...charged]),
    claims.length ? (known.get(formatKind(pods.kind)) ?? listPods()) : undefined,
    claims.some(ofStatefulSet) ? ancestry.list(STATEFUL_SET) : undefined,
  ]);
  const mounted = new Set(
    users?.flatMap(({ object, mounts = [] }) => mounts.map((name) => qualifiedName({ ...object, name }))),
  );
  const setsIn = groupBy(sets ?? [], ({ object }) => object.namespace);

  const holdings = new Map<Charged, Holding>();
  for (const claim of claims) {
    const { object, labels } = claim;
    const isIdle = users !== undefined && !mounted.has(qualifiedName(object));
    const holding = holdingOf(claim, topOf(claim), isIdle ? 'unmounted' : undefined);
    const live = (setsIn.get(object.namespace) ?? []).map((set) => set.object.name);
    const set =
      sets && ofStatefulSet(claim) ? statefulSetOf({ name: object.name, ...(labels && { labels }) }, live) : undefined;
    // A set leaves its claims on purpose, so they are idle and not stale. One that is mounted may only look like a set's.
    const owner = set && (isIdle || !set.gone) && { ...STATEFUL_SET, namespace: object.namespace, name: set.name };
    holdings.set(claim, owner ? { ...holding, owner: { ...owner, ...(set.gone && { gone: true }) } } : holding);
  }
  return (one) => holdings.get(one) ?? holdingOf(one, topOf(one), one.idle);
}
