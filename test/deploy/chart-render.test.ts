import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { parseConfig } from '../../shared/config/load.js';
import { presetNames } from '../../shared/config/presets.js';
import { findDebianTool, type KubeObject, projectRoot, tempDir, writeTemp } from '../sandbox/index.js';
import { describeWith } from '../sandbox/suite.js';
import { CHART, helm, RELEASE, render, valuesFlag } from './helm.js';
import { mustRun } from './must-run.js';

const read = (file: string) => readFileSync(join(projectRoot, file), 'utf8');
const one = (objects: KubeObject[], kind: string) => objects.find((object) => object.kind === kind)!;
const everyPreset = presetNames().map((preset) => ({ preset }));

/** Each grant as "verb resource", with " in NAMESPACE" for a Role's. */
async function grants(values: object): Promise<string[]> {
  const all = (await render(values)).flatMap(({ metadata: { namespace }, rules = [] }) =>
    rules.flatMap(({ verbs, resources }: any) =>
      verbs.map((verb: string) => `${verb} ${resources}${namespace ? ` in ${namespace}` : ''}`),
    ),
  );
  return [...new Set<string>(all)].sort();
}
const writes = async (values: object) => (await grants(values)).filter((grant) => !/^(get|list|watch) /.test(grant));
const LEASE = ['create leases in kube-reclaim', 'patch leases in kube-reclaim'];
const STATE = [...LEASE, 'create configmaps in kube-reclaim', 'patch configmaps in kube-reclaim'];

describeWith(['helm'], 'the chart, with no cluster,', () => {
  it("passes helm lint, and has the package's version", async () => {
    await helm('lint', '--strict', CHART);
    const { version } = JSON.parse(read('package.json'));
    expect(parse(read('infra/chart/Chart.yaml'))).toMatchObject({ version, appVersion: version });
    expect(one(await render(), 'Deployment').spec.template.spec.containers[0].image).toBe(`kube-reclaim:${version}`);
  });

  it('has the values that the docs list', () => {
    const keys = Object.keys(parse(read('infra/chart/values.yaml')));
    expect(keys.filter((key) => !new RegExp(`\`${key}[.\`]`).test(read('docs/helm.md')))).toEqual([]);
  });

  it.each([
    ['no values', {}, LEASE],
    ['every preset in dry-run mode', { rules: everyPreset }, LEASE],
    ['notifications', { notify: [{ type: 'slack', secretName: 's' }] }, STATE],
    ["a rule's own dry run", { mode: 'enforce', rules: [{ preset: 'job-pods', mode: 'dry-run' }] }, STATE],
    ['a preset', { mode: 'enforce', rules: [{ preset: 'job-pods' }] }, [...STATE, 'create events', 'patch pods']],
    [
      'a preset in named namespaces',
      { mode: 'enforce', rules: [{ preset: 'job-pods', namespaces: { include: ['a', 'b'] } }] },
      [...STATE, 'create events in a', 'create events in b', 'patch pods in a', 'patch pods in b'],
    ],
    [
      'a preset in a pattern of namespaces',
      { mode: 'enforce', rules: [{ preset: 'job-pods', namespaces: { include: ['a', 'b-*'] } }] },
      [...STATE, 'create events', 'patch pods'],
    ],
  ])('grants only the writes for %s', async (_name, values, expected) => {
    expect(await writes(values)).toEqual(expected.toSorted());
  });

  it('grants no wildcard and no Secret, unless asked', async () => {
    const values = { mode: 'enforce', rules: everyPreset };
    expect((await grants(values)).filter((grant) => /secrets|\*/.test(grant))).toEqual([]);
    expect(await grants({ rbac: { readSecrets: true } })).toContain('list secrets');
  });

  it('hands the values to the config as they were written', async () => {
    const when = 'self.metadata.name != "{{ no }}: #"';
    const objects = await render({
      mode: 'enforce',
      clusterName: 'no',
      rules: [{ preset: 'job-pods', when, brake: { count: 2_000_000 } }],
      settings: { concurrency: 4 },
      scan: { stuckFor: '1h', ignore: [{ id: '1e5', reason: 'known', until: '2027-06-30' }] },
      notify: [
        { type: 'slack', secretName: 'a' },
        { type: 'webhook', secretName: 'b', secretKey: 'k', minSeverity: 'critical' },
      ],
    });
    const text = one(objects, 'ConfigMap').data['reclaim.yaml'];
    expect(parse(text).rules[0].when).toBe(when);
    expect(parseConfig(text)).toMatchObject({
      mode: 'enforce',
      clusters: [{ name: 'no' }],
      concurrency: 4,
      state: { namespace: RELEASE },
      rules: [{ brake: { count: 2_000_000 } }],
      scan: { stuckFor: 3_600_000, ignore: [{ id: '1e5', until: Date.parse('2027-07-01') }] },
      notify: [{ urlFile: '/secrets/0' }, { urlFile: '/secrets/1', minSeverity: 'critical' }],
    });
  });

  it('gives each of several replicas a journal of its own, on a volume that the user brings', async () => {
    const journal = { accessMode: 'ReadWriteMany', existingClaim: 'mine' };
    const objects = await render({ mode: 'enforce', replicas: 2, journal });
    const { containers, volumes } = one(objects, 'Deployment').spec.template.spec;
    expect(containers[0].args).toContain('--journal=/journal/$(POD_NAME).jsonl');
    expect(volumes).toContainEqual({ name: 'journal', persistentVolumeClaim: { claimName: 'mine' } });
    expect(one(objects, 'PersistentVolumeClaim')).toBeUndefined();
  });

  it.each([
    [{ mode: 'enforced' }, /mode/],
    [{ rule: [{ preset: 'job-pods' }] }, /'rule'/],
    [{ settings: { mode: 'enforce' } }, /settings/],
    [{ scan: { every: 15 } }, /every/],
    [{ rules: [{ preset: 'job-pod' }] }, /no preset "job-pod".*job-pods/],
    [{ rbac: { readGroups: ['*'] } }, /readGroups/],
    [{ rbac: { readGroups: [''] } }, /readGroups/],
    [{ notify: [{ type: 'slack', url: 'https://hooks.example' }] }, /secretName/],
    [{ mode: 'enforce', replicas: 2 }, /ReadWriteMany/],
  ])('refuses %j', (values, message) => expect(render(values)).rejects.toThrow(message));

  it("refuses the right to write kube-system's ConfigMaps", async () => {
    const values = valuesFlag({ mode: 'enforce', rules: everyPreset });
    await expect(helm('template', CHART, values, '--namespace=kube-system')).rejects.toThrow(/namespace of its own/);
  });
});

describeWith(['helm', 'prometheus'], "the chart's alerts", () => {
  it("pass promtool's tests, and each links to a runbook", async () => {
    const { spec } = one(await render({ rules: everyPreset, alerts: { enabled: true } }), 'PrometheusRule');
    const cwd = tempDir();
    writeTemp('rules.json', spec, cwd);
    writeTemp('tests.yaml', read('test/deploy/chart-alerts.yaml'), cwd);
    await mustRun(findDebianTool('promtool')!, ['test', 'rules', 'tests.yaml'], cwd);

    for (const { alert, annotations } of spec.groups[0].rules) {
      const [page, heading] = annotations.runbook_url.split('#');
      expect(read(page)).toContain(`\n## ${heading}\n`);
      expect(read('test/deploy/chart-alerts.yaml')).toContain(`alertname="${alert}"`);
    }
  });
});
