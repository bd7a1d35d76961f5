import type { Operator } from '../../report/problem.js';

/** No cure rests on this: an operator that nobody could look for may well be there. */
export const UNSEEN: Operator = {
  state: 'unknown',
  evidence: "The cluster's workloads, Leases, CRDs and RBAC could not all be read, so the scan could not look for it.",
};
