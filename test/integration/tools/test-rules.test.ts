import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { findTool, merge, projectRoot, reclaim, startChild, tempDir, writeTemp } from '../../sandbox/index.js';
import { describeWith, useCluster } from '../../sandbox/suite.js';
import { configFlags } from '../cli/cli-stories.js';
import { impatient, scenes } from '../scenes.js';
import { leases, withOwner } from '../user-rules.js';
import { DEAD, LIVE, OWNER } from './expecting.js';

describe('reclaim test', () => {
  const configOf = (rule: object) => writeTemp('reclaim.yaml', stringify({ rules: [rule] }));
  const yaml = (...objects: object[]) => objects.map((object) => stringify(object)).join('---\n');

  it('fails a rule that reads the wrong field, and prints the checks', async () => {
    const wrong = withOwner(leases, { name: { cel: 'self.metadata.name' } });
    const objects = writeTemp('shop.yaml', yaml(OWNER, LIVE, DEAD));
    const { code, stdout } = await reclaim(['test', '--config', configOf(wrong), objects]);
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /FAIL SeatLease shop\/in-use \(.*shop\.yaml, line 10\)\n +expected: live\n +actual: +planned/,
    );
    expect(stdout).toMatch(/^ +yes +.*\? +.*\n +→ planned: HTTPProxy shop\/in-use does not exist$/m);
    expect(stdout).toContain('Tested 2 holders: 1 passed, 1 failed.');
  });

  it('reads a folder of files as people save them, and passes over its config and its notes', async () => {
    const folder = tempDir();
    const list = { apiVersion: 'v1', kind: 'List', items: [LIVE] };
    writeTemp('README.md', 'Objects for the rule.', folder);
    writeTemp('owners/web.json', Buffer.from(`\ufeff${JSON.stringify(OWNER, undefined, 4)}\r\n`, 'utf16le'), folder);
    writeTemp('leases.yml', `# Saved on Windows\n---\n${yaml(list, DEAD)}---\n`.replaceAll('\n', '\r\n'), folder);
    const config = writeTemp('reclaim.yaml', stringify({ mode: 'enforce', rules: [leases.rule] }), folder);
    expect(await reclaim(['test', '--config', config, folder])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Tested 2 holders: 2 passed.'),
      stderr: '',
    });
  });

  it('prints what the manual shows', async () => {
    const page = readFileSync(join(projectRoot, 'docs/journal.md'), 'utf8');
    const [, input, shown] = /```yaml\n(.*?)```\s+```console\n\$ reclaim test [^\n]*\n(.*?)```/s.exec(page)!;
    const rule = withOwner(leases, { group: 'apps', kind: 'Deployment', name: { cel: 'self.spec.workload' } });
    expect((await reclaim(['test', '--config', configOf(rule), '-'], { input })).stdout).toBe(shown);
  });

  it('passes a preset on the objects that the package ships for it', async () => {
    const objects = join(projectRoot, 'dist/presets/tests/milo-quota.yaml');
    expect(await reclaim(['test', '--preset', 'milo-quota', objects])).toMatchObject({ code: 0, stderr: '' });
  });

  it('sets the clock by --now', async () => {
    const input = yaml(OWNER, LIVE, merge(DEAD, { metadata: { creationTimestamp: '2026-07-10T12:00:00Z' } }));
    const config = configOf({ ...leases.rule, grace: { byName: '5m' } });
    const at = async (time: string) =>
      (await reclaim(['test', '--config', config, '--now', time, '-'], { input })).code;
    expect(await Promise.all([at('2026-07-10T12:04:00Z'), at('2026-07-10T14:06:00+02:00')])).toEqual([1, 0]);
  });

  it('stops at a broken file, whose owners would seem gone', async () => {
    const broken = writeTemp('owners.yaml', `${yaml(OWNER)}  name: [\n`);
    const exit = await reclaim(['test', '--config', configOf(leases.rule), broken, '-'], { input: yaml(DEAD) });
    expect(exit).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(/owners\.yaml, line \d+: not valid YAML/),
    });
  });
});

describeWith(['cluster', 'kubectl'], 'reclaim test, on what kubectl saves', () => {
  const cluster = useCluster();

  it('comes to the outcomes that a dry run on the cluster has, for each type of rule', async () => {
    for (const scene of scenes) await scene.arrange(cluster, await cluster.namespace());
    const rules = scenes.map(({ rule }) => rule);
    const { findings } = await impatient(cluster, rules).sweep({}, { apply: false, all: true });
    expect(findings.filter(({ outcome }) => outcome === 'planned')).toHaveLength(scenes.length);
    for (const { holders } of scenes) {
      for (const holder of await cluster.list(holders.apiVersion, holders.kind)) {
        const outcomes = findings
          .filter((finding) => finding.holder.uid === holder.metadata.uid)
          .map(({ outcome }) => outcome);
        await cluster.patch(holder, { metadata: { annotations: { 'kube-reclaim/expect': outcomes.join() } } });
      }
    }

    const kinds = [
      ...['resourceclaims.quota.miloapis.com', 'rosters', 'widgets', 'hierarchicalresourcequotas'],
      ...['httpproxies', 'namespaces', 'hierarchyconfigurations', 'resourcequotas'],
    ];
    const get = ['get', kinds.join(), '--all-namespaces', '-o', 'yaml', '--kubeconfig', cluster.kubeconfig];
    const saved = await startChild((await findTool('kubectl'))!, get).done;
    const { code, stdout } = await reclaim(['test', '-', ...configFlags(cluster, rules)], { input: saved.stdout });
    expect(stdout).toContain('Tested 6 holders: 6 passed.');
    expect(code).toBe(0);
  });
});
