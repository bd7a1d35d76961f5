import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { claimFor, httpProxy, QUOTA_API, startFunction, startProxy } from '../sandbox/index.js';
import { countClaims, seedHealthy, seedNamespaces, seedOrphans } from './claims.js';
import { type Case, expectEqual, number, startTransport, withCluster } from './measure.js';
import { countIn, followShards } from './shards.js';

const SHARD = { rule: 'milo-quota', apply: true };

/** Whether one sweep gets to the last claim. */
export const reach: Case = ({ full }) =>
  withCluster(async (cluster, own) => {
    const [transport, proxy] = [await own(startTransport()), await own(startProxy(cluster))];
    await seedNamespaces(cluster);
    const serve = (brake: object, env?: object) => {
      const options = transport.options(proxy.config(), [{ preset: 'milo-quota', brake }]);
      return own(startFunction('reconcile', { ...options, env: { ...options.env, ...env } }));
    };

    const [healthy, orphans] = [full ? 3900 : 1400, 100];
    await seedHealthy(cluster, healthy);
    await seedOrphans(cluster, orphans);
    const isPage = ({ path, query }: { path: string; query: object }) =>
      path.endsWith('/resourceclaims') && !('fieldSelector' in query);
    const slow = proxy.intercept(isPage, () => sleep(2000));
    const hurried = await serve({ count: 10, percent: 10 }, { RECLAIM_TIMEOUT_SECONDS: '6' });
    const shards = await followShards(transport, hurried, SHARD);
    const left = (await countClaims(cluster)) - healthy;
    slow.remove();

    const [refused, last] = [full ? 10_000 : 500, 200];
    await seedOrphans(cluster, refused);
    const namespace = await cluster.namespace('z');
    const owners = Array.from({ length: last }, (_, index) =>
      httpProxy(namespace, `p-${index}`, { metadata: { uid: randomUUID() } }),
    );
    await cluster.createAll(owners.map((owner) => claimFor(owner)));
    proxy.intercept(
      ({ method, path }) => method === 'DELETE' && !path.includes(namespace),
      (_request, { reply }) => reply(403, {}),
    );
    const reports = await followShards(transport, await serve({ percent: 100 }), SHARD);
    expectEqual('failed', countIn(reports, 'failed'), refused + left);
    const freed = last - (await cluster.list(QUOTA_API, 'ResourceClaim', namespace)).length;

    return [
      {
        work: `${number(healthy + orphans)} claims in pages of 2 s, with 4.8 s for a shard`,
        measured: `${orphans - left} of ${orphans} orphans released, by ${shards.length} shards of one sweep`,
        target: 'all',
        met: left === 0,
      },
      {
        work: `${number(refused)} orphans whose deletes are refused sort before ${last} others`,
        measured: `${freed} released in the first sweep`,
        target: `all ${last}`,
        met: freed === last,
      },
    ];
  });
