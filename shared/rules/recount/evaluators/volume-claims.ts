import type { KubeObject } from '../../../cluster/objects.js';
import { ONE } from '../../../format/quantity.js';
import { type Amounts, amountsIn, amountOf, maxOf, NOTHING } from '../../amounts.js';
import type { Evaluator } from './evaluator.js';

interface ChargedVolumeClaim extends KubeObject {
  readonly spec: {
    readonly resources?: { readonly requests?: unknown };
    readonly storageClassName?: string;
    readonly volumeAttributesClassName?: string;
  };
  readonly status?: {
    readonly allocatedResources?: unknown;
    readonly currentVolumeAttributesClassName?: string;
    readonly modifyVolumeStatus?: { readonly targetVolumeAttributesClassName?: string };
  };
}

export const volumeClaims: Evaluator<ChargedVolumeClaim> = {
  kind: { group: '', kind: 'PersistentVolumeClaim' },

  counts: (key) => /(?:^|\.storageclass\.storage\.k8s\.io\/)(?:persistentvolumeclaims|requests\.storage)$/.test(key),

  usage({ metadata, spec, status }) {
    // After a failed expansion, more may be allocated than is now requested.
    const sizes = maxOf(amountsIn(spec.resources?.requests), amountsIn(status?.allocatedResources));
    const size = sizes.get('storage') ?? NOTHING;
    const wholeBytes = { ...size, nanos: ((size.nanos + ONE - 1n) / ONE) * ONE };
    const storageClass = metadata.annotations?.['volume.beta.kubernetes.io/storage-class'] ?? spec.storageClassName;
    const usage: Amounts = new Map();
    for (const prefix of storageClass ? ['', `${storageClass}.storageclass.storage.k8s.io/`] : [''])
      usage.set(`${prefix}persistentvolumeclaims`, amountOf(1)).set(`${prefix}requests.storage`, wholeBytes);
    return usage;
  },

  scopes: ({ spec, status }) => ({
    VolumeAttributesClass: [
      spec.volumeAttributesClassName,
      status?.currentVolumeAttributesClassName,
      status?.modifyVolumeStatus?.targetVolumeAttributesClassName,
    ].flatMap((name) => name || []),
  }),
};
