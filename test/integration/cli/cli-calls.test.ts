import { readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import {
  freePort,
  kubeconfigFor,
  projectRoot,
  reclaim,
  findTool,
  startChild,
  tempDir,
  writeTemp,
} from '../../sandbox/index.js';
import { describeWith } from '../../sandbox/suite.js';

const COMMANDS = [
  'sweep',
  'explain',
  'restore',
  'replay',
  'watch',
  'doctor',
  'rbac',
  'scan',
  'history',
  'test',
  'pause',
  'resume',
  'quota',
  'fix',
];
const STACK_TRACE = /^\s+at /m;

describe('help', () => {
  it('lists every command, within 80 columns', async () => {
    const { code, stdout } = await reclaim(['--help']);
    expect(code).toBe(0);
    for (const command of COMMANDS) expect(stdout).toMatch(new RegExp(`^  ${command} +\\w`, 'm'));
    expect(stdout).toMatch(
      /^Find.*:\n {2}scan[^]*^Cure.*:\n {2}fix[^]*^Run.*:\n {2}watch[^]*^Look back:\n {2}history/m,
    );
    expect(stdout.split('\n').filter((line) => line.length > 80)).toEqual([]);
  });

  it.each(COMMANDS)('has examples for %s, and the manual has all of its flags', async (command) => {
    const { code, stdout } = await reclaim([command, '--help']);
    expect(code).toBe(0);
    expect(stdout).toMatch(new RegExp(`^Examples:\\n  # [^]+^  reclaim ${command}`, 'm'));
    const manual = readFileSync(join(projectRoot, 'docs/cli.md'), 'utf8');
    const flags = Array.from(stdout.matchAll(/^ {2}(?:-\w, )?(--[\w-]+)/gm), ([, flag]) => flag!);
    expect(flags).toContain('--config');
    expect(flags.includes('--all-namespaces')).toBe(flags.includes('--namespace'));
    expect(flags.filter((flag) => !manual.includes(flag))).toEqual([]);
  });

  it("prints the package's version", async () => {
    const { version } = JSON.parse(readFileSync(join(projectRoot, 'package.json'), 'utf8'));
    expect(await reclaim(['--version'])).toMatchObject({ code: 0, stdout: `${version}\n` });
  });
});

describeWith(['kubectl'], 'once it is on the PATH', () => {
  const run = (program: string, ...args: string[]) => {
    const folder = tempDir();
    const { bin } = JSON.parse(readFileSync(join(projectRoot, 'package.json'), 'utf8'));
    for (const name in bin) symlinkSync(join(projectRoot, bin[name]), join(folder, name));
    const KUBECONFIG = writeTemp('kubeconfig', kubeconfigFor('https://127.0.0.1:1'));
    return startChild(program, args, { env: { PATH: folder + delimiter + process.env.PATH, KUBECONFIG } }).done;
  };

  it("speaks of itself as kubectl's plugin", async () => {
    const { stdout } = await run(findTool('kubectl')!, 'reclaim', 'sweep', '--help');
    expect(stdout).toMatch(/^Usage: kubectl reclaim sweep[^]*^ {2}kubectl reclaim sweep$/m);
  });

  it('completes flags for kubectl, and runs nothing', async () => {
    const { stdout } = await run(findTool('kubectl')!, '__complete', 'reclaim', 'sweep', '--apply');
    expect(stdout).toMatch(/^--apply\t.*\n:4\n$/);
  });

  it.each([
    ['re', 'replay resume restore'],
    ['sweep -o ""', 'table json'],
    ['sweep --preset milo', 'milo-quota'],
    ['scan --context ""', 'lab'],
    ['sweep --config ""', ''],
  ])('completes "reclaim %s" in bash', async (words, expected) => {
    const typing = `COMP_WORDS=(reclaim ${words}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))`;
    const script = `source <(reclaim completion bash); ${typing}; _reclaim; echo "\${COMPREPLY[@]}"`;
    expect(await run('bash', '-c', script)).toMatchObject({ stdout: `${expected}\n`, stderr: '' });
  });
});

describe('with a cluster that is down', () => {
  let server: string;
  let env: { KUBECONFIG: string };
  beforeAll(async () => {
    server = `https://127.0.0.1:${await freePort()}`;
    env = { KUBECONFIG: writeTemp('kubeconfig', kubeconfigFor(server, undefined, { token: 'unused' })) };
  });

  const config = (...lines: string[]) => ['sweep', '--config', writeTemp('reclaim.yaml', lines.join('\n'))];
  const preset = ['rules:', '  - preset: milo-quota'];

  const wrong: [string, () => string[], string][] = [
    ['no command', () => [], 'Usage: reclaim'],
    ['a mistyped command', () => ['swep'], 'Did you mean sweep?'],
    ['a mistyped flag', () => ['sweep', '--aply'], 'Did you mean --apply?'],
    ['a stray argument', () => ['sweep', 'default'], 'too many arguments'],
    ['an unknown format', () => ['sweep', '-o', 'xml'], 'table, json'],
    ['one namespace and all', () => ['sweep', '-A', '-n', 'a'], 'cannot be used with'],
    ['an empty namespace', () => ['sweep', '-n', ''], 'must not be empty'],
    ['two namespaces', () => ['sweep', '-n', 'a', '-n', 'b'], 'only once'],
    ['an invalid namespace', () => ['sweep', '-n', 'A/b'], '"A/b" is not a valid namespace'],
    ['an unknown preset', () => ['sweep', '--preset', 'milo'], 'the presets are: hnc-quota, milo-quota'],
    ['an unknown rule', () => ['sweep', '--rule', 'milo'], 'unknown rule "milo"'],
    ['an unknown cluster', () => ['sweep', '--cluster', 'la'], 'the clusters are: lab'],
    ['an unknown context', () => ['sweep', '--context', 'prod'], 'has no context "prod"; it has: lab'],
    ['a missing config', () => ['sweep', '--config', 'absent.yaml'], 'cannot read the config absent.yaml'],
    ['an unknown key', () => config(...preset, '    brakes: {}'), 'reclaim.yaml:3: rules[0].brakes: unknown key'],
    [
      'a wrong duration',
      () => config(...preset, '    grace: {byName: 5 min}'),
      'reclaim.yaml:3: rules[0].grace.byName',
    ],
    ['wrong CEL', () => config(...preset, '    when: self.spec ==='), 'reclaim.yaml:3: rules[0].when'],
    [
      'a context beside clusters that take none',
      () => [...config(`clusters: [{name: a, server: "${server}"}]`, ...preset), '--context', 'lab'],
      '--context would have no effect',
    ],
    [
      'a context that only a cluster outside --cluster would take',
      () => [
        ...config(`clusters: [{name: a, server: "${server}"}, {name: b, kubeconfig: {}}]`, ...preset),
        ...['--cluster', 'a', '--context', 'lab'],
      ],
      '--context would have no effect',
    ],
    [
      'a context that one of the swept clusters would ignore',
      () => [
        ...config(`clusters: [{name: a, server: "${server}"}, {name: b, kubeconfig: {}}]`, ...preset),
        '--context',
        'lab',
      ],
      "no effect on the config's cluster a",
    ],
    ['a holder with no kind', () => ['explain', 'budget'], 'expected KIND[.GROUP]/NAME'],
    ['rbac for nobody', () => ['rbac'], "required option '--user <name>'"],
    ['a missing journal', () => ['restore', 'absent.jsonl'], 'cannot read absent.jsonl'],
    ['a time with no zone', () => ['restore', '-', '--since', '2026-07-10T16:40:00'], 'with its zone'],
    ['times the wrong way round', () => ['restore', '-', '--since', '1h', '--until', '2h'], 'later than --until'],
    ['two starts', () => ['restore', '-', '--since', '1h', '--since', '7d'], 'only once'],
    ['two runs', () => ['restore', '-', '--run', 'a', '--run', 'b'], 'only once'],
    ['an unknown cluster, and no event', () => ['replay', '-', '--cluster', 'prod'], 'unknown cluster "prod"'],
  ];

  it.each(wrong)('exits 2 for %s', async (_name, args, message) => {
    const { code, stdout, stderr } = await reclaim(args(), { env });
    expect(stderr).toContain(message);
    expect(stderr).not.toMatch(STACK_TRACE);
    expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  });

  it('exits 2 with no kubeconfig, and says where it looked', async () => {
    const { code, stderr } = await reclaim(['sweep']);
    expect(stderr).toMatch(/^error: no kubeconfig at .*\.kube\/config: pass --kubeconfig/);
    expect(code).toBe(2);
  });

  it.each([['sweep'], ['explain', 'pod/a'], ['rbac', '--user', 'a']])(
    '%s exits 1, and names the cause once',
    async (...args) => {
      const { code, stderr } = await reclaim(args, { env });
      expect(stderr).toMatch(/^error: .*ECONNREFUSED.*\n$/);
      expect(code).toBe(1);
    },
  );

  it('still prints a report for a script', async () => {
    const { code, stdout, stderr } = await reclaim(['sweep', '-o', 'json'], { env });
    expect(JSON.parse(stdout)).toMatchObject({ ok: false, counts: { checked: 0 } });
    expect({ code, stderr }).toEqual({ code: 1, stderr: '' });
  });
});
