import { beforeAll, expect, it } from 'vitest';
import { auditEvent, eventually, orphan, pushEnvelope, type Served } from '../sandbox/index.js';
import { describeWith, use, useCluster, usePubSub } from '../sandbox/suite.js';
import { compileFilter, fieldOf } from './log-filter.js';
import { startStack } from './stack.js';

const mistypedRule = { name: 'typo', type: 'claim', holder: { group: 'example.com', kind: 'Unserved' } };

describeWith(['terraform', 'cluster', 'pubsub'], 'the log-based metrics', () => {
  const cluster = useCluster();
  const pubsub = usePubSub();
  const stack = use(() =>
    startStack(cluster, pubsub, [{ preset: 'milo-quota' }, mistypedRule], {
      scan: { enabled: true },
      settings: { scan: { stuckFor: '0s' } },
    }),
  );
  let reconcile: Served;

  /** The labels of each point that a metric would get from what reconcile has printed. */
  function points(metric: string, service = stack.deployment.function('reconcile').name): object[] {
    const { filter, label_extractors } = stack.deployment
      .all('google_logging_metric')
      .find(({ name }) => name === `kube_reclaim_${metric}`);
    const resource = { type: 'cloud_run_revision', labels: { service_name: service } };
    const extractors = Object.entries<string>(label_extractors ?? {});
    return reconcile.logs
      .map(({ severity, ...jsonPayload }) => ({ resource, severity, jsonPayload }))
      .filter(compileFilter(filter))
      .map((entry) =>
        Object.fromEntries(extractors.map(([label, text]) => [label, fieldOf(entry, /\((.*)\)/.exec(text)![1]!)])),
      );
  }

  // One event, one scheduled sweep with a good shard and a bad one, one scheduled scan, and one unreadable message.
  beforeAll(async () => {
    reconcile = await stack.serve('reconcile');
    const namespace = await cluster.namespace();
    await Promise.all(['heard', 'missed'].map((name) => orphan(cluster, namespace, name)));
    const finalizers = ['example.com/cleanup'];
    await cluster.delete(
      await cluster.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace, name: 'stuck', finalizers } }),
    );
    await reconcile.post(pushEnvelope(auditEvent({ namespace, name: 'heard' })));

    for (const { name, http_target } of stack.deployment.all('google_cloud_scheduler_job')) {
      const served = await stack.serve(name.replace('kube-reclaim-', ''));
      await served.post(Buffer.from(http_target[0].body, 'base64'), { raw: true, headers: http_target[0].headers });
    }
    for (const { data, attributes } of await pubsub.pull('kube-reclaim-shards')) {
      const subscription = 'projects/sandbox/subscriptions/kube-reclaim-shards';
      await reconcile.post({ ...pushEnvelope(data, attributes), subscription });
    }

    await reconcile.post(pushEnvelope('not JSON'));
    await eventually(() => reconcile.logs.some(({ event }) => event === 'dead-letter'));
  });

  it('each match a line that a function prints, and find every label in it', () => {
    const names = stack.deployment.all('google_logging_metric').map(({ name }) => name.replace('kube_reclaim_', ''));
    expect(names).not.toEqual([]);
    for (const name of names) {
      expect(points(name), name).not.toEqual([]);
      expect(Object.values(points(name)[0]!), name).not.toContain(undefined);
    }
  });

  it('count each release once', () => {
    const release = { outcome: 'released', control_plane: 'prod', rule: 'milo-quota' };
    expect(points('findings')).toEqual([release, release]);
  });

  it('count as a completed shard neither an event nor a shard that failed', () => {
    expect(points('runs')).toHaveLength(3);
    expect(points('runs')).toContainEqual({ trigger: 'shard', ok: false });
    expect(points('completed_shards')).toHaveLength(1);
    expect(points('errors')).toContainEqual({ control_plane: 'prod', rule: 'typo' });
  });

  it('count the problems that a scan finds', () => {
    expect(points('problems')).toContainEqual({
      control_plane: 'prod',
      type: 'stuck-finalizer',
      problem_severity: expect.stringMatching(/critical|warning/),
    });
  });

  it("leave out another deployment's lines", () => {
    expect(points('findings', 'kube-reclaim-staging-reconcile')).toEqual([]);
  });
});
