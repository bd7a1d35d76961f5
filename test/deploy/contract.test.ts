import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { cluster } from '../../shared/config/clusters.js';
import { parseConfig } from '../../shared/config/load.js';
import { presetNames } from '../../shared/config/presets.js';
import { schema } from '../../shared/config/schema.js';
import { OUTCOMES } from '../../shared/report/outcome.js';
import { projectRoot, startFunction } from '../sandbox/index.js';
import { describeWith } from '../sandbox/suite.js';
import { deploy, type Deployment } from './terraform.js';

const read = (file: string) => readFileSync(join(projectRoot, file), 'utf8');
const captures = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1]!);
const place = { project_id: 'acme', region: 'europe-west1' };

const ownRule = {
  name: 'seats',
  type: 'claim',
  holder: { group: 'example.com', kind: 'Seat' },
  // Terraform escapes <, > and & in JSON.
  when: 'self.spec.size < 3 && self.spec.tier != "a>b"',
  owner: { group: 'apps', kind: 'Deployment', name: { cel: 'self.spec.workload' } },
};

const everything = {
  ...place,
  mode: 'enforce',
  clusters: [
    { name: 'prod', gke: { project: 'acme', location: 'europe-west1', cluster: 'main', endpoint: 'dns' }, mode: null },
    { name: 'lab', kubeconfig: { path: '/secrets/lab/latest', context: 'lab' }, mode: 'dry-run' },
    {
      name: 'milo',
      server: 'https://milo.example',
      caFile: '/secrets/ca/1',
      tokenFile: '/secrets/token/latest',
      projects: 'milo',
      projectNames: { include: ['canary-*'] },
    },
  ],
  rules: [...presetNames().map((preset) => ({ preset, brake: { count: 500 }, mode: null })), ownRule],
  settings: {
    brake: { percent: 20 },
    concurrency: 8,
    requestTimeout: '20s',
    watch: { maxStreams: 50 },
    scan: { stuckFor: '1h' },
    state: { namespace: 'ops' },
  },
  scan: { enabled: true },
  notify: [{ type: 'slack', urlFile: '/secrets/slack/latest', minSeverity: null }],
  operators: ['group:sre@example.com'],
  audit: { enabled: true, token_secret: 'audit-token' },
  watch: { enabled: true },
  unblock: { enabled: true },
};

