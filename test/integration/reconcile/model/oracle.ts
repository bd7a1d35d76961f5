// What is true, and what may therefore be released. It is written from the promises and imports nothing of the product.

export type OwnerKind = 'HTTPProxy' | 'ConfigMap' | 'PieProbe';

export interface Place {
  kind: OwnerKind;
  namespace: string;
  name: string;
}

export interface Owner extends Place {
  uid: string;
  /** A finalizer makes its deletion take two steps. */
  held: boolean;
  terminating: boolean;
}

/** A pod with a `releaseFirst` finalizer. Its name is never used again. */
export interface Worker extends Omit<Place, 'kind'> {
  kind: 'Pod';
  /** By somebody else's finalizer. */
  held: boolean;
  keep: boolean;
  terminating: boolean;
}

/** A claim for an HTTPProxy, an entry for a ConfigMap, the finalizer on a PieProbe's pod, or a worker's entry or finalizer. */
export interface ModelRecord {
  id: string;
  owner: Place | Worker;
  uid?: string;
  keep?: boolean;
  podTerminating?: boolean;
  /** A SeatLease for a ConfigMap, whose rule waits and remembers. */
  seat?: Seat;
}

/** What the product has had the chance to learn of a seat. Times are in minutes. */
export interface Seat {
  /** A run that may write saw its owner, or an event named that owner's deletion. */
  vouched?: boolean;
  /** When such a run first saw the owner missing, or last heard that it was deleted. */
  missingSince?: number;
}

export const WAIT_MINUTES = 10;

export interface Member {
  parent?: string;
  /** In thousandths. Undefined while the member has reported nothing. */
  used?: number;
  /** What its HierarchicalResourceQuota said when last seen. */
  total: number;
}

export const keyOf = ({ kind, namespace, name }: Place) => `${kind} ${namespace}/${name}`;

export class Oracle {
  owners = new Map<string, Owner>();
  records: ModelRecord[] = [];
  members = new Map<string, Member>();
  paused = new Set<string>();
  /** On the server's clock. What the product's own clock says is of no account. */
  minutes = 0;

  isDue({ owner: place, uid, keep, podTerminating, seat }: ModelRecord): boolean {
    if (keep || this.isPaused(place.namespace)) return false;
    if (place.kind === 'Pod') return place.terminating && !place.held && !place.keep;
    const owner = this.owners.get(keyOf(place));
    if (seat) return !owner && this.minutes - (seat.missingSince ?? Infinity) >= WAIT_MINUTES;
    if (place.kind === 'ConfigMap') return !owner;
    if (place.kind === 'PieProbe') return !owner && podTerminating === true;
    if (!owner) return uid !== undefined || this.minutes >= 5;
    const isSuperseded = uid !== undefined && uid !== owner.uid && this.records.some(({ uid }) => uid === owner.uid);
    return isSuperseded && !owner.terminating;
  }

  /** A run that may write is about to look at this record. `event` says how it was pointed there. */
  look({ owner: place, seat }: ModelRecord, event?: 'by name' | 'by kind'): void {
    if (!seat || place.kind === 'Pod') return;
    if (this.owners.has(keyOf(place))) Object.assign(seat, { vouched: true, missingSince: undefined });
    else if (!this.isPaused(place.namespace) && (seat.vouched ||= event === 'by name'))
      seat.missingSince = event ? this.minutes : (seat.missingSince ?? this.minutes);
    else if (event) seat.missingSince = undefined;
  }

  isPaused(namespace: string): boolean {
    return this.paused.has(namespace) || this.paused.has('kube-system');
  }

  /** Undefined where nobody can know: on a cycle, or above a member that has not reported. */
  trueTotal(root: string): number | undefined {
    if (this.ancestorsOf(root).has(root)) return undefined;
    let total = 0;
    for (const [namespace, { used }] of this.members) {
      if (namespace !== root && !this.ancestorsOf(namespace).has(root)) continue;
      if (used === undefined) return undefined;
      total += used;
    }
    return total;
  }

  private ancestorsOf(namespace: string): Set<string> {
    const ancestors = new Set<string>();
    for (let at = this.members.get(namespace)?.parent; at && !ancestors.has(at); at = this.members.get(at)?.parent) {
      ancestors.add(at);
    }
    return ancestors;
  }
}
