import type { Operator } from '../../report/problem.js';

/** No cure rests on this: an operator that nobody could look for may well be there. */
export const UNSEEN: Operator = {
  state: 'unknown',
  evidence:
    "Not all that could show it was read: the cluster's workloads, Leases, CRDs and RBAC, and the object's status.",
};
