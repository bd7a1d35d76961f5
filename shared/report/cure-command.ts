import { commandFor, type CommandTarget, targetOf } from '../cluster/commands.js';
import type { Problem } from './problem.js';

/** The `reclaim fix` that shows the cures for these problems, which have one cause. Undefined if there are none. */
export function cureCommand(
  plane: CommandTarget,
  problems: readonly Problem[],
  flags: readonly string[] = [],
): string | undefined {
  const [first, ...others] = problems.flatMap(({ curable, object }) => (curable ? object : []));
  if (!first) return undefined;
  const target = others.length ? [] : [targetOf(first)];
  const namespace = others.every((other) => other.namespace === first.namespace) ? first.namespace : undefined;
  return commandFor(plane, ['reclaim', 'fix', ...target, ...flags], { namespace });
}
