import type { Api } from '../../cluster/api.js';
import type { GroupKind } from '../../cluster/names.js';
import type { KubeObject } from '../../cluster/objects.js';
import { valueAt } from '../../format/path.js';
import type { CommonConfig } from '../schema.js';
import type { BucketsConfig, ClaimConfig } from './schema.js';

/** Objects that total a rule's records, such as Milo's AllowanceBuckets. They are shown and never written. */
export interface Buckets {
  readonly kind: GroupKind;
  /** None where the kind isn't served. */
  read(api: Api): Promise<Bucket[]>;
  /** What a holder takes up in each bucket. */
  chargesOf(holder: KubeObject): { key: string; amount: number }[];
}

export interface Bucket {
  readonly key: string;
  readonly namespace: string | undefined;
  readonly name: string;
  readonly label: string;
  readonly used: number;
  readonly limit: number;
}

export function bucketsOf(rule: CommonConfig & Partial<Pick<ClaimConfig, 'buckets'>>): Buckets | undefined {
  const config = rule.buckets;
  if (!config) return undefined;
  return {
    kind: config,
    async read(api) {
      const resource = await api.resolve(config);
      return resource ? api.collect(resource, {}, (self) => bucketOf(config, self)) : [];
    },
    chargesOf: (claim) => chargesOf(config, claim),
  };
}

export function bucketOf(config: BucketsConfig, self: KubeObject): Bucket {
  return {
    key: config.key({ self }),
    namespace: self.metadata.namespace,
    name: self.metadata.name,
    label: config.label({ self }),
    used: Number(valueAt(self, config.used) ?? 0),
    limit: Number(valueAt(self, config.limit) ?? 0),
  };
}

export function chargesOf(config: BucketsConfig, claim: KubeObject): ReturnType<Buckets['chargesOf']> {
  try {
    return config.charges({ self: claim }).map((charge) => ({
      key: String(valueAt(charge, ['key'])),
      amount: Number(valueAt(charge, ['amount'])) || 0,
    }));
  } catch {
    // Charges are only for display, so a claim that doesn't state them has none.
    return [];
  }
}
