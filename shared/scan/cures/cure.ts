import type { GroupKind } from '../../cluster/names.js';
import { dangerOfKind } from '../../rules/dangers/kinds.js';

/** How a rule would cure one problem. Problems with equal cures share a rule, which is pinned to their objects. */
export interface Cure {
  /** What the rule's name is made from. */
  readonly name: string;
  /** What it does to the objects, whose names follow these words: "Remove the finalizer example.com/cleanup from". */
  readonly action: string;
  /** As it is written in a config, but for its name, its mode, and what pins and approves it. */
  readonly rule: Readonly<Record<string, unknown>>;
  /** The id of the one finding that the rule may carry out, where the rule is a preset. */
  readonly finding?: string | undefined;
  /** What takes its place where this many problems of the one object are cured together. */
  readonly ofAll?: { readonly count: number; readonly cure: Cure } | undefined;
}

/** The start of a rule on this kind. Whoever arms it has read what was found, so it needs no proof and no wait. */
export function ruleOn({ group, kind }: GroupKind, type: 'claim' | 'entries' | 'finalizer'): Cure['rule'] {
  const dangerous = type === 'finalizer' || dangerOfKind({ group, kind }) !== undefined;
  return {
    type,
    holder: { ...(group && { group }), kind },
    ...(dangerous && { dangerous }),
    ...(type === 'claim' && { grace: { byName: '0s', byUid: '0s' } }),
    trusted: true,
    confirmAfter: '0s',
  };
}
