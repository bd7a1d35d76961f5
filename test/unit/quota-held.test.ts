import { describe, expect, it } from 'vitest';
import { renderSummary } from '../../cli/render/summary.js';
import { statefulSetOf } from '../../shared/quota/stateful-sets.js';
import { describeHeld } from '../../shared/rules/holds.js';
import { admittedWorkload, batchJob, claimFor, clusterQuota, httpProxy, merge, pod } from '../sandbox/index.js';
import { ago, dryRun } from './dry-run.js';

const old = { metadata: { creationTimestamp: ago(3600) } };
const orphan = (name: string, cpu: string, status = {}) =>
  admittedWorkload(merge(batchJob('ml', name), { metadata: { uid: `uid-${name}` } }), 'gpu', cpu, { ...old, status });
const served = [
  batchJob('other', 'job'),
  pod('other', 'pod'),
  { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'here' } },
];

describe("a sweep's summary", () => {
  it.each<[string, object[], string | undefined]>([
    ['kueue-workloads', [orphan('a', '6'), orphan('b', '2')], '8 CPUs of ClusterQueue gpu'],
    [
      'kueue-workloads',
      [orphan('a', '2', { reclaimablePods: [{ name: 'main', count: 3 }] })],
      '500m CPU of ClusterQueue gpu',
    ],
    ['kueue-workloads', [orphan('a', '6', { conditions: [{ type: 'Finished', status: 'True' }] })], undefined],
    ['openshift-cluster-quota', [clusterQuota('team', { here: 1, gone: 3 })], '3 pods of ClusterResourceQuota team'],
    ['milo-quota', [claimFor(httpProxy('shop', 'a'), old)], '1 networking.datumapis.com/httpproxies of Project shop'],
  ])('says what %s frees (%#)', async (preset, objects, freed) => {
    const report = await dryRun({ preset }, [...served, ...objects]);
    expect(report.counts.planned).toBeGreaterThan(0);
    const line = renderSummary(report, { output: 'table' }, {}).find((line) => line.includes('frees'));
    expect(line).toBe(freed && `Carrying out the plan frees ${freed}.`);
  });

  it('sums each resource, and counts the quotas beyond three', () => {
    const held = (quota: string, resource = 'cpu', amount = '1') => ({ quota, resource, amount });
    expect(
      describeHeld([
        held('a'),
        held('a', 'memory', '1Gi'),
        held('a', 'memory', '512Mi'),
        ...[...'bcde'].map((it) => held(it)),
      ]),
    ).toBe('1 CPU and 1536Mi memory of a; 1 CPU of b; 1 CPU of c; and some of 2 more quotas');
  });
});

it.each<[string, Record<string, string>, string[], object | undefined]>([
  ['data-db-0', {}, ['db'], { name: 'db', gone: false }],
  ['data-my-db-12', {}, ['db', 'my-db'], { name: 'my-db', gone: false }],
  ['data-my-db-0', {}, ['web'], { name: 'my-db', gone: true }],
  ['write-ahead-db-0', { app: 'db' }, [], { name: 'db', gone: true }],
  ['uploads', {}, ['uploads'], undefined],
  ['cache-1', {}, [], undefined],
])('the claim %s with labels %o, beside the StatefulSets %o, is of %o', (name, labels, live, set) => {
  expect(statefulSetOf({ name, labels }, live)).toEqual(set);
});
