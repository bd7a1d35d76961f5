import { formatKind, type GroupKind, type ObjectRef } from '../cluster/names.js';
import { formatDuration } from '../format/duration.js';
import { groupBy } from '../group-by.js';
import { knownFinalizer } from '../rules/dangers/finalizers.js';
import { SERVICE_NAME_LABEL } from './endpoints.js';
import { ENDPOINT_SLICE, SERVICE } from './kinds.js';
import type { Problem } from '../report/problem.js';

/** One rule, as it is written in a config but for its name and mode, and the problems that it would cure. */
export interface Suggestion {
  /** What the rule's name is made from. */
  readonly title: string;
  readonly rule: Readonly<Record<string, unknown>>;
  readonly problems: readonly [Problem, ...Problem[]];
}

type Of<Type extends Problem['type']> = Extract<Problem, { type: Type }>;

/** So many UIDs fit in one expression. */
const MOST_UIDS = 90;

/** Rules run side by side, so one that a webhook would refuse waits this long for the webhook's own rule. */
const AFTER_WEBHOOKS = '5s';

/** The narrowest rules that would cure the curable problems, in the order of the problems. */
export function suggestRules(problems: readonly Problem[], stuckFor: number): Suggestion[] {
  const wait = formatWait(stuckFor);
  const presetsOf = groupBy(
    problems.filter((problem) => problem.type === 'stale-record'),
    ({ object }) => object.uid,
  );
  const curable = problems.filter(
    (problem) => problem.curable && !presetsOf.get(problem.object.uid)?.some((stale) => covers(stale, problem)),
  );

  return [...groupBy(curable, ruleKeyOf).values()].flatMap((same) => {
    const [first] = same;
    // A deletion is always tied to the objects that were found, in as many rules as that takes.
    const size = first.type === 'dangling-owner' ? MOST_UIDS : Infinity;
    return Array.from(groupBy(same.entries(), ([at]) => Math.floor(at / size)).values(), (entries) => {
      const [[, head], ...tail] = entries;
      const part: [Problem, ...Problem[]] = [head, ...tail.map(([, problem]) => problem)];
      const { title, rule } = ruleFor(head, part, wait);
      const isRefused = part.some((problem) => problem.type !== 'stale-record' && problem.causes);
      return { title, problems: part, rule: { ...rule, ...(isRefused && { confirmAfter: AFTER_WEBHOOKS }) } };
    });
  });
}

/** A preset knows more about its records than a rule made here, so it goes first where both would do the same. */
function covers(stale: Of<'stale-record'>, problem: Problem): boolean {
  if (problem.type === 'stuck-finalizer') return knownFinalizer(problem.finalizer)?.preset === stale.preset;
  return stale.deletes && (problem.type === 'dangling-owner' || problem.type === 'dead-apiservice');
}

/** Problems with the same key share a rule. */
function ruleKeyOf(problem: Problem): string {
  if (problem.type === 'stale-record') return problem.cause;
  const target = problem.type === 'dead-webhook' || problem.type === 'dead-apiservice' ? problem.object.uid : '';
  return [problem.cause, formatKind(problem.object), target].join('\n');
}

function ruleFor(first: Problem, all: readonly Problem[], wait: string): Pick<Suggestion, 'title' | 'rule'> {
  const objects = all.map(({ object }) => object);
  const holder = holderOf(first.object);
  const { kind, name } = first.object;
  const found = { holder, ...inNamespacesOf(objects), ...withUidsOf(objects) };

  switch (first.type) {
    case 'stale-record':
      return { title: first.rule, rule: { preset: first.preset, ...inNamespacesOf(objects) } };
    case 'stuck-finalizer':
      return {
        title: `free-${kind}`,
        rule: {
          type: 'finalizer',
          ...found,
          ...(objects.length > MOST_UIDS && deletedNoLaterThan(all)),
          finalizer: first.finalizer,
          stuckFor: wait,
          dangerous: true,
        },
      };
    case 'dangling-owner':
      return {
        title: `delete-${kind}`,
        rule: {
          type: 'claim',
          ...found,
          ownerKinds: [...new Set(all.flatMap((each) => ('owners' in each ? each.owners.map(formatKind) : [])))],
          grace: { byUid: wait },
          ...(needsDangerous(first.object) && { dangerous: true }),
        },
      };
    case 'dead-apiservice':
      return { title: `delete-${name}`, rule: deleteApiService(first, wait) };
    case 'dead-webhook':
      return { title: `unhook-${name}`, rule: { type: 'entries', ...found, ...removeWebhooks(first, all) } };
    default:
      throw new Error(`no rule cures a problem of type ${first.type}`);
  }
}

