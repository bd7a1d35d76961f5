import { claimFor, gkeLogEntry, httpProxy, pod, pushEnvelope, startFunction, startProxy } from '../sandbox/index.js';
import { seedHealthy, seedNamespaces, timeSweep } from './claims.js';
import { type Case, expectEqual, number, type Row, withCluster } from './measure.js';
import { plant } from './plant.js';
import { configFor } from '../integration/harness.js';

const FINALIZER = 'example.com/forget';
const MOST_BYTES = 500_000;

/** Small work in a large cluster. Bytes are counted at a proxy, uncompressed. */
export const reads: Case = ({ full }) =>
  withCluster(async (cluster, own) => {
    const proxy = await own(startProxy(cluster));
    const bytesOf = async (run: () => Promise<unknown>) => {
      proxy.reset();
      await run();
      return proxy.requests.reduce((sum, { replyBytes = 0 }) => sum + replyBytes, 0);
    };
    const kilobytes = (bytes: number) => `${number(bytes / 1000)} KB`;
    const row = (work: string, bytes: number, remark = ''): Row => ({
      work,
      measured: `reads ${kilobytes(bytes)}${remark}`,
      target: 'under 500 KB',
      met: bytes < MOST_BYTES,
    });
    await seedNamespaces(cluster);

    const [claims, others] = full ? [4000, 20_000] : [500, 1000];
    await plant(
      cluster,
      Array.from({ length: others }, (_, index) => httpProxy('default', `other-${index}`)),
    );
    const owners = await cluster.createAll(
      [0, 1, 2, 3].map((index) => httpProxy(`tenant-${index % 2}`, `few-${index}`)),
    );
    await cluster.createAll(owners.map((owner) => claimFor(owner)));
    const few = await bytesOf(() => timeSweep(proxy.kubeconfig, { checked: owners.length, changed: 0 }));

    await seedHealthy(cluster, claims - owners.length);
    const forget = {
      name: 'forget',
      type: 'finalizer',
      holder: { kind: 'Pod' },
      finalizer: FINALIZER,
      releaseFirst: true,
    };
    const config = configFor(proxy, ['milo-quota', forget]);
    const [reconcile, unblock] = [
      await own(startFunction('reconcile', { config })),
      await own(startFunction('unblock', { config })),
    ];
    const deliver = async (call: object, released?: number) => {
      const { body } = await reconcile.post(pushEnvelope(gkeLogEntry(call)));
      expectEqual('ok', body.ok, true);
      expectEqual('released', body.counts.released, released);
    };
    const leaving = await cluster.create(pod('tenant-0', 'leaving', { metadata: { finalizers: [FINALIZER] } }));
    await cluster.create(claimFor(leaving));
    await cluster.delete(leaving);
    const deletion = await bytesOf(() => deliver({ resource: 'pods', namespace: 'tenant-0', name: 'leaving' }, 2));
    const emptied = await bytesOf(() => deliver({ resource: 'namespaces', name: 'empty' }));

    const headers = { authorization: `Bearer ${cluster.user('stranger').token}` };
    const ask = async () =>
      expectEqual('status', (await unblock.post({ cluster: 'lab', namespace: 'tenant-0' }, { headers })).status, 403);
    const [cold, warm] = [await bytesOf(ask), await bytesOf(ask)];

    return [
      row(`A sweep of 4 claims in 2 namespaces, with ${number(others)} of their owners' kind elsewhere`, few),
      row(`A \`releaseFirst\` pod's deletion, among ${number(claims)} claims`, deletion),
      row("… an empty namespace's", emptied),
      row('… `unblock` by a caller with no rights', cold, `; further calls within a minute ${kilobytes(warm)}`),
    ];
  });
