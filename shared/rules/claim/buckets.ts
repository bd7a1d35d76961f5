import type { KubeObject } from '../../cluster/objects.js';
import { valueAt } from '../../format/path.js';
import type { Bucket, Buckets } from '../rule.js';
import type { BucketsConfig } from './schema.js';

export function bucketsOf(config: BucketsConfig): Buckets {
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
