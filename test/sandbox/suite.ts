import { existsSync } from 'node:fs';
import { afterAll, beforeAll, describe, it } from 'vitest';
import { checkpoint } from './checkpoint.js';
import { startCluster, type Cluster, type ClusterOptions } from './cluster.js';
import { eventually } from './eventually.js';
import { QUOTA_API } from './fixtures/milo.js';
import { pool } from './pool.js';
import {
  findChromium,
  findControlPlane,
  findDebianTool,
  findPubSubEmulator,
  findTool,
  HOW_TO_GET_A_CLUSTER,
  terraformPluginDir,
} from './programs.js';
import { startPubSub, type PubSub } from './pubsub.js';
import { dataPath } from './root.js';

const NEEDS = {
  cluster: { find: findControlPlane, advice: HOW_TO_GET_A_CLUSTER },
  pubsub: { find: findPubSubEmulator, advice: 'install Java and run `gcloud components install pubsub-emulator`' },
  terraform: {
    find: () => findTool('terraform') && terraformPluginDir(),
    advice: 'install micromamba, which fetches Terraform and its providers',
  },
  controllers: { find: () => findTool('kube-controller-manager'), advice: 'install micromamba, on Linux' },
  tflint: { find: () => findTool('tflint'), advice: 'install tflint or micromamba' },
  chromium: { find: findChromium, advice: 'install Chromium' },
  helm: { find: () => findTool('helm'), advice: 'install Helm or micromamba' },
  prometheus: {
    find: () => findDebianTool('prometheus') && findDebianTool('promtool'),
    advice: 'install Prometheus, or on Debian run `apt-get update`',
  },
  buildah: {
    find: () =>
      process.getuid?.() === 0 && findTool('buildah') && findDebianTool('netavark') && findDebianTool('umoci'),
    advice: 'run as root on Debian, with micromamba, after `apt-get update`',
  },
  node24: { find: () => findTool('node24'), advice: 'install Node.js 24 or micromamba' },
  kubectl: { find: () => findTool('kubectl'), advice: 'install kubectl or micromamba' },
};

export type Need = keyof typeof NEEDS;

/** A suite that needs outside programs. Without one it is skipped, or fails when RECLAIM_NO_SKIP=1. */
export function describeWith(needs: Need[], name: string, body: () => void | Promise<void>): void {
  describe(name, async () => {
    for (const need of needs) {
      if (!(await NEEDS[need].find())) return standIn(name, `needs ${need}: ${NEEDS[need].advice}`);
    }
    await body();
  });
}

/** A suite on upstream files beside the checkout. They are no part of the project, so without them it is always skipped. */
export function describeWithData(folder: string, name: string, body: (path: string) => void): void {
  const path = dataPath(folder);
  describe(name, () => (existsSync(path) ? body(path) : skip(name, `needs ../shared/data/${folder}`)));
}

function standIn(suite: string, reason: string): void {
  if (process.env.RECLAIM_NO_SKIP === '1') {
    it(reason, () => {
      throw new Error(`RECLAIM_NO_SKIP is set, and "${suite}" ${reason}`);
    });
  } else skip(suite, reason);
}

function skip(suite: string, reason: string): void {
  // The default reporter shows neither the names nor the console of skipped tests.
  process.stderr.write(`Skipped "${suite}", which ${reason}\n`);
  it.skip(reason);
}

/** Starts something before the suite's tests and stops it after them. Until then the returned object is empty. */
export function use<T extends { stop(): Promise<void> }>(start: () => Promise<T>): T {
  const handle = {} as T;
  // Through the prototype, so that getters and counters stay live.
  beforeAll(async () => void Object.setPrototypeOf(handle, await start()));
  afterAll(() => (handle as Partial<T>).stop?.());
  return handle;
}

const borrowCluster = pool(async () => {
  const server = await startCluster();
  const putBack = await checkpoint(server.etcdUrl);
  // Events search the server's cache for claims, which lags while it takes in thousands of deletions.
  const isCacheCurrent = async () =>
    (await server.request('GET', `/apis/${QUOTA_API}/resourceclaims?resourceVersion=0`)).body.items?.length === 0;
  return { server, reset: async () => (await putBack()) && eventually(isCacheCurrent) };
});

/** A cluster that holds nothing of any other suite's. With no options it is a used one, which is far cheaper. */
export const useCluster = (options?: ClusterOptions): Cluster =>
  use(options ? () => startCluster(options) : borrowCluster);

const borrowPubSub = pool(async () => {
  const server = await startPubSub();
  if (!server) throw new Error(`No Pub/Sub emulator: ${NEEDS.pubsub.advice}`);
  return { server, reset: () => server.clear().then(() => true) };
});

export const usePubSub = (): PubSub => use(borrowPubSub);
