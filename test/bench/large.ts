import pLimit from 'p-limit';
import {
  bundleState,
  type Cluster,
  gkeLogEntry,
  pod,
  pushEnvelope,
  type Served,
  startFunction,
} from '../sandbox/index.js';
import {
  type Case,
  expectEqual,
  number,
  peakMegabytes,
  PROBE,
  type Row,
  startTransport,
  withCluster,
} from './measure.js';
import { countIn, followShards } from './shards.js';

const RULE = 'resource-bundle-state';
const MOST_MEGABYTES = 512;

/** Ledgers of this size in a new namespace, each with one entry, for a pod that is gone. */
async function seedLedgers(cluster: Cluster, count: number, bytes: number): Promise<string> {
  const namespace = await cluster.namespace();
  // Many short strings, as in real objects: they take far more room on the heap than one long one.
  const labels = Object.fromEntries(
    Array.from({ length: bytes / 50 }, (_, index) => [`key-${index}`.padEnd(14, 'k'), `${index}`.padEnd(30, 'v')]),
  );
  await pLimit(4).map(Array(count).keys(), async (index) => {
    const entry = pod(namespace, `pod-${index}`, { metadata: { labels } });
    await cluster.create(bundleState(namespace, `app-${index}`, [entry]));
  });
  return namespace;
}

export const largeHolders: Case = ({ full }) =>
  withCluster(async (cluster, own) => {
    const transport = await own(startTransport());
    const { config, env } = transport.options(cluster.config(), [{ preset: RULE, brake: { percent: 100 } }]);
    const sweep = async (served: Served, outcome: string, fields: object) => {
      const reports = await followShards(transport, served, { rule: RULE, ...fields });
      for (const { ok, errors } of reports) expectEqual(`ok (${JSON.stringify(errors)})`, ok, true);
      return countIn(reports, outcome);
    };
    async function measure(work: string, run: (served: Served) => Promise<string>): Promise<Row> {
      const served = await own(startFunction('reconcile', { config, env: { ...env, ...PROBE } }));
      const result = await run(served);
      const peak = await peakMegabytes(served);
      await served.stop();
      return {
        work,
        measured: `${result}; peak ${number(peak)} MB`,
        target: `under ${MOST_MEGABYTES} MB`,
        met: peak < MOST_MEGABYTES,
      };
    }

    const [medium, released, more] = full ? [450, 130, 150] : [100, 20, 10];
    const namespace = await seedLedgers(cluster, medium, 150_000);
    const events = await measure(`16 events at once over ${medium} holders of 150 KB`, async (served) => {
      const posts = Array.from({ length: 16 }, (_, index) =>
        served.post(pushEnvelope(gkeLogEntry({ resource: 'pods', namespace, name: `pod-${index}` }))),
      );
      const runs = new Map((await Promise.all(posts)).map(({ body }) => [body.runId, body.counts.released]));
      expectEqual(
        'released',
        [...runs.values()].reduce((sum, count) => sum + count),
        posts.length,
      );
      return 'all released';
    });
    await cluster.request(
      'DELETE',
      `/apis/k8splugin.io/v1alpha1/namespaces/${namespace}/resourcebundlestates?limit=1000`,
    );

    const first = await seedLedgers(cluster, released, 1_000_000);
    await seedLedgers(cluster, more, 1_000_000);
    const checking = await measure(`A sweep checks ${released + more} holders of 1 MB`, async (served) => {
      expectEqual('checked', await sweep(served, 'checked', { apply: false }), released + more);
      return 'all checked';
    });
    const releasing = await measure(`… and releases from ${released} of them, journal on Pub/Sub`, async (served) => {
      expectEqual('released', await sweep(served, 'released', { namespace: first, apply: true }), released);
      return 'all released';
    });
    return [events, checking, releasing];
  });
