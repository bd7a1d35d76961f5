import { bucket, claimFor, gkeLogEntry, httpProxy, QUOTA_API, startBucketController } from '../sandbox/index.js';
import { say, show, title } from './narration.js';
import type { Stage } from './stage.js';

export async function miloStory({ cluster, hear, sweep }: Stage): Promise<void> {
  title('Milo: the tunnels are gone, and the quota is still full');
  const namespace = 'default';
  const quota = await cluster.create(bucket(namespace, 10));
  const tunnels = await cluster.createAll(
    Array.from({ length: 10 }, (_, index) => httpProxy(namespace, `tunnel-${index}`)),
  );
  await cluster.createAll(tunnels.map((tunnel) => claimFor(tunnel)));
  const controller = await startBucketController(cluster);

  const state = async () => {
    const proxies = await cluster.list(tunnels[0].apiVersion, 'HTTPProxy');
    const claims = await cluster.list(QUOTA_API, 'ResourceClaim');
    const { allocated, limit } = (await cluster.get(quota))!.status;
    return `${proxies.length} tunnels, ${claims.length} claims, quota ${allocated}/${limit}`;
  };

  try {
    say(
      "A tenant has ten HTTPProxies and deletes seven. No garbage collector runs; a stand-in recounts Milo's bucket.",
    );
    const deleted = tunnels.slice(0, 7);
    for (const tunnel of deleted) await cluster.delete(tunnel);
    await show('before', state, '3 tunnels, 10 claims, quota 10/10');

    say('Four of the deletions arrive as GKE audit entries.');
    await hear(...deleted.slice(0, 4).map(({ metadata: { name } }) => gkeLogEntry({ namespace, name })));
    say('The other three were lost. The scheduled sweep finds them.');
    await sweep();
    await show('after', state, '3 tunnels, 3 claims, quota 3/10');
  } finally {
    await controller.stop();
  }
}
