import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, it } from 'vitest';
import {
  auditEvent,
  claimFor,
  findTool,
  httpProxy,
  orphan,
  projectRoot,
  pushEnvelope,
  tempDir,
} from '../sandbox/index.js';
import { describeWith, use, useCluster, usePubSub } from '../sandbox/suite.js';
import { startStack } from './stack.js';

const run = promisify(execFile);
const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), 'utf8'));

describeWith(['terraform', 'node24', 'cluster', 'pubsub'], 'the source that Terraform uploads', () => {
  const cluster = useCluster();
  const pubsub = usePubSub();
  const stack = use(() => startStack(cluster, pubsub, [{ preset: 'milo-quota' }]));
  let folder: string;

  beforeAll(async () => {
    const { object } = stack.deployment.function('reconcile').build_config[0].source[0].storage_source[0];
    const { source } = stack.deployment.all('google_storage_bucket_object').find(({ name }) => name === object);
    folder = tempDir();
    await run('unzip', ['-q', source, '-d', folder]);
  });

  it('holds all of the source, and nothing else that lies in the checkout', () => {
    const folders = ['cli', 'functions', 'scripts', 'shared'];
    const files = ['LICENSE', 'package-lock.json', 'package.json', 'tsconfig.json'];
    expect(readdirSync(folder).sort()).toEqual([...folders, ...files].sort());
    for (const name of folders) {
      const [uploaded, written] = [folder, projectRoot].map((root) =>
        readdirSync(join(root, name), { recursive: true }),
      );
      expect(uploaded!.sort()).toEqual(written!.sort());
    }
  });

  it("locks each package by hash and without an address, as a mirror would be out of the build's reach", () => {
    const { '': root, ...locked } = readJson(folder, 'package-lock.json').packages;
    expect(Object.values<any>(locked).filter(({ resolved, integrity }) => resolved || !integrity)).toEqual([]);
  });

  // The steps of cmd/nodejs/npm and cmd/nodejs/functions_framework in GoogleCloudPlatform/buildpacks.
  it("builds by the buildpack's steps on Node.js 24, serves reconcile and releases a claim", async () => {
    const node = findTool('node24')!;
    const { main, dependencies } = readJson(folder, 'package.json');
    const env = {
      // The developer's own environment, since npm needs its registry settings.
      ...process.env,
      ...stack.deployment.function('reconcile').build_config[0].environment_variables,
      NODE_ENV: 'development',
      NPM_CONFIG_PREFER_OFFLINE: 'true',
      PATH: `${dirname(node)}${delimiter}${process.env.PATH}`,
    };
    const inBuild = (program: string, ...args: string[]) => run(program, args, { cwd: folder, env });
    await inBuild('npm', 'ci', '--quiet', '--no-fund', '--no-audit');
    await inBuild('npm', 'run', 'gcp-build');
    await inBuild('npm', 'prune', '--production');
    await inBuild(node, '--check', main);
    // Otherwise the buildpack would bring a framework of its own, which knows none of the functions.
    expect(dependencies).toHaveProperty(['@google-cloud/functions-framework']);
    expect(readdirSync(join(folder, 'node_modules'))).not.toContain('esbuild');
    const reconcile = await stack.serve('reconcile', { cwd: folder, node });

    const namespace = await cluster.namespace();
    const dead = await orphan(cluster, namespace, 'gone');
    const live = await cluster.create(claimFor(await cluster.create(httpProxy(namespace, 'here'))));
    const reply = await reconcile.post(pushEnvelope(auditEvent({ namespace, name: 'gone' })));

    expect(reply).toMatchObject({ status: 200, body: { ok: true, counts: { released: 1 } } });
    expect(await cluster.exists(dead)).toBe(false);
    expect(await cluster.exists(live)).toBe(true);
    const [record] = await pubsub.pull('kube-reclaim-journal');
    // Pub/Sub ends each message with a newline of its own when it writes the bucket's files.
    expect(record!.data).not.toContain('\n');
    expect(JSON.parse(record!.data).before.metadata.uid).toBe(dead.metadata.uid);
  }, 600_000);
});