describeWith(['terraform'], 'Terraform, with every option on,', () => {
  let deployment: Deployment;
  const functions = () => deployment.all('google_cloudfunctions2_function');
  const policies = () => deployment.all('google_monitoring_alert_policy');
  beforeAll(async () => {
    deployment = await deploy(everything);
  });

  it('gives each function a config that the parser reads as it was meant', () => {
    expect(functions()).toHaveLength(7);
    for (const { service_config } of functions()) {
      expect(parseConfig(service_config[0].environment_variables.RECLAIM_CONFIG)).toMatchObject({
        mode: 'enforce',
        brake: { percent: 20 },
        concurrency: 8,
        requestTimeout: 20_000,
        watch: { maxStreams: 50 },
        notify: [{ type: 'slack', urlFile: '/secrets/slack/latest' }],
        clusters: [{ gke: { cluster: 'main' } }, { mode: 'dry-run' }, { projectNames: { include: ['canary-*'] } }],
        rules: [...presetNames().map((name) => ({ name, brake: { count: 500 } })), { name: 'seats' }],
      });
    }
  });

  it('can set every key of the config and of a cluster', () => {
    const rendered = JSON.parse(deployment.outputs.config);
    expect(new Set([...Object.keys(rendered), 'version'])).toEqual(new Set(Object.keys(schema.shape)));
    expect(new Set(rendered.clusters.flatMap(Object.keys))).toEqual(new Set(Object.keys(cluster.shape)));
  });

  it('names in the config the topics that it creates', () => {
    const { pubsub, journal } = parseConfig(deployment.outputs.config);
    const topics = [
      pubsub?.deadLetter,
      pubsub?.events,
      journal?.topic,
      journal?.receiptsTopic,
      pubsub?.recheck,
      pubsub?.shards,
    ];
    expect(topics).toEqual(deployment.all('google_pubsub_topic').map(({ name }) => name));
  });

  it('deploys only entry points that the bundle registers', async () => {
    // Nothing is called, but no function should know of a cluster outside the sandbox.
    const config = { clusters: [{ name: 'lab', server: 'https://127.0.0.1:1' }], rules: [{ preset: 'milo-quota' }] };
    const serve = (target: string) => startFunction(target, { config });
    for (const { build_config } of functions()) await (await serve(build_config[0].entry_point)).stop();
    await expect(serve('unregistered')).rejects.toThrow(/not defined/);
  });

  it('queries only metrics, labels and outcomes that exist', () => {
    const { widgets } = JSON.parse(deployment.all('google_monitoring_dashboard')[0].dashboard_json).gridLayout;
    const queries: string[] = [
      ...policies().map(({ conditions }) => conditions[0].condition_prometheus_query_language[0].query),
      ...widgets.map(({ xyChart }: any) => xyChart.dataSets[0].timeSeriesQuery.prometheusQuery),
    ];
    const metrics = deployment.all('google_logging_metric');
    expect(new Set(captures(queries.join(), /:user_(\w+)/g))).toEqual(new Set(metrics.map(({ name }) => name)));

    for (const { name, label_extractors } of metrics) {
      for (const query of queries.filter((text) => text.includes(`:user_${name}{`))) {
        const labels = [...captures(query, /by \((.*?)\)/g).flatMap((list) => list.split(', '))];
        labels.push(...captures(query, /,(\w+)=~?"/g));
        expect(Object.keys(label_extractors ?? {}), query).toEqual(expect.arrayContaining(labels));
      }
    }
    const outcomes = captures(queries.join(), /outcome=~?"(.*?)"/g).flatMap((list) => list.split('|'));
    expect(outcomes).toEqual(expect.arrayContaining(['held', 'failed', 'unknown', 'contested', 'released']));
    expect(OUTCOMES).toEqual(expect.arrayContaining(outcomes));
  });

  it('links each alert to its own runbook, and leaves no runbook without an alert', () => {
    const anchors = policies().map(({ documentation: [{ links, content }] }) => {
      const anchor = new URL(links[0].url).hash.slice(1);
      expect(content.split('\n')[0]).toBe(`## ${anchor}`);
      expect(content.length).toBeLessThan(8192);
      return anchor;
    });
    expect(anchors.sort()).toEqual(captures(read('docs/runbooks.md'), /^## (.*)$/gm).sort());
  });

  it('makes the grants that the docs list, and no others', () => {
    const granted = deployment.resources.filter(({ type }) => type.includes('_iam_')).map(({ values }) => values.role);
    const [tables] = read('docs/permissions.md').split('# The deployer');
    expect(new Set(granted)).toEqual(new Set(captures(tables!, /`(roles\/[\w.]+)`/g)));
  });

  it('lets operators run every gcloud command of the runbooks and of operations.md, but for the stop', () => {
    // Each command's role, and the attribute of a grant that must name its argument, unless it is the project's.
    const NEEDS: Record<string, [role: string, on?: string]> = {
      'functions call': ['run.invoker', 'name'],
      'logging read': ['logging.viewer'],
      'scheduler jobs describe': ['cloudscheduler.viewer'],
      'pubsub subscriptions describe': ['pubsub.viewer', 'subscription'],
      'pubsub subscriptions pull': ['pubsub.subscriber', 'subscription'],
      'storage rsync': ['storage.legacyBucketReader'],
    };
    const grants = deployment.resources
      .map(({ values }) => values)
      .filter(({ member }) => member === everything.operators[0]);
    const text = read('docs/operations.md') + read('docs/runbooks.md');
    const refused = [...text.matchAll(/gcloud ([a-z][a-z -]*?) (kube-reclaim-\w+|--|'|")/g)].filter(
      ([, command, name]) => {
        const [role, on] = NEEDS[command!] ?? [];
        return !grants.some((grant) => grant.role === `roles/${role}` && (!on || grant[on] === name));
      },
    );
    expect(refused.map(([, command]) => command)).toEqual(['iam service-accounts disable']);
  });

  it('has the variables, outputs and sizes that the docs list', () => {
    const guide = read('docs/deployment.md');
    const names = [...captures(read('infra/variables.tf'), /^variable "(\w+)"/gm), ...Object.keys(deployment.outputs)];
    expect(names.filter((name) => !guide.includes(`\`${name}\``))).toEqual([]);
    for (const { build_config, service_config } of functions()) {
      const [service] = service_config;
      const sizes = [service.available_memory, service.max_instance_request_concurrency, service.max_instance_count];
      const row = new RegExp(`^\\| [^|]*\`${build_config[0].entry_point}\`[^|]*\\| (\\d+ s .*) \\|$`, 'm').exec(guide);
      expect(row?.[1]).toBe(`${service.timeout_seconds} s | ${sizes.join(' | ')}`);
    }
  });

  it('creates the resources that the documented commands name', () => {
    const text = read('docs/operations.md') + read('docs/runbooks.md');
    const named = captures(text.replaceAll('$PROJECT', 'acme'), /((?:acme-)?kube-reclaim-[a-z]+)/g);
    const created = deployment.resources.map(({ values }) => values.account_id ?? values.name);
    expect(named).toContain('acme-kube-reclaim-journal');
    expect(created).toEqual(expect.arrayContaining(named));
    expect(text.replaceAll('$PROJECT', 'acme').replaceAll('"', '')).toContain(deployment.outputs.stop_command);
  });
});

// quick-start.test.ts follows the other example.
describeWith(['terraform'], 'the example milo-fleet', () => {
  it('renders a valid config, in dry-run mode', async () => {
    const { outputs } = await deploy({ ...place, server: 'https://milo.example' }, 'infra/examples/milo-fleet');
    expect(parseConfig(outputs.config)).toMatchObject({ mode: 'dry-run', rules: [{ name: 'milo-quota' }] });
  });
});
