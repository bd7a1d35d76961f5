import type { KubeObject } from '../../cluster/objects.js';
import type { Task } from '../task.js';

/** Warns of what a user's own rule looks for, and no holder of a whole sweep has. That is most likely a typo. */
export function typoCheck({ rule, scope, kinds, resource, place, found }: Task): {
  see: (holder: KubeObject) => void;
  warn: () => void;
} {
  const isPart = scope.hints ?? scope.name;
  let lacking: string[] | undefined = rule.config.preset || isPart ? [] : undefined;
  return {
    see(holder) {
      if (lacking?.length !== 0) lacking = (rule.lacks?.(holder) ?? []).filter((it) => lacking?.includes(it) ?? true);
    },
    warn() {
      const holder = kinds.length > 1 ? 'holder' : resource.kind;
      for (const what of lacking ?? [])
        found.warnings.push({ ...place, message: `no ${holder} has ${what}; check the rule` });
    },
  };
}