function deleteApiService({ object, service, serviceGone }: Of<'dead-apiservice'>, wait: string): Suggestion['rule'] {
  const isDown = `c.type == "Available" && c.status == "False" && now - timestamp(c.lastTransitionTime) >= duration("${wait}")`;
  const endpoints = {
    ...holderOf(ENDPOINT_SLICE),
    labelSelector: `${SERVICE_NAME_LABEL}=${service.name}`,
    when: 'has(object.endpoints) && object.endpoints != null && size(object.endpoints) > 0',
    refs: '[object.metadata.namespace]',
    key: 'self.spec.service.namespace',
  };
  return {
    type: 'claim',
    holder: holderOf(object),
    when: `self.metadata.uid == "${object.uid ?? ''}" && self.status.conditions.exists(c, ${isDown})`,
    ...(serviceGone ? { owner: serviceAt('self.spec.service') } : { usedBy: [endpoints] }),
    grace: { byName: wait },
    dangerous: true,
  };
}

function removeWebhooks(first: Of<'dead-webhook'>, all: readonly Problem[]): Suggestion['rule'] {
  const names = all.flatMap((problem) => ('webhook' in problem ? (problem.webhook ?? []) : []));
  const ledger = {
    path: 'webhooks',
    when: `entry.name in ${JSON.stringify(names)}`,
    owner: serviceAt('entry.clientConfig.service'),
  };
  return { ledgers: [ledger], confirmAfter: '0s', dangerous: true };
}

/** The Service that the holder names when the rule runs, so that pointing it elsewhere is a cure too. */
function serviceAt(path: string): object {
  return { kind: SERVICE.kind, namespace: { cel: `${path}.namespace` }, name: { cel: `${path}.name` } };
}

function holderOf({ group, kind }: GroupKind): object {
  return { ...(group && { group }), kind };
}

function inNamespacesOf(objects: readonly ObjectRef[]): object {
  const include = [...new Set(objects.flatMap(({ namespace }) => namespace ?? []))];
  return include.length ? { namespaces: { include } } : {};
}

/** A UID spares a namesake, and everything in another cluster that the file is run against by mistake. */
function withUidsOf(objects: readonly ObjectRef[]): object {
  const uids = [...new Set(objects.map(({ uid }) => JSON.stringify(uid)))];
  return uids.length <= MOST_UIDS ? { when: `self.metadata.uid in [${uids.join(', ')}]` } : {};
}

/** Too many to name. But whatever else had this finalizer and was deleted by then has been found too. */
function deletedNoLaterThan(problems: readonly Problem[]): object {
  const times = problems.flatMap((problem) => ('since' in problem ? problem.since : []));
  const last = times.reduce((a, b) => (a > b ? a : b));
  const field = 'self.metadata.deletionTimestamp';
  return { when: `has(${field}) && timestamp(${field}) <= timestamp("${last}")` };
}

function needsDangerous({ group }: GroupKind): boolean {
  return /^(rbac\.authorization|admissionregistration|apiregistration)\.k8s\.io$/.test(group);
}

function formatWait(ms: number): string {
  return ms % 1000 === 0 ? formatDuration(ms) : `${ms}ms`;
}
