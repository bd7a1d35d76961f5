import { formatRef } from '../../cluster/names.js';
import type { Account, Operator } from '../../report/problem.js';
import type { Scene } from '../scene.js';
import { UNSEEN } from './unseen.js';

/** What to do instead of a cure, where the operator is there or may be. Undefined if a cure may be offered. */
export function insteadOfCure(scene: Scene, operator: Operator): Pick<Account, 'fix' | 'command'> | undefined {
  const { state, workload } = operator;
  const name = workload ? formatRef(workload) : 'its operator';
  if (state === 'running')
    return {
      fix: `Read in the log of ${name} what it is waiting for.`,
      command: workload && scene.kubectl('logs', workload),
    };
  if (state === 'down')
    return { fix: `Get ${name} running again.`, command: workload && scene.kubectl('describe', workload) };
  if (operator.user !== undefined)
    return { fix: `If user ${operator.user} is no controller, deal with this by hand.`, command: undefined };
  if (operator !== UNSEEN) return undefined;
  return {
    fix: 'Scan again as an identity that may list workloads, pods, Leases, CRDs and RBAC in all namespaces.',
    command: undefined,
  };
}
