import { formatQuantity } from '../../format/quantity.js';
import type { Figures, Total } from '../../report/total.js';
import type { Members } from '../correction/source.js';
import { type Hierarchy, type Node, ownUsage } from './hierarchy.js';

const MEMBERS_SHOWN = 25;

export interface Subtree extends Members {
  nodes(): Iterable<{ node: Node }>;
}

export function subtreeOf(hierarchy: Hierarchy, namespace: string): Subtree {
  const version = hierarchy.versionOf(namespace);
  return {
    version,
    standing: version
      ? { mapping: 'members', state: 'live', detail: 'the subtree has members' }
      : { mapping: 'members', state: 'gone', detail: 'the subtree has no member' },
    sum: (key) => hierarchy.sum(namespace, key),
    nodes: () => hierarchy.subtree(namespace),

    show(keys) {
      const members: Total['members'] = [];
      for (const { node, depth } of hierarchy.subtree(namespace)) {
        if (members.length === MEMBERS_SHOWN) return { members, more: true };
        members.push({ namespace: node.namespace, depth, own: ownFigures(node, keys) });
      }
      return { members, more: false };
    },
  };
}

function ownFigures(node: Node, keys: readonly string[]): Figures {
  return Object.fromEntries(
    (node.isMember ? keys : []).flatMap((key) => {
      const own = ownUsage(node, key);
      return 'unknown' in own ? [] : [[key, formatQuantity(own)]];
    }),
  );
}
