import { readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import {
  auditEvent,
  eventually,
  orphan,
  projectRoot,
  startChild,
  tempDir,
  writeTemp,
  type KubeObject,
} from '../sandbox/index.js';
import { describeWith, use, useCluster, usePubSub } from '../sandbox/suite.js';
import { startStack } from './stack.js';

const manual = readFileSync(join(projectRoot, 'docs/operations.md'), 'utf8');

/** A section's shell blocks, exactly as the docs print them. */
function blocksOf(heading: string): string[] {
  const section = manual.split('\n## ').find((text) => text.startsWith(`${heading}\n`));
  return [...section!.matchAll(/```sh\n([^]*?)```/g)].map((match) => match[1]!);
}

const defineAdmin = /^admin\(\).*$/m.exec(manual)![0];

describeWith(['terraform', 'cluster', 'pubsub'], 'the documented commands', () => {
  const cluster = useCluster();
  const pubsub = usePubSub();
  const stack = use(() => startStack(cluster, pubsub, [{ preset: 'milo-quota', brake: { count: 2 } }]));
  let env: Record<string, string>;

  /** Runs shell lines with the stand-in as `gcloud`, and returns what they printed. */
  async function sh(script: string, cwd?: string, more?: object): Promise<string> {
    const { code, stdout, stderr } = await startChild('sh', ['-euc', `${defineAdmin}\n${script}`], {
      cwd,
      env: { ...env, ...more },
    }).done;
    expect(code, stderr).toBe(0);
    return stdout;
  }
  const report = async (script: string) => JSON.parse(await sh(script));
  const documented = (heading: string, index = 0) => report(blocksOf(heading)[index]!);
  const orphans = (namespace: string, ...names: string[]) =>
    Promise.all(names.map((name) => orphan(cluster, namespace, name)));
  const remaining = async (claims: KubeObject[]) =>
    (await Promise.all(claims.map(cluster.exists))).filter(Boolean).length;
  const emulator = (method: string, path: string, body?: object) =>
    fetch(`http://${pubsub.env.PUBSUB_EMULATOR_HOST}/v1/projects/${pubsub.project}/${path}`, {
      method,
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    }).then(({ status }) => expect(status).toBe(200));

  beforeAll(async () => {
    const urls: Record<string, string> = {};
    for (const target of ['admin', 'reconcile']) {
      const { project, location, name } = stack.deployment.function(target);
      urls[`${project}/${location}/${name}`] = (await stack.serve(target)).url;
    }
    await pubsub.push('kube-reclaim-shards', Object.values(urls)[1]!);
    await emulator('PUT', 'subscriptions/kube-reclaim-dead', { topic: await pubsub.topic('kube-reclaim-dead') });
    await cluster.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'team-a' } });

    const bin = tempDir();
    symlinkSync(join(import.meta.dirname, 'gcloud.js'), join(bin, 'gcloud'));
    symlinkSync(join(projectRoot, 'dist/reclaim.js'), join(bin, 'reclaim'));
    const [PATH, FUNCTIONS] = [`${bin}${delimiter}${process.env.PATH}`, JSON.stringify(urls)];
    env = { ...pubsub.env, PATH, FUNCTIONS, PROJECT: pubsub.project, REGION: 'europe-west1' };
    // The installed gcloud must never run: it would call Google.
    expect((await sh('command -v gcloud')).trim()).toBe(join(bin, 'gcloud'));
  });

  it("call admin as Terraform's output prints it, with no data, and with a mistyped field", async () => {
    const { dry_run_command: line } = stack.deployment.outputs;
    expect(await report(line)).toMatchObject({ ok: true, dryRun: true });
    expect(await report(line.replace(" --data '{}'", ''))).toMatchObject({ ok: true, dryRun: true });
    expect(await report(line.replace('{}', '{"namspace": "a"}'))).toMatchObject({
      ok: false,
      errors: [{ message: expect.stringContaining('namspace') }],
    });
  });

  it('dry-run a namespace, and then apply there alone', async () => {
    const inside = await orphans('team-a', 'a');
    const outside = await orphans('default', 'b');

    expect(await report(blocksOf('Sweep now')[0]!.replace(', "apply": true', ''))).toMatchObject({
      dryRun: true,
      counts: { checked: 1, planned: 1 },
    });
    expect(await remaining(inside)).toBe(1);
    expect(await documented('Sweep now')).toMatchObject({ ok: true, counts: { checked: 1, released: 1 } });
    expect([await remaining(inside), await remaining(outside)]).toEqual([0, 1]);
    await cluster.delete(outside[0]!);
  });

  it('apply only what was reviewed, and nothing for an empty plan', async () => {
    const [save, apply] = blocksOf('Approve what is held');
    const cwd = tempDir();
    await sh(save!, cwd);
    const reviewed = await orphans('team-a', 'reviewed');
    await sh(apply!, cwd);
    expect(await remaining(reviewed)).toBe(1);

    await sh(save!, cwd);
    const later = await orphans('team-a', 'later');
    expect(JSON.parse(await sh(apply!, cwd))).toMatchObject({ ok: true, counts: { released: 1 } });
    expect([await remaining(reviewed), await remaining(later)]).toEqual([0, 1]);
    await cluster.delete(later[0]!);
  });

  it('lift the brake', async () => {
    const claims = await orphans('team-a', 'c', 'd', 'e');
    expect(await documented('Sweep now')).toMatchObject({ ok: false, counts: { held: 3 } });
    expect(await documented('Lift the brake')).toMatchObject({ ok: true, counts: { released: 3 } });
    expect(await remaining(claims)).toBe(0);
  });

  it('sweep the fleet', async () => {
    const claims = await orphans('default', 'f');
    expect(await documented('Sweep now', 1)).toMatchObject({ ok: true, shards: 1, sweepId: expect.any(String) });
    await eventually(async () => (await remaining(claims)) === 0);
  });

  it('replay dead letters, once', async () => {
    const claims = await orphans('default', 'g');
    // These characters put both of the URL-safe letters into the encoded message.
    const event = auditEvent({ namespace: 'default', name: 'g', user: '???>>>' });
    await pubsub.publish('kube-reclaim-dead', event, { cluster: 'prod' });

    expect(await documented('Replay dead letters')).toMatchObject({ ok: true, counts: { released: 1 } });
    expect(await remaining(claims)).toBe(0);
    expect(await sh(blocksOf('Replay dead letters')[0]!)).toBe('');
  });

  it('tell the history of a copy of the bucket, and restore from it', async () => {
    const [claim] = await orphans('team-a', 'h');
    const { runId } = await documented('Sweep now');
    const cwd = tempDir();
    for (const { name, cloud_storage_config: [file] = [] } of stack.deployment.all('google_pubsub_subscription')) {
      if (!file) continue;
      const lines = (await pubsub.pull(name)).map(({ data }) => data);
      writeTemp(`journal/2026-01-31/10_00_00Z_${name}${file.filename_suffix}`, `${lines.join('\n')}\n`, cwd);
    }
    writeTemp('reclaim.yaml', { clusters: [cluster.config({ name: 'prod' })], rules: [{ preset: 'milo-quota' }] }, cwd);

    const history = JSON.parse(await sh(`reclaim history journal --run ${runId} -o json`, cwd));
    expect(history.releases).toMatchObject([{ outcome: 'released', trigger: 'admin' }]);
    expect(await sh(blocksOf('Fetch the journal')[1]!, cwd, { RUN_ID: runId })).toContain('HTTPProxy');
    const claims = await cluster.list(claim!.apiVersion, claim!.kind, 'team-a');
    expect(claims.map(({ metadata }) => metadata.name)).toEqual([claim!.metadata.name]);
  });

  it('pause a function', async () => {
    const cwd = tempDir();
    writeTemp('reclaim.yaml', { clusters: [cluster.config({ name: 'prod' })] }, cwd);
    const claims = await orphans('team-a', 'paused');
    await sh(blocksOf('Stop all writes')[0]!, cwd);
    // A new instance has no earlier reading to trust.
    const { body } = await (await stack.serve('admin')).post({ namespace: 'team-a', apply: true });
    expect(body.findings).toContainEqual(
      expect.objectContaining({ outcome: 'waiting', reason: expect.stringContaining('spike') }),
    );
    expect(await remaining(claims)).toBe(1);
    await sh('reclaim resume --config reclaim.yaml', cwd);
    await cluster.delete(claims[0]!);
  });

  // The stop relies on this wherever a cluster has credentials of its own. It comes last, as the topic stays deleted.
  it('release nothing once Pub/Sub refuses the journal', async () => {
    const claims = await orphans('team-a', 'i');
    await emulator('DELETE', 'topics/kube-reclaim-journal');
    expect(await documented('Sweep now')).toMatchObject({ ok: false, counts: { failed: 1 } });
    expect(await remaining(claims)).toBe(1);
  });
});
