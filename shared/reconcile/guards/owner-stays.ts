import { amend, type Standing } from '../../rules/decision.js';
import type { Guard } from './guard.js';

/** Follows the list where a `releaseFirst` rule is in dry-run mode: its holders count as gone, and yet will stay. */
export function ownerStays(willStay: (standing: Standing) => boolean): Guard {
  return {
    question: 'Will its owner really go?',
    passed: 'no dry run keeps its finalizer',
    check: ({ api }, due) =>
      due.map((decision) =>
        api.options.writable && decision.owners.some(willStay)
          ? amend(decision, 'planned', 'mode: dry-run keeps it from being written')
          : decision,
      ),
  };
}
