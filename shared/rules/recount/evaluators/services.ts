import type { KubeObject } from '../../../cluster/objects.js';
import { amountOf } from '../../amounts.js';
import type { Evaluator } from './evaluator.js';

interface ChargedService extends KubeObject {
  readonly spec: {
    readonly type?: string;
    readonly ports?: readonly { readonly nodePort?: number }[];
    readonly allocateLoadBalancerNodePorts?: boolean;
  };
}

export const services: Evaluator<ChargedService> = {
  kind: { group: '', kind: 'Service' },

  counts: (key) => key === 'services.nodeports' || key === 'services.loadbalancers',

  usage({ spec: { type, ports = [], allocateLoadBalancerNodePorts = true } }) {
    const isBalancer = type === 'LoadBalancer';
    const hasAll = type === 'NodePort' || (isBalancer && allocateLoadBalancerNodePorts);
    return new Map([
      ['services.nodeports', amountOf(ports.filter(({ nodePort }) => hasAll || nodePort).length)],
      ['services.loadbalancers', amountOf(Number(isBalancer))],
    ]);
  },
};
