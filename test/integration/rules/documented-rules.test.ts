import { expect, it } from 'vitest';
import { defineConfig } from '../../../shared/config/load.js';
import {
  configMap,
  crd,
  gkeLogEntry,
  type KubeObject,
  merge,
  ownCrds,
  pod,
  serviceAccount,
} from '../../sandbox/index.js';
import { describeWith, useCluster } from '../../sandbox/suite.js';
import { AT_ONCE, MINUTE, reclaimer } from '../harness.js';
import { deploymentNamed } from '../user-rules.js';
import { documented, example, ruleStories } from './stories.js';

const FLUX = 'source.toolkit.fluxcd.io';

interface Scene {
  /** The deletion that the rule should hear. */
  call: object;
  holders: KubeObject[];
  /** What each holder must then hold, or undefined where it must be gone. */
  after: (object | undefined)[];
}

describeWith(['cluster'], 'the rules in the docs', () => {
  const cluster = useCluster({
    crds: [...ownCrds, crd({ group: FLUX, kind: 'GitRepository', plural: 'gitrepositories' })],
  });

  const deleted = async (object: KubeObject) => {
    await cluster.delete(await cluster.create(object));
    return object;
  };
  const podStarts = (ns: string) =>
    cluster.create(
      configMap(ns, 'starts', {
        metadata: { labels: { 'example.com/pod-starts': '' } },
        data: { live: '1', dead: '2' },
      }),
    );

  // Each namespace has a Pod and a ServiceAccount called `live`, and nothing called `dead`.
  const scenes: Record<string, (ns: string, live: KubeObject) => Promise<Scene>> = {
    'seat-leases': async (ns, { spec }) => {
      const labels = { app: 'live' };
      const template = { metadata: { labels }, spec };
      await cluster.create({
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { namespace: ns, name: 'live' },
        spec: { selector: { matchLabels: labels }, template },
      });
      const holders = await cluster.createAll(
        ['live', 'dead'].map((workload) => example('SeatLease', ns, workload, { spec: { workload } })),
      );
      return { call: { group: 'apps', resource: 'deployments' }, holders, after: [{}, undefined] };
    },
    'orphaned-autoscalers': async (ns) => {
      await cluster.create(deploymentNamed(ns, 'live'));
      const scaling = (kind: string, name: string) => ({
        apiVersion: 'autoscaling/v2',
        kind: 'HorizontalPodAutoscaler',
        metadata: { namespace: ns, name: `${kind}-${name}`.toLowerCase() },
        spec: { maxReplicas: 2, scaleTargetRef: { apiVersion: 'apps/v1', kind, name } },
      });
      const holders = await cluster.createAll([
        scaling('Deployment', 'live'),
        scaling('Deployment', 'dead'),
        scaling('StatefulSet', 'dead'),
      ]);
      return { call: { group: 'apps', resource: 'deployments' }, holders, after: [{}, undefined, {}] };
    },
    'finished-scratch': async (ns) => {
      await cluster.create(pod(ns, 'dead', { status: { phase: 'Succeeded' } }));
      const holders = await cluster.createAll(
        ['live', 'dead'].map((name) => configMap(ns, name, { metadata: { labels: { 'scratch-of': name } } })),
      );
      return { call: { resource: 'pods' }, holders, after: [{}, undefined] };
    },
    'unmounted-settings': async (ns) => {
      const volumes = [
        { name: 'a', emptyDir: {} },
        { name: 'b', configMap: { name: 'live' } },
      ];
      await cluster.create(
        merge(deploymentNamed(ns, 'live'), { kind: 'ReplicaSet', spec: { template: { spec: { volumes } } } }),
      );
      const holders = await cluster.createAll(
        ['live', 'dead'].map((name) => configMap(ns, name, { metadata: { labels: { generated: '' } } })),
      );
      return { call: { group: 'apps', resource: 'replicasets' }, holders, after: [{}, undefined] };
    },
    'pull-secrets': async (ns) => {
      await cluster.create({ apiVersion: 'v1', kind: 'Secret', metadata: { namespace: ns, name: 'live' } });
      const imagePullSecrets = [{ name: 'dead' }, { name: 'live' }];
      const holders = [await cluster.create({ ...serviceAccount(ns, 'puller'), imagePullSecrets })];
      return { call: { resource: 'secrets' }, holders, after: [{ imagePullSecrets: [{ name: 'live' }] }] };
    },
    'flux-uninstalled': async (ns) => {
      const source = (name: string) => ({
        apiVersion: `${FLUX}/v1`,
        kind: 'GitRepository',
        metadata: { namespace: ns, name, finalizers: ['finalizers.fluxcd.io'] },
      });
      const holders = [await deleted(source('dead')), await cluster.create(source('live'))];
      return { call: { group: FLUX, resource: 'gitrepositories' }, holders, after: [undefined, {}] };
    },
    'pod-scratch': async (ns) => {
      const scratch = (name: string, of: string, more = {}) =>
        configMap(ns, name, { metadata: { labels: { 'example.com/scratch-of': of } }, ...more });
      const holders = await cluster.createAll([
        scratch('a', 'live'),
        scratch('b', 'dead'),
        scratch('c', 'dead', { immutable: true }),
      ]);
      return { call: { resource: 'pods' }, holders, after: [{}, undefined, {}] };
    },
    'team-members': async (ns) => ({
      call: { resource: 'namespaces', name: `${ns}-dead` },
      holders: [
        await cluster.create(
          example('Team', undefined, ns, { status: { namespaces: [ns, `${ns}-dead`, 'default'], size: 3 } }),
        ),
      ],
      after: [{ status: { namespaces: [ns, 'default'], size: 2 } }],
    }),
    'team-accounts': async (ns) => ({
      call: { resource: 'serviceaccounts' },
      holders: [
        await cluster.create(example('Team', undefined, ns, { spec: { accounts: [`${ns}/dead`, `${ns}/live`] } })),
      ],
      after: [{ spec: { accounts: [`${ns}/live`] } }],
    }),
    rosters: async (ns, { metadata: { uid } }) => {
      const targets = [
        { kind: 'ServiceAccount', name: 'live' },
        { group: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
      ];
      const fields = {
        spec: { targets: [{ kind: 'Pod', name: 'dead' }, ...targets] },
        status: { pods: { dead: { uid: 'old' }, live: { uid } } },
      };
      const holders = [await cluster.create(example('Roster', ns, 'r', fields))];
      return {
        call: { resource: 'pods' },
        holders,
        after: [{ spec: { targets }, status: { pods: { live: { uid } } } }],
      };
    },
    'pod-starts': async (ns) => ({
      call: { resource: 'pods' },
      holders: [await podStarts(ns)],
      after: [{ data: { live: '1' } }],
    }),
    'forget-pods': async (ns) => ({
      call: { resource: 'pods' },
      holders: [
        await podStarts(ns),
        await deleted(pod(ns, 'dead', { metadata: { finalizers: ['example.com/forget'] } })),
      ],
      after: [{ data: { live: '1' } }, undefined],
    }),
    'pie-uninstalled': async (ns) => {
      const fields = { metadata: { labels: { 'pie-probe': 'any' }, finalizers: ['pie.topolvm.io/pod'] } };
      const holders = [await deleted(pod(ns, 'dead', fields)), await cluster.create(pod(ns, 'running', fields))];
      return { call: { resource: 'pods' }, holders, after: [undefined, {}] };
    },
  };

  it('are all valid, and each of its own has a scene here or a story', () => {
    expect(defineConfig({ rules: documented }).rules).toHaveLength(documented.length);
    expect(documented.flatMap(({ name }) => name ?? []).sort()).toEqual(
      Object.keys({ ...scenes, ...ruleStories }).sort(),
    );
  });

  const cases = Object.keys(scenes).flatMap((name) => [
    [name, 'a sweep'],
    [name, 'an event'],
  ]);
  it.each(cases)('%s works from %s', async (name, trigger) => {
    const namespace = await cluster.namespace();
    const [live] = await cluster.createAll([
      pod(namespace, 'live'),
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace, name: 'live' } },
    ]);
    const { call, holders, after } = await scenes[name](namespace, live);
    const names = name === 'forget-pods' ? [name, 'pod-starts'] : [name];
    const rules = documented.filter((rule) => names.includes(rule.name)).map((rule) => ({ ...rule, ...AT_ONCE }));
    const product = reclaimer(cluster, rules);
    product.advance(11 * MINUTE);

    const report = await (trigger === 'a sweep'
      ? product.sweep()
      : product.event(gkeLogEntry({ namespace, name: 'dead', ...call })));

    expect(report.ok).toBe(true);
    for (const [index, holder] of holders.entries()) {
      expect(await cluster.get(holder)).toEqual(after[index] && expect.objectContaining(after[index]));
    }
  });
});
