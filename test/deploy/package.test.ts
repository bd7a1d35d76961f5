import { execFile } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { minVersion, satisfies } from 'semver';
import { expect, it } from 'vitest';
import { orphan, projectRoot, startChild, tempDir, writeTemp } from '../sandbox/index.js';
import { describeWith, useCluster } from '../sandbox/suite.js';

const INSTALL_TIMEOUT = 600_000;

/** In the developer's own environment, which knows the way to the npm registry. */
const sh = async (cwd: string, program: string, ...args: string[]) =>
  (await promisify(execFile)(program, args, { cwd })).stdout;

/** What a fresh clone would hold, so that building it leaves this checkout's `dist` alone. */
function copyOfSources(): string {
  const copy = tempDir();
  for (const name of readdirSync(projectRoot)) {
    if (!['.git', 'node_modules', 'dist', 'infra'].includes(name))
      cpSync(join(projectRoot, name), join(copy, name), { recursive: true });
  }
  return copy;
}

const INSTALL = ['install', '--prefer-offline', '--no-audit', '--no-fund'];

describeWith(['cluster'], 'the package, installed elsewhere', () => {
  const cluster = useCluster();

  it(
    'works as a command when it is installed globally from git',
    async () => {
      const [copy, prefix] = [copyOfSources(), tempDir()];
      const commit = 'git -c user.name=test -c user.email=test@example.com commit --quiet --no-gpg-sign -m test';
      await sh(copy, 'sh', '-c', `git init --quiet && git add . && ${commit}`);
      await sh(prefix, 'npm', ...INSTALL, '--global', '--prefix', prefix, `git+file://${copy}`);
      const namespace = await cluster.namespace();
      await orphan(cluster, namespace, 'a');
      const env = { KUBECONFIG: cluster.kubeconfig };
      const command = await startChild(join(prefix, 'bin/reclaim'), ['sweep', '-n', namespace, '--apply'], { env })
        .done;
      expect(command).toMatchObject({ code: 0, stdout: expect.stringContaining('1 released') });
    },
    INSTALL_TIMEOUT,
  );

  it(
    'works as a command and a library from its tarball',
    async () => {
      const [copy, home] = [copyOfSources(), tempDir()];
      symlinkSync(join(projectRoot, 'node_modules'), join(copy, 'node_modules'));
      const tarball = join(copy, (await sh(copy, 'npm', 'pack', '--silent')).trim().split('\n').at(-1)!);
      writeTemp('package.json', { private: true, type: 'module' }, home);
      await sh(home, 'npm', ...INSTALL, tarball);
      const installed = join(home, 'node_modules/kube-reclaim');
      const namespace = await cluster.namespace();

      const claim = await orphan(cluster, namespace, 'by-command');
      const env = { KUBECONFIG: cluster.kubeconfig };
      const command = await startChild(join(home, 'node_modules/.bin/reclaim'), ['sweep', '--apply'], { env }).done;
      expect(command).toMatchObject({ code: 0, stdout: expect.stringContaining('1 released') });
      expect(await cluster.exists(claim)).toBe(false);
      expect(readdirSync(join(installed, 'dist/presets'))).toEqual(
        readdirSync(join(projectRoot, 'shared/config/presets')),
      );
      expect(JSON.parse(readFileSync(join(installed, 'dist/config.schema.json'), 'utf8')).properties).toHaveProperty(
        'rules',
      );
      expect(existsSync(join(installed, 'test'))).toBe(false);
      expect(readdirSync(join(installed, 'docs'))).toEqual(readdirSync(join(projectRoot, 'docs')));
      const pages = readdirSync(join(projectRoot, 'docs')).filter((name) => name.endsWith('.md'));
      const linked = ['README.md', ...pages.map((name) => `docs/${name}`)].flatMap((page) => {
        const links = readFileSync(join(installed, page), 'utf8').matchAll(/\]\(([\w./-]+)[#)]/g);
        return Array.from(links, ([, path]) => join(installed, page, '..', path));
      });
      expect(linked.filter((path) => !existsSync(path))).toEqual([]);
      // What is bundled comes with its licence, and is not installed a second time.
      const notices = readFileSync(join(installed, 'dist/THIRD-PARTY-NOTICES.txt'), 'utf8');
      expect(notices).toMatch(/^@google-cloud\/pubsub \S+ \(Apache-2.0\)\s+Apache License/m);
      expect(existsSync(join(home, 'node_modules/@google-cloud/pubsub'))).toBe(false);

      // The documented example must both type-check against the shipped types, and the libraries that they name, and run.
      const [, example] = /```ts\n(.*?)```/s.exec(readFileSync(join(projectRoot, 'docs/cli.md'), 'utf8'))!;
      writeTemp('example.ts', `${example}\n// @ts-expect-error\nif (report.counts.relased) throw new Error();`, home);
      const tsc = [join(projectRoot, 'node_modules/typescript/bin/tsc'), '--strict', '--module', 'nodenext'];
      await sh(home, process.execPath, ...tsc, '--types', 'node', 'example.ts');
      const second = await orphan(cluster, 'default', namespace);
      const script = await startChild(process.execPath, ['example.js'], { env, cwd: home }).done;
      expect(script).toMatchObject({ code: 0, stdout: `released ${second.metadata.name}\n` });
    },
    INSTALL_TIMEOUT,
  );
});

it('locks no package that warns of its engine on the oldest Node that we support', () => {
  const { packages } = JSON.parse(readFileSync(join(projectRoot, 'package-lock.json'), 'utf8'));
  const oldest = minVersion(packages[''].engines.node)!;
  expect(Object.keys(packages).filter((path) => !satisfies(oldest, packages[path].engines?.node ?? '*'))).toEqual([]);
});
