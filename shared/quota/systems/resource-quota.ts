import { valueAt } from '../../format/path.js';
import { recount, RESOURCE_QUOTA } from '../../rules/recount/recount.js';
import { chargedOf, holdingsOf } from '../charged.js';
import type { QuotaSystem } from '../system.js';

/** Kubernetes' own quota, which limits one namespace. */
export const resourceQuota: QuotaSystem = {
  kinds: [RESOURCE_QUOTA],
  controller: 'the quota controller',
  corrector: 'resource-quota',

  async read(reader) {
    const { api, terms } = reader;
    const allQuotas = await reader.quotas(RESOURCE_QUOTA);
    const quotas = allQuotas.filter((quota) => reader.isWanted(RESOURCE_QUOTA, quota));
    const namespace = terms.only && quotas.length === 1 ? quotas[0]?.metadata.namespace : terms.namespace;
    const itemized = terms.holders && { keep: chargedOf, namespaces: [namespace] };
    const { counts, kept } = await recount(api, quotas, { allQuotas, skip: terms.skip, ...itemized });
    const charged = [...counts.values()].flatMap((keys) => [...keys.values()].flatMap(({ charges }) => charges));
    const holdingOf = await holdingsOf(reader, namespace, new Set(charged.map(({ holder }) => holder)), kept);

    return quotas.map((object) => ({
      object,
      resources: Array.from(counts.get(object.metadata.uid) ?? [], ([name, count]) => ({
        ...count,
        name,
        // Admission goes by the status, which lags the spec while the controller is down.
        hard: valueAt(object, ['status', 'hard', name]) ?? valueAt(object, ['spec', 'hard', name]),
        reported: valueAt(object, ['status', 'used', name]),
        charges: count.charges.map(({ holder, amount }) => ({ holder: holdingOf(holder), amount })),
      })),
    }));
  },
};
