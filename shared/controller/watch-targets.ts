import type { Api } from '../cluster/api.js';
import { formatKind } from '../cluster/names.js';
import type { Resource } from '../cluster/objects.js';
import type { ControlPlane } from '../cluster/plane.js';
import { renameWarning, resolveHolder } from '../reconcile/scope/holder-kind.js';
import { type Remark, remarkOn } from '../report/report.js';
import { kindsHeard } from '../rules/interest.js';
import { ownerKindsOf } from '../rules/owner-kinds.js';
import type { Rule } from '../rules/rule.js';

/** One kind to watch in one control plane. */
export interface WatchTarget {
  readonly key: string;
  readonly plane: ControlPlane;
  readonly resource: Resource;
  readonly rules: readonly Rule[];
}

export interface WatchTargets {
  readonly targets: WatchTarget[];
  /** What could not be found out. */
  readonly errors: Remark[];
  readonly warnings: Remark[];
}

/** The served kinds that these rules depend on here. */
export async function targetsIn(api: Api, rules: readonly Rule[]): Promise<WatchTargets> {
  const { plane } = api;
  const targets = new Map<string, WatchTarget>();
  const errors: Remark[] = [];
  const warnings: Remark[] = [];
  for (const rule of rules) {
    const place = { cluster: plane.name, rule: rule.config.name };
    const fail = (error: unknown): undefined => {
      errors.push(remarkOn(place, error, 'find what to watch'));
    };
    try {
      if (!(await resolveHolder(api, rule))) {
        const message = await renameWarning(api, rule);
        if (message) warnings.push({ ...place, message });
        continue;
      }
      const others = kindsHeard(rule.interests, 'holder', 'user', 'input');
      for (const kind of [...others, ...(await ownerKindsOf(api, rule))]) {
        for (const resource of (await api.resolveAll(kind).catch(fail)) ?? []) {
          const key = `${plane.name} ${formatKind(resource)}`;
          targets.set(key, { key, plane, resource, rules });
        }
      }
    } catch (error) {
      fail(error);
    }
  }
  return { targets: [...targets.values()], errors, warnings };
}
