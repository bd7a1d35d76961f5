import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { objectsIn } from '../../../shared/cluster/saved/parse.js';
import { defineConfig } from '../../../shared/config/load.js';
import { testRules } from '../../../shared/tools/test-rules.js';
import {
  crd,
  findTool,
  httpProxy,
  type KubeObject,
  merge,
  projectRoot,
  reclaim,
  startChild,
  tempDir,
  writeTemp,
} from '../../sandbox/index.js';
import { describeWith, useCluster } from '../../sandbox/suite.js';
import { configFlags } from '../cli/cli-stories.js';
import { entries, impatient, scenes } from '../scenes.js';
import { lease, leases, roster, withOwner } from '../user-rules.js';

const expecting = (outcomes: string, holder: KubeObject): KubeObject =>
  merge(holder, { metadata: { annotations: { 'kube-reclaim/expect': outcomes } } });

const OWNER = httpProxy('shop', 'web');
const LIVE = expecting('live', lease('shop', 'in-use', 'web'));
const DEAD = expecting('planned', lease('shop', 'left-over', 'deleted'));
const NOW = Date.parse('2026-07-10T12:00:00Z');

const test = async (rules: object[], objects: object[]) =>
  testRules(
    defineConfig({ rules }),
    objects.flatMap((object, index) => objectsIn(object, `object ${index + 1}`)),
    { now: NOW },
  );

describe('testing rules', () => {
  const proxies = crd({ group: 'networking.datumapis.com', kind: 'HTTPProxy' });
  const young = merge(DEAD, { metadata: { creationTimestamp: '2026-07-10 13:58:00+0200' } });

  it.each<[string, object, object[], string[]]>([
    ['owners by a read', leases.rule, [OWNER, LIVE, DEAD], ['live', 'planned']],
    ['a kind with no object or CRD as not served', leases.rule, [DEAD], ['unknown']],
    ['a kind with only a CRD as served', { ...leases.rule, trusted: true }, [proxies, DEAD], ['planned']],
    ['a mapping that nothing proves', leases.rule, [OWNER, DEAD], ['held']],
    ['the brake', { ...leases.rule, brake: { count: 0, percent: 10 } }, [OWNER, LIVE, DEAD], ['live', 'held']],
    ['ages by the given time', { ...leases.rule, grace: { byName: '5m' } }, [OWNER, young], ['waiting']],
    [
      'an owner in its own namespace',
      leases.rule,
      [httpProxy('other', 'deleted'), OWNER, LIVE, DEAD],
      ['live', 'planned'],
    ],
    [
      'a pause',
      leases.rule,
      [
        {
          apiVersion: 'v1',
          kind: 'Namespace',
          metadata: { name: 'shop', annotations: { 'kube-reclaim/paused': 'x' } },
        },
        ...[OWNER, LIVE, DEAD],
      ],
      ['live', 'waiting'],
    ],
    [
      'each entry in its order, twins too, and without waiting',
      { ...entries.rule, confirmAfter: '60s' },
      [OWNER, expecting('planned', roster('shop', 'team', ['gone', 'web', 'gone']))],
      ['planned', 'live', 'planned'],
    ],
  ])('judges %s', async (_name, rule, objects, outcomes) => {
    expect((await test([rule], objects)).results.flatMap(({ actual }) => actual)).toEqual(outcomes);
  });

  it.each([
    ['team', ['in', 'out']],
    ['!team', ['none']],
    ['team=a', ['in']],
    ['team!=a', ['out', 'none']],
    ['team in (a, c),tier', ['in']],
    ['team notin (a)', ['out', 'none']],
    ['tier>1', ['in']],
  ])('selects holders by %s', async (labelSelector, names) => {
    const labelled = { in: { team: 'a', tier: '2' }, out: { team: 'b' }, none: {} };
    const holders = Object.entries(labelled).map(([name, labels]) =>
      expecting('live', lease('shop', name, 'web', { labels })),
    );
    const { results } = await test([merge(leases.rule, { holder: { labelSelector } })], [OWNER, ...holders]);
    expect(results.filter(({ passed }) => passed).map(({ holder }) => holder.name)).toEqual(names);
  });

  it.each<[string, object[], string]>([
    ['nothing is expected', [OWNER, lease('shop', 'a', 'web')], 'nothing is expected'],
    ['no rule is about the holder', [expecting('live', OWNER)], 'no rule is about HTTPProxy'],
    [
      'a ledger has more entries than outcomes',
      [OWNER, expecting('live', roster('shop', 'a', ['web', 'web']))],
      '"live","live"',
    ],
  ])('fails when %s', async (_name, objects, words) => {
    const report = await test([leases.rule, entries.rule], objects);
    expect(report.ok).toBe(false);
    expect(JSON.stringify(report)).toContain(words);
  });

  it('warns of releases that nobody expects, and of rules that nothing tests', async () => {
    const report = await test([leases.rule, entries.rule], [OWNER, LIVE, lease('shop', 'forgotten', 'deleted')]);
    expect(report).toMatchObject({
      ok: true,
      warnings: [
        { rule: 'leases', message: expect.stringContaining('such as SeatLease forgotten') },
        { message: 'no expectation is about a record of the rule members' },
      ],
    });
  });

  it.each<[string, object[], string]>([
    ['an outcome that no dry run has', [expecting('released', DEAD)], 'A test is a dry run, so say planned'],
    [
      'a misspelt outcome',
      [expecting('planed', DEAD)],
      `object 1: SeatLease shop/left-over: kube-reclaim/expect can't be "planed"`,
    ],
    [
      'two objects of one name',
      [LIVE, merge(LIVE, { spec: { owner: 'x' } })],
      'is also at object 1, and the two differ',
    ],
    [
      'a time with no zone',
      [merge(DEAD, { metadata: { creationTimestamp: '2026-07-10 12:00' } })],
      'a time with its zone',
    ],
    ['an object with no name', [{ ...OWNER, metadata: {} }], 'metadata.name'],
    [
      'an unquoted true',
      [merge(DEAD, { metadata: { annotations: { 'kube-reclaim/keep': true } } })],
      'put it in quotes',
    ],
  ])('refuses %s', async (_name, objects, message) => {
    await expect(test([leases.rule], objects)).rejects.toThrow(message);
  });
});

describe('reclaim test', () => {
  const configOf = (rule: object) => writeTemp('reclaim.yaml', stringify({ rules: [rule] }));
  const yaml = (...objects: object[]) => objects.map((object) => stringify(object)).join('---\n');

  it('fails a rule that reads the wrong field, and prints the checks', async () => {
    const wrong = { ...withOwner(leases, { name: { cel: 'self.metadata.name' } }), trusted: true };
    const objects = writeTemp('shop.yaml', yaml(OWNER, LIVE, DEAD));
    const { code, stdout } = await reclaim(['test', '--config', configOf(wrong), objects]);
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /FAIL SeatLease shop\/in-use \(.*shop\.yaml, line 10\)\n +expected: live\n +actual: +planned/,
    );
    expect(stdout).toMatch(/^ +yes +.*\? +.*\n +→ planned: HTTPProxy shop\/in-use no longer exists$/m);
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
