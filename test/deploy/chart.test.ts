import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { parse } from 'yaml';
import { presetNames } from '../../shared/config/presets.js';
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
  pod,
  projectRoot,
  reclaim,
  roleBinding,
  startChild,
  systemCrds,
  tempDir,
  writeTemp,
} from '../sandbox/index.js';
import { describeWith, use, useCluster } from '../sandbox/suite.js';
import { CHART, helm, type PodProcess, RELEASE, runAsProcess, tokenOf, valuesFlag } from './helm.js';
import { mustRun } from './must-run.js';

const manual = readFileSync(join(projectRoot, 'docs/helm.md'), 'utf8');
const documentedValues = parse(/```yaml\n([^]*?)```/.exec(manual)![1]!);
const monitoring = ['ServiceMonitor', 'PrometheusRule'].map((kind) => crd({ group: 'monitoring.coreos.com', kind }));
const needsApproval = { preset: 'rbac-subjects', confirmAfter: '0s', namespaces: { include: ['default'] } };
const patiently = { timeout: 90_000, interval: 200 };

// Each test goes on from the one before it, as one release's life does.
describeWith(['helm', 'cluster', 'prometheus', 'node24'], 'the chart, in a namespace that enforces restricted,', () => {
  const cluster = useCluster({ crds: [...ownCrds, ...systemCrds, ...monitoring] });
  const slack = use(() => startTarget('slack'));
  const children: Child[] = [];
  let running: PodProcess;
  let live: KubeObject[];
  let grant: KubeObject;

  const release = (...args: string[]) => helm(`--kubeconfig=${cluster.kubeconfig}`, ...args);
  const upgrade = (values: object) => release('upgrade', RELEASE, CHART, '--reuse-values', valuesFlag(values));
  const find = async (apiVersion: string, kind: string, name = RELEASE) =>
    (await cluster.list(apiVersion, kind, RELEASE)).find(({ metadata }) => metadata.name === name)!;
  const metrics = async () => (await fetch(`${running.url}/metrics`)).text();
  const remaining = async (objects: KubeObject[]) =>
    (await Promise.all(objects.map(cluster.exists))).filter(Boolean).length;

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
    running = await runAsProcess(cluster, admitted.spec);
    children.push(running.child);
  }
  async function stopPod(): Promise<void> {
    running.child.kill('SIGTERM');
    expect(await running.child.done).toMatchObject({ code: 0 });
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

  it('has a namespace that refuses an ordinary Pod', async () => {
    await expect(cluster.create(pod(RELEASE, 'plain'))).rejects.toThrow(/violates PodSecurity/);
  });

  it('with no values leads, scans what its role covers, and changes nothing', async () => {
    const claim = await orphan(cluster, 'default', 'untouched');
    expect(await release('install', RELEASE, CHART)).toContain('changes nothing');
    await startPod();

    await eventually(async () => expect(await metrics()).toMatch(/task="scan",result="success"\} 1/), patiently);
    expect(await metrics()).toMatch(/^kube_reclaim_leader 1$/m);
    expect((await find('coordination.k8s.io/v1', 'Lease')).spec.holderIdentity).toBeTruthy();
    const lines = running.child.stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(lines.find(({ event }) => event === 'scan').uncovered).toEqual(
      expect.arrayContaining(['Secret', 'HTTPProxy.networking.datumapis.com']),
    );
    expect(lines.filter(({ severity }) => severity === 'ERROR')).toEqual([]);
    expect((await fetch(`${running.url}/healthz`)).status).toBe(200);
    expect(await remaining([claim])).toBe(1);
    await stopPod();
    await cluster.delete(claim);
  });

  it("upgraded with the docs' values, cures the Milo story and tells of a stuck object", async () => {
    const namespace = await cluster.namespace();
    const dead = await Promise.all([...'abcdefg'].map((name) => orphan(cluster, namespace, name)));
    live = await cluster.createAll([...'xyz'].map((name) => httpProxy(namespace, name)));
    const kept = await cluster.createAll(live.map((proxy) => claimFor(proxy)));
    grant = await cluster.create(roleBinding('default', 'ghost', [{ kind: 'ServiceAccount', name: 'ghost' }]));
    const enabled = { enabled: true };
    await upgrade({
      ...documentedValues,
      rules: [...documentedValues.rules, needsApproval],
      scan: { stuckFor: '0s' },
      serviceMonitor: enabled,
      alerts: enabled,
      dashboard: enabled,
    });
    await eventually(() => may('delete', 'quota.miloapis.com', 'resourceclaims'));
    await startPod();

    await eventually(async () => expect(await metrics()).toMatch(/task="sweep",result="success"\} 1/), patiently);
    expect([await remaining(dead), await remaining(kept)]).toEqual([0, 3]);
    expect(journalAt(join(running.root, 'journal/journal.jsonl'))).toHaveLength(7);
    await eventually(() => expect(JSON.stringify(slack.messages)).toContain('jammed'), patiently);
    expect(await may('get', '', 'secrets')).toBe(false);
  });

  it('holds a record that it never saw in use, until the line in its message is run in the Pod', async () => {
    const approval = /never seen in use.*? exec deploy\/kube-reclaim -n kube-reclaim -- ([^`]*--apply[^`]*)/;
    const line = await eventually(() => approval.exec(JSON.stringify(slack.messages))![1]!, patiently);
    expect((await cluster.get(grant))!.subjects).toHaveLength(1);
    expect(await running.exec(line)).toContain('1 released');
    expect((await cluster.get(grant))!.subjects ?? []).toEqual([]);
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
          static_configs: [{ targets: [new URL(running.url).host], labels: { namespace: RELEASE, pod: 'one' } }],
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
    const local = script!
      .replace(/kubectl exec .* -- \S+/, findTool('node24')!)
      .replace('/journal/', `${running.root}$&`);
    const cwd = tempDir();
    await mustRun('sh', ['-euc', local], cwd);
    expect(['journal.jsonl', 'journal.jsonl.receipts'].map((file) => journalAt(join(cwd, file)).length)).toEqual([
      9, 9,
    ]);
  });

  it('passes `reclaim doctor` with every preset', async () => {
    const rules = presetNames().map((preset) => ({ preset }));
    await upgrade({ rules, rbac: { readSecrets: true } });
    await eventually(() => may('get', '', 'secrets'));
    const clusters = [cluster.config({ tokenFile: writeTemp('token', await tokenOf(cluster, RELEASE)) })];
    const config = writeTemp('reclaim.json', { clusters, rules });
    const { code, stdout } = await reclaim(['doctor', '--config', config, '--leader-elect']);
    expect(code, stdout).toBe(0);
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
