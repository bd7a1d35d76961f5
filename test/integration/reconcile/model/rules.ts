import { finalizedPods } from '../../user-rules.js';

/** A user's own rule, with the default wait and the memory. The brake is out of the way, as whole kinds are deleted. */
const SEATS = {
  name: 'seats',
  type: 'claim',
  holder: { group: 'example.com', kind: 'SeatLease' },
  owner: { kind: 'ConfigMap', name: { cel: 'self.spec.owner' } },
  grace: { byName: '0s' },
  brake: { count: 1000 },
};

export const RIGHT_RULES = [
  { preset: 'milo-quota' },
  { preset: 'resource-bundle-state' },
  { preset: 'hnc-quota' },
  { preset: 'pie-probes', stuckFor: '0s' },
  SEATS,
  finalizedPods.finalizer,
];

/** Each looks at the records of a right rule, and makes all their owners seem gone. */
export const WRONG_RULES = [
  {
    name: 'wrong-kind',
    type: 'claim',
    holder: { group: 'quota.miloapis.com', kind: 'ResourceClaim' },
    owner: { group: 'networking.datumapis.com', kind: 'Connector', name: { cel: 'self.spec.resourceRef.name' } },
    grace: { byName: '0s', byUid: '0s' },
  },
  {
    name: 'wrong-namespace',
    type: 'entries',
    holder: { group: 'k8splugin.io', kind: 'ResourceBundleState' },
    ledgers: [
      {
        path: 'status.configMapStatuses',
        owner: { kind: 'ConfigMap', namespace: 'default', name: { cel: 'entry.metadata.name' } },
      },
    ],
  },
  {
    name: 'wrong-field',
    preset: 'pie-probes',
    owner: { name: { cel: 'self.metadata.name' } },
    stuckFor: '0s',
  },
];
