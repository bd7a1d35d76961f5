import { type Api, isConflict } from '../cluster/api.js';
import type { KubeObject } from '../cluster/objects.js';
import type { Clock } from '../clock.js';
import { LEASES } from '../cluster/built-in.js';
import { StateStore } from '../state/store.js';
import { PRODUCT } from '../version.js';

export const LEASE_NAME = PRODUCT;

interface LeaseSpec {
  readonly holderIdentity?: string;
  readonly leaseDurationSeconds?: number;
  readonly acquireTime?: string;
  readonly renewTime?: string;
  readonly leaseTransitions?: number;
}

export interface LeaseTerms {
  readonly namespace: string;
  readonly identity: string;
  readonly durationMs: number;
}

/** One candidate's view of the Lease. It follows client-go's protocol, so `kubectl get lease` reads as usual. */
export class Lease {
  /** The Lease as last seen, and when its spec was first seen so on this process's own clock. */
  #seen: { readonly object: KubeObject; readonly since: number } | undefined;

  constructor(
    private readonly api: Api,
    private readonly clock: Clock,
    readonly terms: LeaseTerms,
  ) {}

  /** Takes or renews the Lease if that is allowed, and returns who holds it then. */
  async claim(): Promise<string> {
    const { namespace, identity } = this.terms;
    for (let tries = 1; ; tries++) {
      const object = await this.api.get(LEASES, { namespace, name: LEASE_NAME });
      if (object) this.#see(object);
      const spec = specOf(object);
      if (spec.holderIdentity && spec.holderIdentity !== identity && !this.#hasExpired(spec))
        return spec.holderIdentity;
      try {
        this.#see(await this.#write(object, this.#renewed(spec)));
        return identity;
      } catch (error) {
        if (!isConflict(error) || tries === 3) throw error;
      }
    }
  }

  /** Lets a standby take over at once. Call it only when the work has ended. */
  async release(): Promise<void> {
    const object = await this.api.get(LEASES, { namespace: this.terms.namespace, name: LEASE_NAME });
    const spec = specOf(object);
    if (spec.holderIdentity === this.terms.identity)
      await this.#write(object, { ...spec, holderIdentity: '', leaseDurationSeconds: 1 });
  }

  #see(object: KubeObject): void {
    const isSame = JSON.stringify(object.spec) === JSON.stringify(this.#seen?.object.spec);
    if (!isSame) this.#seen = { object, since: this.clock.now() };
  }

  /** `renewTime` is on the holder's clock, which may be wrong. So what counts is how long it has stood still. */
  #hasExpired({ leaseDurationSeconds = 0 }: LeaseSpec): boolean {
    return this.clock.now() - (this.#seen?.since ?? Infinity) >= leaseDurationSeconds * 1000;
  }

  #renewed({ holderIdentity, acquireTime, leaseTransitions = 0 }: LeaseSpec): LeaseSpec {
    const { identity, durationMs } = this.terms;
    // The server wants six fractional digits.
    const now = new Date(this.clock.now()).toISOString().replace('Z', '000Z');
    const isTakeover = holderIdentity !== undefined && holderIdentity !== identity;
    return {
      holderIdentity: identity,
      leaseDurationSeconds: Math.ceil(durationMs / 1000),
      acquireTime: holderIdentity === identity ? (acquireTime ?? now) : now,
      renewTime: now,
      leaseTransitions: leaseTransitions + Number(isTakeover),
    };
  }

  #write(object: KubeObject | undefined, spec: LeaseSpec): Promise<KubeObject> {
    if (object) return this.api.patch(LEASES, object, [{ op: 'add', path: '/spec', value: spec }]);
    const lease = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata: { name: LEASE_NAME }, spec };
    return new StateStore(this.api, this.terms.namespace).createIn(LEASES, lease);
  }
}

function specOf(lease: KubeObject | undefined): LeaseSpec {
  return lease?.spec ?? {};
}
