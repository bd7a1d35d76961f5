import { join } from 'node:path';
import {
  type Cluster,
  eventually,
  type KubeObject,
  QUOTA_API,
  type Served,
  startFunction,
  tempDir,
  writeTemp,
} from '../sandbox/index.js';
import { seedNamespaces, seedOrphans } from './claims.js';
import { release } from './events.js';
import { type Case, median, number, startTransport, times, withCluster } from './measure.js';

/** Starts a process and has it answer once. Both times are on the clock of `performance.now`. */
async function firstReply(start: () => Promise<Served>, ask: (served: Served) => Promise<unknown>) {
  const started = performance.now();
  const served = await start();
  try {
    await ask(served);
    return { started, replied: performance.now() };
  } finally {
    await served.stop();
  }
}

/** When a watch saw each claim go, by its owner's name. */
function watchReleases(cluster: Cluster): Map<string, number> {
  const seen = new Map<string, number>();
  const note = ({ type, object }: { type: string; object: KubeObject }) => {
    if (type === 'DELETED') seen.set(object.spec.resourceRef.name, performance.now());
  };
  // It ends with the cluster.
  cluster.watch(QUOTA_API, 'ResourceClaim', note, new AbortController().signal).catch(() => {});
  return seen;
}

export const coldStart: Case = ({ full }) =>
  withCluster(async (cluster, own) => {
    const [rounds, warmUp] = [full ? 21 : 3, 2];
    const viaTopic = (await own(startTransport())).options(cluster.config());
    const viaFile = {
      config: { ...viaTopic.config, pubsub: undefined, journal: { file: join(tempDir(), 'journal') } },
    };
    await seedNamespaces(cluster);
    const owners = await seedOrphans(cluster, 2 * (warmUp + rounds));

    const empty = tempDir();
    writeTemp('package.json', { main: 'index.js' }, empty);
    writeTemp('index.js', "exports.empty = (request, response) => response.send('{}');", empty);

    const released = watchReleases(cluster);
    const base: number[] = [];
    const ours = [viaTopic, viaFile].map((options) => ({
      options,
      toRelease: [] as number[],
      toReply: [] as number[],
    }));
    for (let round = 0; round < warmUp + rounds; round++) {
      const { started, replied } = await firstReply(
        () => startFunction('empty', { cwd: empty }),
        (served) => served.post({}),
      );
      base.push(replied - started);
      for (const { options, toRelease, toReply } of ours) {
        const owner = owners.pop()!;
        const { started, replied } = await firstReply(
          () => startFunction('reconcile', options),
          (served) => release(served, owner),
        );
        await eventually(() => released.has(owner.name));
        toRelease.push(released.get(owner.name)! - started);
        toReply.push(replied - started);
      }
    }

    const typical = (all: number[]) => median(all.slice(warmUp));
    const ratio = (all: number[]) => typical(all) / typical(base);
    const describe = (all: number[]) => `${number(typical(all))} ms, ${times(ratio(all))}`;
    return [
      { work: "An empty function's start to its first reply", measured: `${number(typical(base))} ms` },
      ...ours.map(({ toRelease, toReply }, index) => ({
        work: `… our cold start to the first release, journal ${index ? 'in a file' : 'on Pub/Sub'}`,
        measured: `${describe(toRelease)} (to the reply: ${describe(toReply)})`,
        target: 'at most 4.5×',
        met: ratio(toRelease) <= 4.5,
      })),
    ];
  });
