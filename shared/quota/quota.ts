import { setMaxListeners } from 'node:events';
import { Api } from '../cluster/api.js';
import { Evidence } from '../cluster/evidence.js';
import { hasCode } from '../cluster/fault.js';
import { NAMESPACE } from '../cluster/names.js';
import type { Config } from '../config/schema.js';
import { type Runtime, withRuntime } from '../reconcile/runtime.js';
import { acrossFleet } from '../reconcile/scope/fleet-loop.js';
import { checkNamespace } from '../reconcile/scope/work.js';
import { type Remark, remarkOn } from '../report/report.js';
import type { Gap } from '../rules/recount/recount.js';
import { adviceOn, bestFirst, type RankedAdvice } from './advice.js';
import { countQuotas, describeGap, quotaOf } from './count.js';
import type { QuotaTerms } from './reader.js';
import type { Quota, QuotaReport } from './report.js';

export interface QuotaOptions {
  /** A control plane's name, or a glob. Default: all. */
  readonly cluster?: string | undefined;
  /** Only the quotas that limit this namespace. Default: all. */
  readonly namespace?: string | undefined;
  /** Only the quotas of this group, kind and name. */
  readonly only?: QuotaTerms['only'];
  /** False gives the figures alone, which needs fewer reads and less memory. */
  readonly holders?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** Each holds its quotas' holders, so this bounds the memory. */
const PLANES_AT_ONCE = 8;

interface PlaneQuotas {
  readonly quotas?: readonly Quota[];
  readonly advice?: readonly RankedAdvice[];
  readonly errors?: readonly Remark[];
  readonly warnings?: readonly Remark[];
  readonly lacksNamespace?: true;
}

/**
 * Says what fills each quota in the config's clusters, as `reclaim quota` does. It ignores the config's rules, and never
 * writes. It throws a ConfigError for a wrong call; every other failure is in the report.
 */
export async function quota(config: Config, options: QuotaOptions = {}): Promise<QuotaReport> {
  return withRuntime({ ...config, rules: [] }, (runtime) => reportQuotas(runtime, options));
}

export async function reportQuotas(runtime: Runtime, options: QuotaOptions): Promise<QuotaReport> {
  const { cluster, namespace, signal = new AbortController().signal } = options;
  checkNamespace(namespace);
  setMaxListeners(0, signal);
  const terms = { signal, atOnce: PLANES_AT_ONCE };
  const { parts, errors: unfound } = await acrossFleet(runtime, [{ cluster }], terms, (plane) =>
    readPlane(new Api(plane, { writable: false, signal }), options).catch((error: unknown): PlaneQuotas => ({
      errors: [remarkOn({ cluster: plane.name }, error)],
    })),
  );

  const errors = [
    ...unfound,
    // In a fleet, a namespace may be here and not there.
    ...(parts.length && !unfound.length && parts.every((part) => part.lacksNamespace)
      ? [{ message: `there is no namespace ${namespace ?? ''}` }]
      : []),
    ...parts.flatMap(({ errors = [] }) => errors),
  ];
  const warnings = parts.flatMap(({ warnings = [] }) => warnings);
  return {
    version: 1,
    ok: errors.length === 0,
    errors,
    ...(warnings.length && { warnings }),
    quotas: parts.flatMap(({ quotas = [] }) => quotas),
    advice: bestFirst(parts.flatMap(({ advice = [] }) => advice)),
  };
}

async function readPlane(api: Api, { namespace, only, holders = true }: QuotaOptions): Promise<PlaneQuotas> {
  // A server that can't be reached is one error, and not one for each system.
  await api.groups();
  const { quotas: counted, unread, gaps } = await countQuotas(api, { namespace, only, holders });

  const place = { cluster: api.plane.name };
  if (namespace !== undefined && counted.length === 0) {
    const typed = { ...NAMESPACE, name: namespace };
    const isAbsent = (await new Evidence(api).sight([typed]))(typed).state === 'absent';
    if (isAbsent) return { lacksNamespace: true };
  }
  const quotas = counted.map((one) => quotaOf(place.cluster, one, holders));
  const remarkOf = (gap: Gap): Remark => ({ ...remarkOn(place, gap.error), message: describeGap(gap) });
  // A tenant may read little, and an owner's kind may have been uninstalled. Neither fails the command.
  const isExpected = ({ error }: Gap): boolean => !error || hasCode(error, 403);
  return {
    quotas,
    advice: quotas.flatMap((one) => adviceOn(api.plane, one)),
    errors: [...unread, ...gaps].filter((gap) => !isExpected(gap)).map(remarkOf),
    warnings: unread.filter(isExpected).map(remarkOf),
  };
}
