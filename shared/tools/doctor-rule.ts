import type { Api } from '../cluster/api.js';
import type { GroupKind } from '../cluster/names.js';
import type { Resource } from '../cluster/objects.js';
import { describeUnproven, surveyMappings } from '../rules/mappings.js';
import type { Rule } from '../rules/rule.js';
import type { Diagnosis } from './diagnosis.js';

/** Where another group serves a kind of this name, the rule most likely lacks that group. */
export async function suggestGroup(api: Api, { group, kind }: GroupKind): Promise<string | undefined> {
  const others = (await api.groups()).filter((other) => other !== group);
  const found = await Promise.all(others.map((group) => api.resolve({ group, kind }).catch(() => undefined)));
  const groups = found.flatMap((resource) => (resource ? `group: ${resource.group || 'core'}` : []));
  return groups.length ? `${kind} is served in another group; in the rule, write ${groups.join(' or ')}` : undefined;
}

/** The mappings under which records seem dead, and none has been seen alive. */
export async function examineMappings(api: Api, rule: Rule, holders: readonly Resource[]): Promise<Diagnosis[]> {
  const { unproven } = await surveyMappings(api, rule, holders);
  return Array.from(unproven, (mapping) => {
    const { problem, fix } = describeUnproven(mapping);
    return { status: 'fail', message: `${problem}, so what is due is held`, fix };
  });
}
