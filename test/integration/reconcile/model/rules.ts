import { departures } from '../../user-rules.js';

export const RIGHT_RULES = [
  { preset: 'milo-quota' },
  { preset: 'resource-bundle-state' },
  { preset: 'hnc-quota' },
  { preset: 'pie-probes', stuckFor: '0s' },
  departures.finalizer,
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
