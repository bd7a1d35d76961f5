import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { parse } from 'yaml';
import { journalAt } from '../integration/harness.js';
import { startTarget } from '../sandbox/chats.js';
import {
  type Child,
  claimFor,
  crd,
  eventually,
  findDebianTool,
  findTool,
  freePort,
  httpProxy,
  type KubeObject,
  orphan,
  ownCrds,
  projectRoot,
  startChild,
  tempDir,
  writeTemp,
} from '../sandbox/index.js';
import { describeWith, use, useCluster } from '../sandbox/suite.js';
import { CHART, helm, type PodProcess, RELEASE, runAsProcess, valuesFlag } from './helm.js';
import { mustRun } from './must-run.js';

const manual = readFileSync(join(projectRoot, 'docs/helm.md'), 'utf8');
const documentedValues = parse(/```yaml\n([^]*?)```/.exec(manual)![1]!);
const monitoring = ['ServiceMonitor', 'PrometheusRule'].map((kind) => crd({ group: 'monitoring.coreos.com', kind }));
const patiently = { timeout: 90_000, interval: 200 };

// Each test goes on from the one before it, as one release's life does.
describeWith(['helm', 'cluster', 'prometheus', 'node24'], 'the chart, in a namespace that enforces restricted,', () => {
  const cluster = useCluster({ crds: [...ownCrds, ...monitoring] });
  const slack = use(() => startTarget('slack'));
  const children: Child[] = [];
  let pod: PodProcess;

  const release = (...args: string[]) => helm(`--kubeconfig=${cluster.kubeconfig}`, ...args);
  const upgrade = (values: object) => release('upgrade', RELEASE, CHART, '--reuse-values', valuesFlag(values));
  const find = async (apiVersion: string, kind: string, name = RELEASE) =>
    (await cluster.list(apiVersion, kind, RELEASE)).find(({ metadata }) => metadata.name === name)!;
  const metrics = async () => (await fetch(`${pod.url}/metrics`)).text();
  const remaining = async (objects: KubeObject[]) => (await Promise.all(objects.map(cluster.exists))).filter(Boolean);

  async function may(verb: string, group: string, resource: string): Promise<boolean> {
    const { body } = await cluster.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', {
      spec: { user: `system:serviceaccount:${RELEASE}:${RELEASE}`, resourceAttributes: { verb, group, resource } },
    });
    return body.status.allowed;
  }

  /** Has the server admit the Deployment's Pod, and runs it. */
  async function startPod(): Promise<void> {
    const { metadata, spec } = (await find('apps/v1', 'Deployment')).spec.template;
    const admitted = await cluster.create({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { ...metadata, namespace: RELEASE, generateName: `${RELEASE}-` },
      spec,
    });
    pod = await runAsProcess(cluster, admitted.spec);
    children.push(pod.child);
  }
  async function stopPod(): Promise<void> {
    pod.child.kill('SIGTERM');
    expect(await pod.child.done).toMatchObject({ code: 0 });
  }

  beforeAll(async () => {
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await cluster.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: RELEASE, labels } });
    await cluster.create({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { namespace: RELEASE, name: 'slack' },
      stringData: { url: `${slack.url}\n` },
    });
    const metadata = { namespace: 'default', name: 'jammed', finalizers: ['example.com/cleanup'] };
    await cluster.delete(await cluster.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata }));
  });
  afterAll(() => Promise.all(children.map((child) => child.stop())));

  it('with no values leads, scans what its role covers, and changes nothing', async () => {
    const claim = await orphan(cluster, 'default', 'untouched');
    expect(await release('install', RELEASE, CHART)).toContain('changes nothing');
    await startPod();

    await eventually(async () => expect(await metrics()).toMatch(/task="scan",result="success"\} 1/), patiently);
    expect(await metrics()).toMatch(/^kube_reclaim_leader 1$/m);
    expect((await find('coordination.k8s.io/v1', 'Lease')).spec.holderIdentity).toBeTruthy();
    const lines = pod.child.stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(lines.find(({ event }) => event === 'scan').uncovered).toEqual(
      expect.arrayContaining(['Secret', 'HTTPProxy.networking.datumapis.com']),
    );
    expect(lines.filter(({ severity }) => severity === 'ERROR')).toEqual([]);
    expect((await fetch(`${pod.url}/healthz`)).status).toBe(200);
    expect(await remaining([claim])).toHaveLength(1);
    await stopPod();
    await cluster.delete(claim);
  });

  let live: KubeObject[];

  it("upgraded with the docs' values, cures the Milo story and tells of a stuck object", async () => {
    const namespace = await cluster.namespace();
    const dead = await Promise.all([...'abcdefg'].map((name) => orphan(cluster, namespace, name)));
    live = await cluster.createAll([...'xyz'].map((name) => httpProxy(namespace, name)));
    const kept = await cluster.createAll(live.map((proxy) => claimFor(proxy)));
    const enabled = { enabled: true };
    await upgrade({
      ...documentedValues,
      scan: { stuckFor: '0s' },
      serviceMonitor: enabled,
      alerts: enabled,
      dashboard: enabled,
    });
    await eventually(() => may('delete', 'quota.miloapis.com', 'resourceclaims'));
    await startPod();

    await eventually(async () => expect(await metrics()).toMatch(/task="sweep",result="success"\} 1/), patiently);
    expect([await remaining(dead), await remaining(kept)]).toEqual([[], kept]);
    expect(journalAt(join(pod.root, 'journal/journal.jsonl'))).toHaveLength(7);
    await eventually(() => expect(JSON.stringify(slack.messages)).toContain('jammed'), patiently);
    expect(await may('get', '', 'secrets')).toBe(false);
  });

  it("is scraped by Prometheus, which has data for each of the dashboard's queries", async () => {
    const [service, monitor, rules, dashboard] = await Promise.all([
      find('v1', 'Service'),
      find('monitoring.coreos.com/v1', 'ServiceMonitor'),
      find('monitoring.coreos.com/v1', 'PrometheusRule'),
      find('v1', 'ConfigMap', `${RELEASE}-dashboard`),
    ]);
    const [endpoint] = monitor.spec.endpoints;
    const { template } = (await find('apps/v1', 'Deployment')).spec;
    expect(service.metadata.labels).toMatchObject(monitor.spec.selector.matchLabels);
    expect(template.metadata.labels).toMatchObject(service.spec.selector);
    expect(service.spec.ports).toMatchObject([
      { name: endpoint.port, targetPort: template.spec.containers[0].ports[0].name },
    ]);

    // What the Prometheus Operator makes of a ServiceMonitor.
    const config = {
      global: { scrape_interval: '1s' },
      rule_files: [writeTemp('rules.json', rules.spec)],
      scrape_configs: [
        {
          job_name: service.metadata.name,
          metrics_path: endpoint.path,
          static_configs: [{ targets: [new URL(pod.url).host], labels: { namespace: RELEASE, pod: 'one' } }],
        },
      ],
    };
    const address = `127.0.0.1:${await freePort()}`;
    const flags = [`--config.file=${writeTemp('prometheus.json', config)}`, `--storage.tsdb.path=${tempDir()}`];
    const prometheus = startChild(findDebianTool('prometheus')!, [...flags, `--web.listen-address=${address}`]);
    children.push(prometheus);
    async function hasData(query: string): Promise<boolean> {
      const reply = await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`);
      return ((await reply.json()) as any).data.result.some(({ value }: any) => value[1] !== 'NaN');
    }
    await prometheus.until(() => hasData('up == 1'), 200);

    // An event, for the panel that times them.
    await cluster.delete(live[0]!);
    const { panels } = JSON.parse(dashboard.data[`${RELEASE}.json`]);
    expect(panels).not.toEqual([]);
    for (const { title, targets } of panels)
      await eventually(async () => expect(await hasData(targets[0].expr), title).toBe(true), patiently);
    await prometheus.stop();
    await stopPod();
  });

  it('gives up its journal by the documented command', async () => {
    const [, script] = /```sh\n(for suffix[^]*?)```/.exec(manual)!;
    const local = script!.replace(/kubectl exec .* -- \S+/, findTool('node24')!).replace('/journal/', `${pod.root}$&`);
    const cwd = tempDir();
    await mustRun('sh', ['-euc', local], cwd);
    expect(['journal.jsonl', 'journal.jsonl.receipts'].map((file) => journalAt(join(cwd, file)).length)).toEqual([
      8, 8,
    ]);
  });

  it("loses its writes in dry-run mode, and keeps the journal's volume through that and an uninstall", async () => {
    const volume = await find('v1', 'PersistentVolumeClaim', `${RELEASE}-journal`);
    await upgrade({ mode: 'dry-run' });
    await eventually(async () => !(await may('delete', 'quota.miloapis.com', 'resourceclaims')));
    await upgrade({ mode: 'enforce' });
    await release('uninstall', RELEASE);
    const { metadata } = (await cluster.get(volume))!;
    expect([metadata.uid, metadata.deletionTimestamp]).toEqual([volume.metadata.uid, undefined]);
  });
});
