import type { Clock } from '../clock.js';
import { Api } from '../cluster/api.js';
import { mayWrite } from '../cluster/plane.js';
import { messageOf } from '../errors.js';
import type { RunOptions } from '../reconcile/request.js';
import type { Runtime } from '../reconcile/runtime.js';
import { isWhole } from '../reconcile/scope/scope.js';
import type { BucketUsage, Place, Remark, Report } from '../report/report.js';
import { type Bucket, type Buckets, bucketsOf } from '../rules/claim/buckets.js';

/** Buckets are recomputed by their own controller, which is given this long in all. */
const WAITS_MS = [50, 150, 300, 500, 1000, 1000];

/** One rule's buckets in one control plane, as a run found them. */
interface BucketReading {
  readonly place: Required<Place>;
  readonly buckets: Buckets;
  readonly before: readonly Bucket[];
  /** Of the buckets that the run's records are charged to, by key. */
  readonly freed: Map<string, number>;
}

/**
 * Reads the buckets before and after the run that `go` makes. It never writes, and its troubles are only warnings. For a
 * narrow scope it shows only the buckets that the records there are charged to.
 */
export async function withBuckets<T extends { readonly report: Report }>(
  { clock }: Runtime,
  options: RunOptions,
  go: (options: RunOptions) => Promise<T>,
): Promise<T> {
  const [usages, unread]: [BucketUsage[], Remark[]] = [[], []];
  const readings = new Map<string, BucketReading>();
  const keyOf = ({ cluster, rule }: Required<Place>): string => `${cluster} ${rule}`;
  const unreadable =
    (place: Place) =>
    (error: unknown): undefined => {
      if (!options.signal?.aborted) unread.push({ ...place, message: `cannot read the buckets: ${messageOf(error)}` });
    };

  const end = await go({
    ...options,
    async aroundPlane({ plane, scope, rules }, reconcile) {
      const api = new Api(plane, { writable: false, signal: options.signal });
      const own = rules.map(async ({ config }) => {
        const [place, buckets] = [{ cluster: plane.name, rule: config.name }, bucketsOf(config)];
        const before = await buckets?.read(api).catch(unreadable(place));
        if (!buckets || !before?.length) return [];
        const reading = { place, buckets, before, freed: new Map<string, number>() };
        readings.set(keyOf(place), reading);
        return { ...reading, isWritten: options.apply === true && mayWrite(plane, config) };
      });
      const read = (await Promise.all(own)).flat();
      const result = await reconcile();
      for (const { isWritten, ...reading } of read) {
        const after = isWritten ? await usageAfter(api, clock, reading).catch(unreadable(reading.place)) : undefined;
        usages.push(...usagesOf(reading, after, isWhole(scope)));
      }
      return result;
    },
    onDecided(place, decisions) {
      const reading = readings.get(keyOf(place));
      if (!reading) return;
      for (const { outcome, record } of decisions) {
        const isFreed = outcome === 'released' || outcome === 'planned';
        for (const { key, amount } of reading.buckets.chargesOf(record.holder))
          reading.freed.set(key, (reading.freed.get(key) ?? 0) + (isFreed ? amount : 0));
      }
    },
  });
  // Where the rule itself failed, as when the server is down, its error says enough.
  const hasFailed = ({ cluster, rule }: Place): boolean =>
    end.report.errors.some((error) => error.cluster === cluster && (error.rule ?? rule) === rule);
  const all = [...(end.report.warnings ?? []), ...unread.filter((it) => !hasFailed(it)), ...usages.flatMap(warningOf)];
  return {
    ...end,
    report: { ...end.report, ...(all.length && { warnings: all }), ...(usages.length && { buckets: usages }) },
  };
}

function usagesOf(
  { place, before, freed }: BucketReading,
  after: ReadonlyMap<string, number> | undefined,
  all: boolean,
): BucketUsage[] {
  return before
    .filter(({ key }) => all || freed.has(key))
    .map(({ key, used, ...bucket }) => ({
      ...{ ...place, ...bucket, before: used, freed: freed.get(key) ?? 0 },
      ...(after?.has(key) && { after: after.get(key) }),
    }));
}

function warningOf({ cluster, rule, label, before, freed, after }: BucketUsage): Remark[] {
  if (!(freed > 0 && after && after >= before)) return [];
  const message = `usage of ${label} did not fall from ${before}, though ${freed} was released: is its quota controller running?`;
  return [{ cluster, rule, message }];
}

/** Reads the buckets until each has fallen by what was freed from it, or the time is up. */
async function usageAfter(
  api: Api,
  clock: Clock,
  { buckets, before, freed }: BucketReading,
): Promise<Map<string, number>> {
  const usage = (all: readonly Bucket[]): Map<string, number> => new Map(all.map(({ key, used }) => [key, used]));
  let after = usage(before);
  const lags = ({ key, used }: Bucket): boolean => (after.get(key) ?? 0) > Math.max(0, used - (freed.get(key) ?? 0));
  for (const wait of WAITS_MS) {
    if (!before.some(lags)) break;
    await clock.sleep(wait, api.options.signal);
    api.options.signal?.throwIfAborted();
    after = usage(await buckets.read(api));
  }
  return after;
}
