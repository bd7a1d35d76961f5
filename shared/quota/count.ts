import type { Api } from '../cluster/api.js';
import { hasCode } from '../cluster/fault.js';
import { sameKind } from '../cluster/names.js';
import { refOf } from '../cluster/objects.js';
import { messageOf } from '../errors.js';
import { formatQuantity, parseQuantity } from '../format/quantity.js';
import type { Gap } from '../rules/recount/recount.js';
import { largestFirst } from './figures.js';
import { QuotaReader, type QuotaTerms } from './reader.js';
import type { Quota, QuotaResource } from './report.js';
import type { CountedQuota, CountedResource, QuotaSystem } from './system.js';
import { QUOTA_SYSTEMS } from './systems/index.js';

export interface QuotaCount {
  readonly quotas: readonly CountedQuota[];
  /** The failed reads, for which quotas may be missing, or a holder may seem to be in use. */
  readonly unread: readonly Gap[];
  /** The reads that failed to recount a resource. */
  readonly gaps: readonly Gap[];
}

/** Reads and recounts the quotas of one control plane. */
export async function countQuotas(
  api: Api,
  terms: QuotaTerms,
  systems: readonly QuotaSystem[] = QUOTA_SYSTEMS,
): Promise<QuotaCount> {
  const reader = new QuotaReader(api, terms);
  const { only } = terms;
  const asked = systems.filter(({ kinds }) => !only || kinds.some((kind) => sameKind(kind, only)));
  const quotas = (await Promise.all(asked.map((system) => system.read(reader)))).flat();
  api.options.signal?.throwIfAborted();
  const gaps = new Set(quotas.flatMap(({ resources }) => resources.flatMap(({ gap }) => (gap?.error ? gap : []))));
  return { quotas, unread: reader.unread, gaps: [...gaps] };
}

export function quotaOf(cluster: string, { object, label, resources }: CountedQuota, withHolders: boolean): Quota {
  const shown = resources.map((resource) => resourceOf(resource, withHolders));
  return { cluster, object: refOf(object), ...(label !== undefined && { label }), resources: shown };
}

function resourceOf(
  { name, flavor, hard, reported, sum, gap, charges }: CountedResource,
  withHolders: boolean,
): QuotaResource {
  const holders = (withHolders ? charges : []).map(({ holder: { object, ...rest }, amount }) => ({
    object,
    amount: formatQuantity(amount),
    ...rest,
  }));
  const stated = parseQuantity(reported);
  return {
    name,
    ...(flavor !== undefined && { flavor }),
    ...(parseQuantity(hard) && { hard: String(hard) }),
    ...(stated && { reported: String(reported) }),
    // Equal figures are spelled alike, so that a script can compare them as text.
    ...(gap
      ? { unknown: describeGap(gap) }
      : { actual: stated?.nanos === sum.nanos ? String(reported) : formatQuantity(sum) }),
    holders: largestFirst(holders),
  };
}

export function describeGap({ why, error }: Gap): string {
  if (hasCode(error, 403)) return `${why}: not allowed`;
  return error ? `${why}: ${messageOf(error)}` : why;
}
