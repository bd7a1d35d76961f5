import { join } from 'node:path';
import { startTarget } from '../sandbox/chats.js';
import {
  type Child,
  type Cluster,
  eventually,
  heldWidget,
  QUOTA_API,
  spawnReclaim,
  startProxy,
  tempDir,
  writeTemp,
} from '../sandbox/index.js';
import { decode } from '../sandbox/wire.js';
import { journalAt } from '../integration/harness.js';
import { countClaims, seedHealthy, seedNamespaces, seedOrphans } from './claims.js';
import {
  type Case,
  expectEqual,
  heapMegabytes,
  number,
  peakMegabytes,
  PROBE,
  progress,
  seconds,
  withCluster,
} from './measure.js';

const PATIENCE = { timeout: 900_000, interval: 200 };

async function startProcess(config: object, ...args: string[]): Promise<Child> {
  const file = writeTemp('reclaim.yaml', { scan: { stuckFor: '0s' }, ...config });
  const flags = ['--log-format', 'json', '--listen', '127.0.0.1:0'];
  const child = spawnReclaim(['watch', '--config', file, ...flags, ...args], { env: PROBE });
  await child.until(() => logged(child, 'listen').length > 0);
  return child;
}

const logged = (child: Child, event: string): any[] =>
  child.stdout
    .split('\n')
    .slice(0, -1)
    .filter((line) => line.includes(`"event":"${event}"`))
    .map(decode);

async function stuckWidget(cluster: Cluster, name: string) {
  const widget = await cluster.create(heldWidget('default', name));
  await cluster.delete(widget);
  return widget;
}

/** Each name leads to the one real server, by connections of its own. The last leads to a proxy that never answers. */
export const scannedFleet: Case = ({ full }) =>
  withCluster(async (cluster, own) => {
    const [planes, objects, interval, rounds] = full ? [30, 5000, 120, 3] : [30, 5000, 90, 1];
    await seedNamespaces(cluster);
    await seedHealthy(cluster, objects / 2);
    const proxy = await own(startProxy(cluster));
    proxy.intercept(
      () => true,
      (_request, { hang }) => hang(),
    );
    const names = Array.from({ length: planes - 1 }, (_, index) => `plane-${index}`);
    const clusters = [proxy.config({ name: 'hanging' }), ...names.map((name) => cluster.config({ name }))];
    const child = await own(startProcess({ clusters }, '--scan-every', `${interval}s`));

    const scansOf = (name: string) => logged(child, 'scan').filter((line) => line.cluster === name);
    await eventually(() => names.every((name) => scansOf(name).length >= rounds), PATIENCE);
    const incomplete = names.flatMap(scansOf).filter(({ complete }) => !complete).length;
    const errors = logged(child, 'error').filter((line) => line.cluster !== 'hanging');
    for (const { message } of errors.slice(0, 5)) progress(message);
    // From the start of the process, so that a slip which adds up shows in full.
    const startedAt = Date.parse(logged(child, 'listen')[0].time);
    const roundEnds = Array.from({ length: rounds }, (_, round) =>
      Math.max(...names.map((name) => (Date.parse(scansOf(name)[round].time) - startedAt) / 1000 - round * interval)),
    );
    const peak = await peakMegabytes(child);
    return [
      {
        work: `One process scans ${planes} control planes of ${number(objects)} objects every ${interval} s, and one of them hangs`,
        measured: `peak ${number(peak)} MB resident; the others were all done ${roundEnds.map((end) => end.toFixed(1)).join(', ')} s after each round was due; ${incomplete} of their scans were incomplete`,
        target: 'under 512 MB; no round slips',
        met: peak < 512 && incomplete === 0 && roundEnds.every((end) => end < interval),
      },
    ];
  });

