import type { GroupKind, ObjectRef } from '../../cluster/names.js';
import type { KubeObject } from '../../cluster/objects.js';
import { valueAt } from '../../format/path.js';
import { groupBy } from '../../group-by.js';
import { bucketOf, chargesOf } from '../../rules/claim/buckets.js';
import type { Decision } from '../../rules/decision.js';
import { type Dependent, dependentOf, holdingOf } from '../owners.js';
import { judge, presetConfig } from '../presets.js';
import type { Holding } from '../report.js';
import { addUp, type QuotaSystem } from '../system.js';

const BUCKET: GroupKind = { group: 'quota.miloapis.com', kind: 'AllowanceBucket' };

/** Milo's quota. A bucket totals the granted ResourceClaims of one consumer and one type of resource, in any namespace. */
export const milo: QuotaSystem = {
  kinds: [BUCKET],
  controller: "Milo's bucket controller",
  releaser: 'milo-quota',

  async read(reader) {
    const { namespace, holders } = reader.terms;
    const listed = await reader.pickEverywhere(BUCKET, (bucket) => bucket);
    const objects = reader.itemsIn(listed).filter((bucket) => reader.isWanted(BUCKET, bucket));
    const config = objects.length ? presetConfig('milo-quota', 'claim') : undefined;
    const shape = config?.buckets;
    if (!shape) return [];

    const { items, gap } = await reader.pickEverywhere(config.holder, (claim) => {
      const [dependent, whole] = [dependentOf(claim), holders ? claim : undefined];
      return chargesOf(shape, claim).map((charge) => ({ ...charge, dependent, whole }));
    });
    const byKey = groupBy(items.flat(), ({ key }) => key);
    // Milo keeps a project's buckets in a namespace of its own, so those that a namespace's claims fill are its quotas too.
    const buckets = objects
      .map((object) => ({ object, ...bucketOf(shape, object) }))
      .map((bucket) => ({ ...bucket, charges: byKey.get(bucket.key) ?? [] }))
      .filter(
        (it) =>
          [undefined, it.namespace].includes(namespace) ||
          it.charges.some(({ dependent }) => dependent.object.namespace === namespace),
      );
    const claims = new Set<KubeObject>(buckets.flatMap(({ charges }) => charges.flatMap(({ whole }) => whole ?? [])));
    const decisions = await judge(reader, config, [...claims]);

    return buckets.map(({ object, label, limit, charges }) => {
      const shares = charges.map(({ dependent, amount }) => ({
        holder: claimOf(dependent, decisions.get(dependent.object.uid ?? '')),
        amount,
      }));
      const name = String(valueAt(object, ['spec', 'resourceType']));
      return {
        object,
        label,
        resources: [{ name, hard: limit, reported: valueAt(object, shape.used), ...addUp(shares), gap }],
      };
    });
  },
};

/** A claim that the preset leaves alone has no decision. Its owner may lie in another control plane. */
function claimOf(claim: Dependent, decision: Decision | undefined): Holding {
  const owner: ObjectRef | undefined = decision?.owners[0]?.owner;
  if (!owner) return holdingOf(claim, undefined);
  const { group, kind, namespace, name } = owner;
  return holdingOf(claim, { group, kind, namespace, name, ...(decision?.outcome === 'due' && { gone: true }) });
}
