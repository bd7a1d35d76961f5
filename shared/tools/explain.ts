import { Api } from '../cluster/api.js';
import { clusterIdOf } from '../cluster/identity.js';
import { coversKind, formatKind, type GroupKind, sameKind } from '../cluster/names.js';
import { type KubeObject, refOf, type Resource } from '../cluster/objects.js';
import { type Finding, makeReport, type Remark, remarkOn, type Report, type ReportParts } from '../report/report.js';
import { run } from '../reconcile/run.js';
import type { Runtime } from '../reconcile/runtime.js';
import type { Scope } from '../reconcile/scope/scope.js';
import { planWork } from '../reconcile/scope/work.js';
import { ConfigError } from '../errors.js';
import { memo } from '../memo.js';
import { groupBy } from '../group-by.js';
import { type Buckets, bucketsOf } from '../rules/claim/buckets.js';
import { recordsOf, whyOutOfReach } from '../rules/holders.js';
import type { Rule } from '../rules/rule.js';
import { findKind } from './find-kind.js';
import type { Missing } from './last-word.js';

/** One name, to be explained under one rule in one control plane. */
interface Question {
  readonly runtime: Runtime;
  readonly api: Api;
  readonly rule: Rule;
  readonly scope: Scope & { readonly name: string };
}

type Explanation = Pick<ReportParts, 'findings' | 'errors' | 'buckets'>;

/**
 * A dry run of one holder with every check shown, or of the claims that fill one bucket. `recall` is asked what
 * is known of a holder that isn't there.
 */
export async function explain(
  runtime: Runtime,
  kind: string,
  scope: Scope & { name: string },
  signal: AbortSignal,
  recall?: (missing: Missing) => Promise<Pick<ReportParts, 'findings' | 'warnings'>>,
): Promise<Report> {
  const planned = await planWork(runtime, scope, signal);
  const parts: Explanation[] = [{ errors: planned.errors }];
  const once = memo();
  let served: Resource | undefined;

  for (const { plane, rules } of planned.work) {
    const api = new Api(plane, { writable: false, signal });
    try {
      const resource = await once(plane.discovery, () => findKind(api, kind));
      if (!resource) continue;
      served = resource;
      for (const rule of rulesAbout(resource, rules)) {
        const question = { runtime, api, rule, scope: { ...scope, cluster: plane.name, rules: [rule.config.name] } };
        const buckets = bucketsOf(rule.config);
        const isBucket = buckets && sameKind(buckets.kind, resource);
        parts.push(await (isBucket ? explainBucket(question, buckets) : explainHolder(question, resource)));
      }
    } catch (error) {
      if (error instanceof ConfigError) throw error;
      parts.push({ errors: [remarkOn({ cluster: plane.name }, error)] });
    }
  }

  signal.throwIfAborted();
  const findings = parts.flatMap(({ findings = [] }) => findings);
  const buckets = parts.flatMap(({ buckets = [] }) => buckets);
  const errors = parts.flatMap(({ errors = [] }) => errors);
  if (findings.length + buckets.length + errors.length > 0)
    return makeReport({ dryRun: true, findings, buckets, errors });
  if (!served) throw new ConfigError(`no kind called "${kind}" is served`);
  const { name, namespace } = scope;
  const ids = planned.work.map(async ({ plane }) => {
    const id = await clusterIdOf(new Api(plane, { writable: false, signal })).catch(() => undefined);
    return [plane.name, id] as const;
  });
  const clusters = new Map(await Promise.all(ids));
  const message = `there is no ${formatKind(served)} named ${name}${namespace ? ` in namespace ${namespace}` : ''}`;
  return makeReport({
    ...(await recall?.({ kind: served, name, namespace, clusters })),
    dryRun: true,
    errors: [{ message }],
  });
}

/** Whether the rule has something to say of objects of this kind: its holders, or their quotas. */
export function isAbout({ config }: Rule, kind: GroupKind): boolean {
  const buckets = bucketsOf(config);
  return coversKind(config.holder, kind) || (buckets !== undefined && sameKind(buckets.kind, kind));
}

