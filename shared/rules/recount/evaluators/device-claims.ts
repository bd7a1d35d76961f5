import { DEVICE_CLAIM, type GroupKind } from '../../../cluster/names.js';
import type { KubeObject } from '../../../cluster/objects.js';
import { valueAt } from '../../../format/path.js';
import { type Amounts, amountOf, maxOf, sumOf } from '../../amounts.js';
import { type Evaluator, isExtendedKey } from './evaluator.js';

interface Devices {
  readonly deviceClassName?: string;
  readonly allocationMode?: string;
  readonly count?: number;
}

interface ChargedDeviceClaim extends KubeObject {
  readonly spec: {
    // Before v1beta2, a request has the fields of `exactly` itself.
    readonly devices?: { readonly requests?: readonly (Devices & { exactly?: Devices; firstAvailable?: Devices[] })[] };
  };
}

export const DEVICE_CLASS: GroupKind = { group: 'resource.k8s.io', kind: 'DeviceClass' };

const BY_CLASS = '.deviceclass.resource.k8s.io/devices';
/** A request for all devices of a class is charged the most that one claim can be given. */
const MOST_DEVICES = 32;

export const deviceClaims: Evaluator<ChargedDeviceClaim> = {
  kind: DEVICE_CLAIM,

  counts: (key) => key.endsWith(BY_CLASS) || isExtendedKey(key),

  /** Of a request's alternatives, each class is charged its worst case. */
  usage: ({ spec }) =>
    sumOf(
      ...(spec.devices?.requests ?? []).map((request) =>
        maxOf(...(request.firstAvailable ?? [request.exactly ?? request]).map(chargeOf)),
      ),
    ),

  /** A class can stand for an extended resource. Whether its claims are then charged to that depends on a feature gate. */
  inexact: {
    concerns: isExtendedKey,
    keysIn: async (api) =>
      api.collect(await api.require(DEVICE_CLASS), {}, (deviceClass) => {
        const name = valueAt(deviceClass, ['spec', 'extendedResourceName']);
        return typeof name === 'string' ? `requests.${name}` : undefined;
      }),
  },
};

function chargeOf({ deviceClassName = '', allocationMode, count = 1 }: Devices): Amounts {
  return new Map([[deviceClassName + BY_CLASS, amountOf(allocationMode === 'All' ? MOST_DEVICES : count)]]);
}
