import type { KubeObject } from '../../cluster/objects.js';
import type { Task } from '../task.js';

/** Warns of what a user's own rule looks for, and no holder of a whole sweep has. That is most likely a typo. */
export function typoCheck({ rule, scope, kinds, resource, place, tally, result }: Task): {
  see: (holder: KubeObject) => void;
  warn: () => void;
} {
  let lacking: string[] | undefined = rule.config.preset || scope.hints || scope.name ? [] : undefined;
  return {
    see(holder) {
      if (lacking?.length !== 0) lacking = (rule.lacks?.(holder) ?? []).filter((it) => lacking?.includes(it) ?? true);
    },
    warn() {
      const holder = kinds.length > 1 ? 'holder' : resource.kind;
      for (const what of tally.isUnsliced ? (lacking ?? []) : [])
        result.warnings.push({ ...place, message: `no ${holder} has ${what}; check the rule` });
    },
  };
}
