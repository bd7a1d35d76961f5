import { amend } from '../../rules/decision.js';
import type { Guard } from './guard.js';

/** Where a `releaseFirst` rule is in dry-run mode, its holders count as gone, and yet will stay. */
export const ownerStays: Guard = {
  question: 'Would no dry run keep its owner after all?',
  passed: 'none would',
  check: ({ api }, due) =>
    due.map((decision) =>
      api.options.writable && decision.owners.some(({ departs }) => departs === 'in-dry-run')
        ? amend(decision, 'planned', 'mode: dry-run keeps it from being written')
        : decision,
    ),
};
