// The least that any outside cleaner must do: list claims, list owners, and delete conditionally, 32 at a time.
import { agent, METADATA, send } from './bare-client.js';

const QUOTA = '/apis/quota.miloapis.com/v1alpha1';

const list = async (path, accept = 'application/json') => JSON.parse(await send('GET', path, accept)).items ?? [];

const claims = await list(`${QUOTA}/resourceclaims`);
const owners = await list('/apis/networking.datumapis.com/v1alpha/httpproxies', METADATA);
const alive = new Set(owners.map(({ metadata }) => metadata.uid));
const orphans = claims.filter(({ metadata }) => !alive.has(metadata.ownerReferences[0].uid)).values();

await Promise.all(
  Array.from({ length: 32 }, async () => {
    for (const { metadata } of orphans) {
      const { namespace, name, uid, resourceVersion } = metadata;
      const options = JSON.stringify({
        apiVersion: 'v1',
        kind: 'DeleteOptions',
        propagationPolicy: 'Background',
        preconditions: { uid, resourceVersion },
      });
      await send('DELETE', `${QUOTA}/namespaces/${namespace}/resourceclaims/${name}`, 'application/json', options);
    }
  }),
);
agent.destroy();
