import type { Api } from '../cluster/api.js';
import { distinctKinds, type GroupKind, isDnsSubdomain, isKindName } from '../cluster/names.js';
import { holderPages, recordsOf, type HolderQuery } from './holders.js';
import type { Rule } from './rule.js';

/** The kinds of owner that a rule has to do with here: its `ownerKinds`, else those that it, its records and its policies name. */
export async function ownerKindsOf(api: Api, rule: Rule, inRecords = kindsInRecords): Promise<GroupKind[]> {
  const heard = rule.interests.filter(({ role }) => role === 'owner').map(({ kind }) => kind);
  const literal = heard.filter((kind) => kind !== 'any');
  if (literal.length === heard.length && !rule.anyOwner) return literal;

  const named = [...literal, ...(await inRecords(api, rule)), ...((await rule.expectedOwnerKinds?.(api)) ?? [])];
  return distinctKinds(named).filter(({ group, kind }) => isKindName(kind) && (!group || isDnsSubdomain(group)));
}

export async function kindsInRecords(api: Api, rule: Rule, where: HolderQuery = {}): Promise<GroupKind[]> {
  let kinds: GroupKind[] = [];
  for (const resource of await api.resolveAll(rule.config.holder))
    for await (const { holders } of holderPages({ api, rule, resource }, where)) {
      const records = holders.flatMap((holder) => recordsOf(rule, holder, api.now()));
      kinds = distinctKinds([...kinds, ...records.flatMap(({ owners }) => owners)]);
    }
  return kinds;
}
