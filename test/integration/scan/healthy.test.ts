import { beforeAll, expect, it } from 'vitest';
import { defineConfig, scan } from '../../../shared/index.js';
import {
  configMap,
  eventually,
  headlessService,
  heldWidget,
  type KubeObject,
  namespaceObject,
  pod,
  startControllerManager,
  startProxy,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { PATIENCE, run } from './support.js';

const CONTROLLERS = [
  'deployment',
  'replicaset',
  'job',
  'garbage-collector',
  'namespace',
  'serviceaccount',
  'endpointslice',
];

const template = (app: string) => ({ metadata: { labels: { app } }, spec: pod('', '').spec });

const deployment = (namespace: string, name: string): KubeObject => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { namespace, name },
  spec: { replicas: 5, selector: { matchLabels: { app: name } }, template: template(name) },
});

const job = (namespace: string, name: string): KubeObject => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { namespace, name },
  spec: { parallelism: 5, template: { spec: { ...pod('', '').spec, restartPolicy: 'Never' } } },
});

describeWith(['cluster', 'controllers'], 'a scan of a healthy cluster', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  use(async () =>
    startControllerManager(
      cluster,
      CONTROLLERS.map((name) => `${name}-controller`),
    ),
  );

  beforeAll(async () => {
    const workloads = ['app', 'leaving'].flatMap((namespace) => [
      namespaceObject(namespace),
      ...['web', 'old', 'older'].map((name) => deployment(namespace, name)),
      ...['report', 'import'].map((name) => job(namespace, name)),
      { ...headlessService(namespace, 'web'), spec: { clusterIP: 'None', selector: { app: 'web' } } },
    ]);
    await cluster.createAll([...workloads, heldWidget('app', 'slow'), configMap('app', 'settings')]);
    await eventually(async () => (await cluster.list('v1', 'Pod')).length === 50, PATIENCE);
  });

  it('finds no problem even with no wait, and reads each kind once, as metadata', async () => {
    const report = await scan(defineConfig({ clusters: [proxy.config()] }), { stuckFor: 0 });
    expect(report).toMatchObject({ version: 1, ok: true, problems: [], errors: [] });

    expect(proxy.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
    const lists = proxy.requests.filter(({ query }) => query.limit);
    const listsOf = (plural: string) => lists.filter(({ path }) => path.endsWith(`/${plural}`));
    expect(listsOf('events')).toEqual([]);
    for (const plural of ['pods', 'secrets', 'replicasets', 'widgets', 'customresourcedefinitions'])
      expect(listsOf(plural), plural).toMatchObject([
        { headers: { accept: expect.stringContaining('PartialObjectMetadataList') } },
      ]);
  });

  it('finds no problem while objects are being deleted', async () => {
    await cluster.delete(deployment('app', 'old'), { propagationPolicy: 'Background' });
    await cluster.delete(deployment('app', 'older'), { propagationPolicy: 'Foreground' });
    await cluster.delete(job('app', 'import'), { propagationPolicy: 'Background' });
    await cluster.delete(namespaceObject('leaving'));
    await cluster.delete(heldWidget('app', 'slow'));

    expect(await run(cluster, 'scan', '--check')).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(
        /^Scanned \d+ objects of \d+ kinds in lab\.\nNo problems\.\nLeft out .*stuck-namespace.*\n$/,
      ),
      stderr: '',
    });
  });
});