/** Problems come and go meanwhile, so that messages and what was told take part. */
export const manyScans: Case = ({ full }) =>
  withCluster(async (cluster, own) => {
    const [scans, readings] = full ? [200, 10] : [60, 6];
    await seedNamespaces(cluster);
    await seedHealthy(cluster, 500);
    const target = await own(startTarget('webhook'));
    const config = { clusters: [cluster.config()], notify: [target.config()] };
    const child = await own(startProcess(config, '--scan-every', '1s', '--leader-elect'));
    const [{ port }] = logged(child, 'listen');

    const heaps: number[] = [];
    for (let reading = 1; reading <= readings; reading++) {
      const widget = await stuckWidget(cluster, `stuck-${reading}`);
      await eventually(() => logged(child, 'scan').length >= (reading * scans) / readings, PATIENCE);
      await cluster.patch(widget, { metadata: { finalizers: null } });
      await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
      heaps.push(await heapMegabytes(child));
    }
    expectEqual('a message for each problem', target.messages.length >= readings, true);
    // A reading may fall within a scan. A leak would raise the lowest.
    const growth = Math.min(...heaps.slice(-readings / 2)) - Math.min(...heaps.slice(0, readings / 2));
    return [
      {
        work: `${scans} scheduled scans of 1,000 objects, with notifications`,
        measured: `heap ${heaps.map((heap) => heap.toFixed(1)).join(', ')} MB`,
        target: 'flat',
        met: growth <= 2,
      },
    ];
  });

/** The first leader is killed while it deletes and while its message is on its way. The second hangs, and gets SIGTERM. */
export const failover: Case = () =>
  withCluster(async (cluster, own) => {
    const orphans = 1000;
    await seedNamespaces(cluster);
    await seedHealthy(cluster, orphans);
    const owners = await seedOrphans(cluster, orphans);
    await stuckWidget(cluster, 'stuck');
    const [proxy, target] = [await own(startProxy(cluster)), await own(startTarget('webhook'))];
    const journal = join(tempDir(), 'journal.jsonl');
    const config = {
      ...{ clusters: [proxy.config()], journal: { file: journal }, notify: [target.config()] },
      rules: [{ preset: 'milo-quota', brake: { count: 2 * orphans } }],
    };
    const start = () =>
      own(startProcess(config, '--apply', '--leader-elect', '--sweep-every', '10s', '--scan-every', '10s'));
    const isLeading = (child: Child) => logged(child, 'leader').some(({ leading }) => leading);

    let deletes = 0;
    const stall = (after: number) =>
      proxy.intercept(
        ({ method }) => method === 'DELETE' && ++deletes > after,
        async (_request, { forward, hang }) => (await forward(), hang()),
      );
    const stalled = stall(orphans / 4);
    target.fail('hang');
    const leader = await start();
    await eventually(() => isLeading(leader), PATIENCE);
    const standby = await start();
    await eventually(() => stalled.hits > 0 && target.posts > 0, PATIENCE);
    await leader.stop();
    stalled.remove();
    target.recover();
    const takeover = await seconds(() => eventually(() => isLeading(standby), PATIENCE));
    const before = 2 * orphans - (await countClaims(cluster));
    progress(`the standby took over with ${before} released`);

    await eventually(async () => (await countClaims(cluster)) === orphans && target.messages.length > 0, PATIENCE);
    const journaled = new Set(journalAt(journal).map((record) => record.before?.metadata.name));
    const left = new Set((await cluster.list(QUOTA_API, 'ResourceClaim')).map(({ metadata }) => metadata.name));
    const released = owners.map(({ name }) => `httpproxy-${name}`).filter((name) => !left.has(name));
    expectEqual('released', released.length, orphans);
    expectEqual('releases with no journal record', released.filter((name) => !journaled.has(name)).length, 0);
    const told = target.messages.filter((message) => JSON.stringify(message.data.new).includes('Widget default/stuck'));
    expectEqual('messages about the stuck Widget', told.length, 1);

    const hanging = stall(0);
    await seedOrphans(cluster, 10);
    await eventually(() => hanging.hits > 0, PATIENCE);
    const stopping = await seconds(() => (standby.kill('SIGTERM'), standby.done));
    return [
      {
        work: `The leader is killed in a sweep of ${number(orphans)} orphans, with a message on its way`,
        measured: `the standby led after ${takeover.toFixed(1)} s; every release has its journal record, and the message arrived once`,
        target: 'within 30 s; nothing lost',
        met: takeover < 30,
      },
      {
        work: 'SIGTERM while writes hang',
        measured: `exited after ${stopping.toFixed(1)} s`,
        target: 'within 25 s',
        met: stopping < 25,
      },
    ];
  });
