import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import { claimFor, type Cluster, httpProxy, type Served, startFunction } from '../sandbox/index.js';
import { countClaims, timeFloor } from './claims.js';
import { release } from './events.js';
import { heavyCrds } from './heavy-crds.js';
import {
  type Case,
  countCpu,
  expectEqual,
  median,
  number,
  progress,
  type Row,
  seconds,
  spread,
  startTransport,
  times,
  withCluster,
} from './measure.js';
import { plant } from './plant.js';

const [DELETIONS, AT_ONCE] = [1000, 64];

interface Timing {
  took: number;
  serverCpu: number;
}

const summary = (all: Timing[]) =>
  `${spread(all.map(({ took }) => took))}, ${median(all.map(({ serverCpu }) => serverCpu)).toFixed(1)} CPU s of the server`;
const middle = (all: Timing[]) => median(all.map(({ took }) => took));

/** A burst of deletions among live claims that are as heavy as Milo's. */
export const miloBurst: Case = async ({ full }) => {
  const rows: Row[] = [];
  for (const spreadOver of [1, 100]) {
    await withCluster(async (cluster, own) => {
      const transport = await own(startTransport());
      const namespaces = Array.from({ length: spreadOver }, (_, index) => `tenant-${index}`);
      await cluster.createAll(namespaces.map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })));
      const start = () => own(startFunction('reconcile', transport.options(cluster.config())));
      const { seedLive, burst, bare } = scene(cluster, namespaces);
      const served = await start();

      let small = 0;
      for (const live of full && spreadOver === 1 ? [1000, 10_000] : [1000]) {
        await seedLive(live);
        await burst(served, AT_ONCE);
        const [warm, floor]: Timing[][] = [[], []];
        for (let round = 0; round < (full ? 3 : 1); round++) {
          warm.push(await burst(served, DELETIONS));
          if (!small) floor.push(await bare());
        }
        // One event loads Pub/Sub's library. The index is yet to be built, and the code yet to be compiled.
        const fresh = await start();
        await burst(fresh, 1);
        const first = await burst(fresh, DELETIONS);
        await fresh.stop();
        expectEqual('claims left', await countClaims(cluster), live);

        const [base, name, most] = small
          ? [small, 'among 1,000', 1.5]
          : [middle(floor), `the bare client's ${summary(floor)}`, 2];
        rows.push({
          work: `${number(DELETIONS)} deletions among ${number(live)} live claims in ${spreadOver} namespace${spreadOver > 1 ? 's' : ''}`,
          measured: `${summary(warm)}: ${times(middle(warm) / base)} ${name}. A new instance's first burst: ${summary([first])}`,
          target: `at most ${most}×`,
          met: middle(warm) / base <= most,
        });
        small ||= middle(warm);
      }
    }, heavyCrds());
  }
  return rows;
};

function scene(cluster: Cluster, namespaces: string[]) {
  let [serial, live] = [0, 0];
  const proxies = (count: number, overrides = () => ({})) =>
    Array.from({ length: count }, () =>
      httpProxy(namespaces[serial++ % namespaces.length], randomUUID().slice(0, 13), overrides()),
    );

  async function seedOrphans(count: number) {
    const owners = proxies(count, () => ({ metadata: { uid: randomUUID() } }));
    await plant(
      cluster,
      owners.map((owner) => claimFor(owner)),
    );
    return owners.map(({ metadata: { namespace, name } }) => ({ namespace, name }));
  }

  async function timed(what: string, work: () => Promise<unknown>): Promise<Timing> {
    const cpuOf = countCpu();
    const took = await seconds(work);
    const cpu = ['node', 'kube-apiserver', 'etcd', 'java'].map((name) => `${name} ${cpuOf(name).toFixed(1)}`);
    progress(`${what}: ${took.toFixed(2)} s; CPU seconds: ${cpu.join(', ')}`);
    return { took, serverCpu: cpuOf('kube-apiserver') };
  }

  return {
    async seedLive(count: number) {
      await plant(
        cluster,
        (await plant(cluster, proxies(count - live))).map((owner) => claimFor(owner)),
      );
      live = count;
    },
    async burst(served: Served, count: number) {
      const owners = await seedOrphans(count);
      return timed(`${count} events`, () => pLimit(AT_ONCE).map(owners, (owner) => release(served, owner)));
    },
    async bare() {
      await seedOrphans(DELETIONS);
      return timed('the bare client', () => timeFloor(cluster));
    },
  };
}
