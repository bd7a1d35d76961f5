import { Agent, type IncomingMessage, request } from 'node:http';
import { json } from 'node:stream/consumers';
import pLimit from 'p-limit';
import { eventually, gkeLogEntry, pushEnvelope, type Served, startFunction, startProxy } from '../sandbox/index.js';
import { countClaims, seedHealthy, seedNamespaces, seedOrphans } from './claims.js';
import {
  type Case,
  countCpu,
  cpuSeconds,
  expectEqual,
  heapMegabytes,
  number,
  percentile,
  PROBE,
  seconds,
  startTransport,
  withCluster,
} from './measure.js';

// It closes idle connections before the function does.
const agent = new Agent({ keepAlive: true, timeout: 2000 });

/** Not through `fetch`, which would take several times the CPU from the cores that the product runs on. */
export async function release({ url }: Served, owner: { name: string }): Promise<void> {
  const options = { method: 'POST', agent, headers: { 'content-type': 'application/json' } };
  const push = JSON.stringify(pushEnvelope(gkeLogEntry(owner)));
  const reply = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, options, resolve).on('error', reject).end(push);
  });
  // Events that share a run share its report.
  const { errors, findings } = (await json(reply)) as any;
  const own = findings.find(({ owners }: any) => owners[0].name === owner.name);
  expectEqual(`the outcome (${JSON.stringify(errors)})`, own?.outcome, 'released');
}

export const warmEvent: Case = ({ full }) =>
  withCluster(async (cluster, own) => {
    const [transport, proxy] = [await own(startTransport()), await own(startProxy(cluster))];
    const [claims, samples, warmUp] = [full ? 4000 : 1000, full ? 500 : 200, 50];
    await seedNamespaces(cluster);
    await seedHealthy(cluster, claims);
    const [first, second, ...owners] = await seedOrphans(cluster, 2 + warmUp + samples);

    const counted = await own(startFunction('reconcile', transport.options(proxy.config())));
    await release(counted, first);
    proxy.reset();
    await release(counted, second);
    const relevant = proxy.requests.length;
    const selected = proxy.requests.some(({ query }) => query.fieldSelector?.includes(second.name));
    proxy.reset();
    await counted.post(
      pushEnvelope(gkeLogEntry({ verb: 'update', group: 'coordination.k8s.io', resource: 'leases', ...second })),
    );
    const irrelevant = proxy.requests.length;

    const timed = await own(startFunction('reconcile', transport.options(cluster.config())));
    const ms: number[] = [];
    for (const owner of owners) ms.push(1000 * (await seconds(() => release(timed, owner))));
    const [p50, p99] = [50, 99].map((percent) => percentile(ms.slice(warmUp), percent).toFixed(0));

    return [
      {
        work: `One deletion on a warm instance, among ${number(claims)} claims`,
        measured: `${relevant} requests${selected ? ', by field selector' : ''}; p50 ${p50} ms, p99 ${p99} ms of ${samples}`,
        target: 'at most 5 requests',
        met: relevant <= 5 && selected,
      },
      { work: '… an irrelevant event', measured: `${irrelevant} requests`, target: 'none', met: irrelevant === 0 },
    ];
  });

export const burst: Case = () =>
  withCluster(async (cluster, own) => {
    const count = 1000;
    const transport = await own(startTransport());
    await seedNamespaces(cluster);
    const [first, ...owners] = await seedOrphans(cluster, 1 + count);
    const served = await own(startFunction('reconcile', transport.options(cluster.config())));
    await release(served, first);
    await transport.push('events', served.url);
    const messages = owners.map((owner) => ({ data: pushEnvelope(gkeLogEntry(owner)).message.data }));
    const url = `http://${transport.env.PUBSUB_EMULATOR_HOST}/v1/${await transport.topic('events')}:publish`;

    const cpuOf = countCpu();
    const took = await seconds(async () => {
      await fetch(url, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ messages }),
      });
      await eventually(async () => (await countClaims(cluster)) === 0, { timeout: 600_000, interval: 100 });
    });
    const cpu = Object.entries({
      'kube-apiserver': 'kube-apiserver',
      etcd: 'etcd',
      'the function': 'node',
      'the emulator': 'java',
    })
      .map(([label, program]) => `${label} ${cpuSeconds(cpuOf(program))}`)
      .join(', ');
    const journaled =
      new Set((await transport.pull('journal')).map(({ data }) => JSON.parse(data).before.metadata.uid)).size - 1;
    const dead = (await transport.pull('dead')).length;

    return [
      {
        work: `${number(count)} events at once, through the emulator`,
        measured: `all released in ${took.toFixed(1)} s (${number(count / took)} a second), ${number(journaled)} journaled; CPU seconds: ${cpu}`,
        target: 'none lost',
        met: journaled === count && dead === 0,
      },
    ];
  });

export const distinctEvents: Case = ({ full }) =>
  withCluster(async (cluster, own) => {
    const count = full ? 50_000 : 5000;
    const { config, env } = (await own(startTransport())).options(cluster.config());
    const served = await own(startFunction('reconcile', { config, env: { ...env, ...PROBE } }));
    const heaps: number[] = [];
    for (let fifth = 0; fifth < 5; fifth++) {
      await pLimit(32).map(Array(count / 5).keys(), async (index) => {
        const name = `name-${fifth}-${index}`;
        expectEqual('ok', (await served.post(pushEnvelope(gkeLogEntry({ namespace: name, name })))).body.ok, true);
      });
      heaps.push(await heapMegabytes(served));
    }
    return [
      {
        work: `${number(count)} events with distinct names`,
        measured: `heap after each fifth: ${heaps.map((heap) => heap.toFixed(1)).join(', ')} MB`,
        target: 'flat (within 2 MB)',
        met: heaps[4] - heaps[0] <= 2,
      },
    ];
  });
