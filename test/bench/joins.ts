import { type Cluster, type KubeObject, startProxy, writeTemp } from '../sandbox/index.js';
import { seedNamespaces, timeSweep } from './claims.js';
import { type Case, number, progress, type Row, withCluster } from './measure.js';
import { plant } from './plant.js';

const NAMESPACES = 10;
const USERS_EACH = 5;
const CHUNK = 2000;

const holder = { group: 'example.com', kind: 'SeatLease' };
/** A field of the spec, so that the objects are read whole. */
const join = { group: 'example.com', kind: 'Widget', refs: '[object.spec.lease]' };

const RULES = {
  total: {
    type: 'total',
    total: { path: 'status.used', keys: 'spec.hard' },
    members: { ...join, amounts: 'object.spec.requests' },
    confirmAfter: '1s',
  },
  usedBy: { type: 'claim', usedBy: [join], grace: { byName: '0s' } },
};

/** Rules that find what names each holder. The same 1% of the holders have a wrong total, and then no user. */
export const joins: Case = ({ full }) =>
  withCluster(async (cluster, own) => {
    const size = full ? 10_000 : 1000;
    const unused = size / 100;
    const objects = size * USERS_EACH;
    progress(`seeding ${number(size)} holders and ${number(objects)} objects`);
    await seed(cluster, size, unused);

    const proxy = await own(startProxy(cluster));
    const rows: Row[] = [];
    for (const [name, rule] of Object.entries(RULES)) {
      proxy.reset();
      const config = writeTemp('reclaim.json', {
        rules: [{ name, holder, trusted: true, confirmAfter: '0s', ...rule }],
      });
      const { seconds, megabytes } = await timeSweep(proxy.kubeconfig, { checked: size, changed: unused }, [
        '--config',
        config,
      ]);
      const pages = proxy.requests.filter(({ path, query }) => path.endsWith('/widgets') && !query.watch);
      const lists = pages.filter(({ query }) => !query.continue).length;
      rows.push({
        work: `\`${name}\`: ${number(size)} holders against ${number(objects)} objects, 1% due`,
        measured: `${lists} lists of the objects, in ${pages.length} pages; ${seconds.toFixed(1)} s, peak ${number(megabytes)} MB`,
        target: 'a few lists, under 256 MB',
        met: lists <= 6 && megabytes < 256,
      });
    }
    return rows;
  });

async function seed(cluster: Cluster, size: number, unused: number): Promise<void> {
  const object = (kind: string, name: string, lease: number, fields: object): KubeObject => ({
    apiVersion: 'example.com/v1',
    kind,
    metadata: { namespace: `tenant-${lease % NAMESPACES}`, name },
    ...fields,
  });
  const users = size * USERS_EACH;
  const inUse = size - unused;
  const usersOf = (lease: number): number => (lease < inUse ? Math.ceil((users - lease) / inUse) : 1);
  const all = [
    ...Array.from({ length: size }, (_, lease) =>
      object('SeatLease', `lease-${lease}`, lease, {
        spec: { hard: { cpu: '10' } },
        status: { used: { cpu: `${usersOf(lease) * 250}m` } },
      }),
    ),
    ...Array.from({ length: users }, (_, index) =>
      object('Widget', `widget-${index}`, index % inUse, {
        spec: { lease: `lease-${index % inUse}`, requests: { cpu: '250m' } },
      }),
    ),
  ];
  await seedNamespaces(cluster);
  for (let start = 0; start < all.length; start += CHUNK) await plant(cluster, all.slice(start, start + CHUNK));
}
