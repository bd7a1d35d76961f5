import type { Api } from '../cluster/api.js';
import { Evidence } from '../cluster/evidence.js';
import { isOneListForAllPages } from '../cluster/get-or-list.js';
import type { KubeObject, Resource } from '../cluster/objects.js';
import { holderPages, recordsOf } from './holders.js';
import type { Standing } from './decision.js';
import { isThere } from './owners.js';
import type { Rule } from './rule.js';
import type { CommonConfig } from './schema.js';

// A mapping is a part of a rule that leads from a record to other objects. A wrong one makes every owner look gone, so
// it is proven only once one of its records has led to an object that exists.

/** The mapping that must be proven before this owner may count as gone, if there is one. */
export function mappingToProve(
  { trusted, fromPreset }: CommonConfig,
  { mapping, referenced, uid }: Standing,
): string | undefined {
  const [key = ''] = mapping?.split(/[.[]/) ?? [];
  // An ownerReference shows that the name is right, and not that `goneWhen` is.
  return trusted || (referenced && !uid) || fromPreset.includes(key) ? undefined : mapping;
}

/** An item of a list, such as `usedBy[1]`, also proves what is asked of the list as a whole. */
export function mappingsProvenBy(standings: readonly Standing[]): string[] {
  const proven: string[] = [];
  for (const standing of standings)
    if (standing.mapping && isThere(standing)) proven.push(standing.mapping, standing.mapping.replace(/\[\d+\]$/, ''));
  return proven;
}

export interface Survey {
  readonly unproven: ReadonlySet<string>;
  /** An owner that couldn't be read for now, and so might have been the proof. */
  readonly unread?: Standing | undefined;
}

/** Goes through the rule's records in all namespaces until these mappings are proven. By default, all that need it. */
export async function surveyMappings(
  api: Api,
  rule: Rule,
  resources: readonly Resource[],
  wanted?: ReadonlySet<string>,
): Promise<Survey> {
  const [unproven, proven] = [new Set(wanted), new Set<string>()];
  let unread: Standing | undefined;
  let shared: Evidence | undefined;
  let count = 0;
  for await (const { holders, resource } of allHolders(api, rule, resources)) {
    const records = holders.flatMap((holder) => recordsOf(rule, holder, api.now()));
    if (records.length === 0) continue;
    if (isOneListForAllPages((count += records.length))) shared ??= new Evidence(api, true);
    const context = { evidence: shared ?? new Evidence(api), resource };
    const standings = records.flatMap(await rule.standings(records, context));
    unread ??= standings.find(({ mapping, retryable }) => mapping && retryable);
    for (const mapping of wanted
      ? []
      : standings.flatMap((it) => (it.state === 'gone' && mappingToProve(rule.config, it)) || []))
      unproven.add(mapping);
    for (const mapping of mappingsProvenBy(standings)) proven.add(mapping);
    for (const mapping of proven) unproven.delete(mapping);
    if (wanted && unproven.size === 0) break;
  }
  return { unproven, unread };
}

async function* allHolders(
  api: Api,
  rule: Rule,
  resources: readonly Resource[],
): AsyncGenerator<{ holders: readonly KubeObject[]; resource: Resource }> {
  for (const resource of resources)
    for await (const { holders } of holderPages({ api, rule, resource })) yield { holders, resource };
}

export function describeUnproven(mapping: string): { problem: string; fix: string } {
  return {
    problem: `the rule's ${mapping} is unproven: under it, no record leads to an object that exists`,
    fix: 'check the kind, the namespace and the fields that it reads; if they are right, add trusted: true to the rule',
  };
}
