import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { findDebianTool, findTool, projectRoot, tempDir, writeTemp } from '../sandbox/index.js';
import { describeWith } from '../sandbox/suite.js';
import { mustRun } from './must-run.js';

const { version } = JSON.parse(readFileSync(join(projectRoot, 'package.json'), 'utf8'));

// No container is started. The base is empty, so what the unpacked image holds is what the Containerfile adds.
describeWith(['buildah', 'node24'], 'the image', () => {
  const cwd = tempDir();
  const rootfs = join(cwd, 'bundle/rootfs');
  let config: any;

  beforeAll(async () => {
    const policy = writeTemp('policy.json', {
      default: [{ type: 'reject' }],
      transports: { 'containers-storage': { '': [{ type: 'insecureAcceptAnything' }] } },
    });
    const buildah = (...args: string[]) =>
      mustRun(findTool('buildah')!, ['--root=store', '--runroot=run', '--storage-driver=vfs', ...args], cwd, {
        CONTAINERS_HELPER_BINARY_DIR: dirname(findDebianTool('netavark')!),
      });
    const offline = ['--pull=never', '--network=none', `--signature-policy=${policy}`];
    await buildah('build', ...offline, '--build-arg=BASE=scratch', '--tag=reclaim', projectRoot);
    await buildah('push', `--signature-policy=${policy}`, 'reclaim', 'oci:layout:reclaim');
    config = JSON.parse(await buildah('inspect', '--type=image', 'reclaim')).OCIv1.config;
    await mustRun(findDebianTool('umoci')!, ['unpack', '--image=layout:reclaim', 'bundle'], cwd);
  });

  it("has the package's version, a distroless Node.js 24 as its base, and a numbered user that is not root", () => {
    expect(config).toMatchObject({ User: '65532:65532', Labels: { 'org.opencontainers.image.version': version } });
    expect(readFileSync(join(projectRoot, 'Containerfile'), 'utf8')).toMatch(
      /^ARG BASE=.*distroless\/nodejs24.*:nonroot$/m,
    );
  });

  it('holds only the bundle, which that user can read and cannot change', () => {
    expect(readdirSync(join(rootfs, 'app'))).toEqual(['LICENSE', 'dist', 'package.json']);
    expect(existsSync(join(rootfs, 'app/dist/types'))).toBe(false);
    for (const path of readdirSync(rootfs, { recursive: true, encoding: 'utf8' })) {
      const { uid, mode } = statSync(join(rootfs, path));
      expect([path, uid, mode & 0o027]).toEqual([path, 0, 0o005]);
    }
  });

  it('runs its entry point on Node.js 24 from its own files alone', async () => {
    const run = (...args: string[]) => mustRun(findTool('node24')!, [join(rootfs, config.Entrypoint[1]), ...args], cwd);
    expect(await run('--version')).toContain(version);
    const objects = join(projectRoot, 'shared/config/presets/tests/milo-quota.yaml');
    expect(JSON.parse(await run('test', '--preset=milo-quota', objects, '--output=json'))).toMatchObject({ ok: true });
  });
});
