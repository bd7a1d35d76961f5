import type { Clock } from '../clock.js';
import type { Api } from '../cluster/api.js';
import { DEVICE_CLAIM, qualifiedName, sameKind } from '../cluster/names.js';
import { type KubeObject, refOf, type Resource } from '../cluster/objects.js';
import { SharedReads } from '../cluster/shared-reads.js';
import { valueAt } from '../format/path.js';

// A claim of Dynamic Resource Allocation (DRA) names in its status the devices, such as GPUs, that it was given.

/** One list serves the claims that are put back within this time. */
const FRESH_MS = 1000;

/** The claim that holds each device. */
type DeviceHolders = Map<string, string>;

/**
 * Keeps one restore from giving a device to two claims. The API server doesn't check that: it trusts the scheduler,
 * which may have handed the device on since the release.
 */
export class DeviceUse {
  readonly #givenBack: DeviceHolders = new Map();
  readonly #lists: SharedReads<DeviceHolders>;

  constructor(private readonly clock: Clock) {
    this.#lists = new SharedReads(clock, 1);
  }

  /** Sets aside the devices of a claim that is about to be put back like this, or says why it can't have them. */
  async reserve(api: Api, resource: Resource, claim: KubeObject): Promise<string | undefined> {
    const devices = devicesOf(claim);
    if (devices.length === 0) return undefined;
    const listed = await this.#lists.get('all', this.clock.now() - FRESH_MS, () => list(api, resource));

    const name = qualifiedName(claim.metadata);
    for (const device of devices) {
      const holder = listed.get(device) ?? this.#givenBack.get(device) ?? name;
      if (holder !== name) return `its device ${device} has gone to the claim ${holder}`;
    }
    for (const device of devices) this.#givenBack.set(device, name);
    return undefined;
  }
}

async function list(api: Api, resource: Resource): Promise<DeviceHolders> {
  const held = await api.collect(resource, {}, (claim) =>
    devicesOf(claim).map((device) => [device, qualifiedName(claim.metadata)] as const),
  );
  return new Map(held.flat());
}

/** Access for monitoring (`adminAccess`) takes a device from nobody. */
export function devicesOf(claim: KubeObject): string[] {
  const results = valueAt(claim, ['status', 'allocation', 'devices', 'results']);
  if (!sameKind(refOf(claim), DEVICE_CLAIM) || !Array.isArray(results)) return [];
  return results
    .filter((result) => valueAt(result, ['adminAccess']) !== true)
    .map((result) => ['driver', 'pool', 'device'].map((key) => String(valueAt(result, [key]))).join('/'));
}