function rulesAbout(kind: GroupKind, rules: readonly Rule[]): Rule[] {
  const concerned = rules.filter((rule) => isAbout(rule, kind));
  if (concerned.length) return concerned;
  const holders = new Set(rules.map(({ config }) => formatKind(config.holder)));
  throw new ConfigError(`no rule is about ${formatKind(kind)}; the holders are: ${[...holders].join(', ')}`);
}

async function explainHolder(question: Question, resource: Resource): Promise<Explanation> {
  const { api, scope } = question;
  const holders = await api.list(resource, { namespace: scope.namespace, fields: { 'metadata.name': scope.name } });
  if (holders.length === 0) return {};
  const namespace = resource.namespaced ? scope.namespace : undefined;
  const { findingsOf, errors } = await dryRun(question, { ...scope, namespace }, true);
  return { findings: holders.flatMap(findingsOf), errors };
}

async function explainBucket(question: Question, buckets: Buckets): Promise<Explanation> {
  const { api, rule, scope } = question;
  const named = (await buckets.read(api)).filter(
    ({ namespace, name }) => name === scope.name && namespace === (scope.namespace ?? namespace),
  );
  if (named.length === 0) return {};
  // Without the rule's selector: claims that it leaves alone fill the bucket just the same.
  const claims = await api.collect(await api.require(rule.config.holder), {}, (claim) => {
    const charges = buckets.chargesOf(claim).filter((charge) => named.some(({ key }) => key === charge.key));
    return charges.length ? { claim, charges } : undefined;
  });
  const { findingsOf, errors } = await dryRun(question, { cluster: scope.cluster, rules: scope.rules }, false);

  const findings: Finding[] = [];
  const usages = named.map(({ key, used: before, ...bucket }) => {
    let freed = 0;
    for (const { claim, charges } of claims) {
      const amount = charges.reduce((sum, charge) => sum + (charge.key === key ? charge.amount : 0), 0);
      for (const finding of amount ? findingsOf(claim) : []) {
        findings.push({ ...finding, reason: `holds ${amount}; ${finding.reason}` });
        if (finding.outcome === 'planned') freed += amount;
      }
    }
    return { cluster: api.plane.name, rule: rule.config.name, ...bucket, before, freed };
  });
  return { findings, errors, buckets: usages };
}

/** Runs the real engine, past the brake, which judges a whole sweep and not one record. */
async function dryRun(
  { runtime, api, rule }: Question,
  scope: Scope,
  withChecks: boolean,
): Promise<{ findingsOf: (holder: KubeObject) => Finding[]; errors: readonly Remark[] }> {
  const { findings, errors } = await run(runtime, [scope], {
    all: true,
    unbraked: true,
    explain: withChecks,
    signal: api.options.signal,
  });
  const place = { cluster: api.plane.name, rule: rule.config.name };
  const byUid = groupBy(
    findings.filter((finding) => finding.rule === place.rule),
    ({ holder }) => holder.uid,
  );
  const findingsOf = (holder: KubeObject): Finding[] => {
    const found = byUid.get(holder.metadata.uid);
    if (found ?? errors.length) return found ?? [];
    const reason = whyLeftOut(rule, holder, api.now());
    const checks = [{ question: 'Does the rule find a record on it?', answer: reason, passed: false }];
    return [
      { ...place, outcome: 'kept', code: 'not-selected', holder: refOf(holder), reason, ...(withChecks && { checks }) },
    ];
  };
  return { findingsOf, errors };
}

export function whyLeftOut(rule: Rule, holder: KubeObject, now: number): string {
  const { labelSelector } = rule.config.holder;
  const outOfReach = whyOutOfReach(rule.config, holder);
  if (outOfReach) return outOfReach;
  if (rule.records(holder, now).length === 0) return 'it carries no record of this rule';
  const selector = labelSelector ? `it lacks the labels ${labelSelector}` : undefined;
  return recordsOf(rule, holder, now).length && selector ? selector : "the rule's `when` is false for it";
}
