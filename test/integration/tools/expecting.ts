import { httpProxy, type KubeObject, merge } from '../../sandbox/index.js';
import { lease } from '../user-rules.js';

export const expecting = (outcomes: string, holder: KubeObject): KubeObject =>
  merge(holder, { metadata: { annotations: { 'kube-reclaim/expect': outcomes } } });

export const OWNER = httpProxy('shop', 'web');
export const LIVE = expecting('live', lease('shop', 'in-use', 'web'));
export const DEAD = expecting('planned', lease('shop', 'left-over', 'deleted'));
