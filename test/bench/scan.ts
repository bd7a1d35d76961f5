import { dirname } from 'node:path';
import {
  type Cluster,
  crd,
  type CrdOptions,
  findTool,
  type KubeObject,
  namespaceObject,
  reclaim,
  referenceTo,
  startChild,
} from '../sandbox/index.js';
import {
  type Case,
  expectEqual,
  median,
  number,
  PROBE,
  progress,
  type Row,
  seconds,
  spread,
  times,
  withCluster,
} from './measure.js';
import { plant } from './plant.js';

export const kindsOf = (count: number): CrdOptions[] =>
  Array.from({ length: count }, (_, index) => ({ group: `team${index % 20}.example.com`, kind: `Part${index}Item` }));
export const NAMESPACES = Array.from({ length: 10 }, (_, index) => `tenant-${index}`);
const CHUNK = 1000;

const KUBECTL_LOOP = 'kubectl api-resources --verbs=list -o name | xargs -n 1 kubectl get -A -o json';

export function part(kinds: CrdOptions[], index: number, owner?: KubeObject): KubeObject {
  const { group, kind } = kinds[index % kinds.length];
  const name = `part-${index}-7d9f8c6b54-x2k4q`;
  return {
    apiVersion: `${group}/v1`,
    kind,
    metadata: {
      namespace: owner?.metadata.namespace ?? NAMESPACES[index % NAMESPACES.length],
      name,
      labels: { 'app.kubernetes.io/name': 'storefront', 'app.kubernetes.io/instance': name },
      annotations: { 'example.com/checksum': 'f'.repeat(64) },
      ownerReferences: owner && [referenceTo(owner, { controller: true, blockOwnerDeletion: true })],
    },
    spec: { image: 'registry.example/storefront:1.4.2', replicas: 3 },
  };
}

/** Nine objects in ten have an owner, as in a cluster full of pods. A scan must remember more about those. */
export async function seed(cluster: Cluster, kinds: CrdOptions[], from: number, to: number): Promise<void> {
  for (let first = from; first < to; first += CHUNK) {
    const indexes = Array.from({ length: CHUNK }, (_, offset) => first + offset);
    const owners = await plant(
      cluster,
      indexes.slice(0, CHUNK / 10).map((index) => part(kinds, index)),
    );
    await plant(
      cluster,
      indexes.slice(CHUNK / 10).map((index) => part(kinds, index, owners[(index * 7) % owners.length])),
    );
  }
}

async function timeScan({ kubeconfig }: Cluster, size: number) {
  let exit!: Awaited<ReturnType<typeof reclaim>>;
  const args = ['scan', '--kubeconfig', kubeconfig, '--stuck-for', '0s', '-o', 'json'];
  const took = await seconds(async () => (exit = await reclaim(args, { env: PROBE })));
  const { ok, errors, problems, scanned } = JSON.parse(exit.stdout);
  expectEqual(`ok (${JSON.stringify(errors)})`, ok, true);
  expectEqual('problems', problems.length, 0);
  expectEqual(`${scanned.objects} objects cover those seeded`, scanned.objects >= size, true);
  const megabytes = (Number(/maxRssKiB=(\d+)/.exec(exit.stderr)![1]) * 1024) / 1e6;
  return { seconds: took, megabytes, kinds: scanned.kinds as number };
}

function timeKubectl({ kubeconfig }: Cluster, size: number): Promise<number> {
  const kubectl = findTool('kubectl');
  if (!kubectl) throw new Error('This case needs kubectl: put it on PATH, or install micromamba.');
  const env = { KUBECONFIG: kubeconfig, PATH: `${dirname(kubectl)}:${process.env.PATH}` };
  return seconds(async () => {
    const { stdout } = await startChild('sh', ['-c', `${KUBECTL_LOOP} | grep -c '"kind": "Part'`], { env }).done;
    expectEqual(`kubectl's ${stdout.trim()} mentions cover those seeded`, Number(stdout) >= size, true);
  });
}

export const scanScale: Case = ({ full }) =>
  withCluster(async (cluster) => {
    const [size, kinds, rounds] = full ? [10_000, kindsOf(100), 3] : [1000, kindsOf(10), 1];
    const work = `${number(size)} objects of ${kinds.length} kinds`;
    progress(`seeding ${work}`);
    await cluster.installCrds(kinds.map((kind) => crd(kind)));
    await cluster.createAll(NAMESPACES.map((name) => namespaceObject(name)));
    await seed(cluster, kinds, 0, size);

    // In turns, so that a change in the machine's load falls on both.
    const [ours, theirs] = [[] as Awaited<ReturnType<typeof timeScan>>[], [] as number[]];
    for (let round = 0; round < rounds; round++) {
      ours.push(await timeScan(cluster, size));
      theirs.push(await timeKubectl(cluster, size));
      progress(`scanned in ${ours[round].seconds.toFixed(1)} s, against ${theirs[round].toFixed(1)} s`);
    }
    const durations = ours.map((run) => run.seconds);
    const ratio = median(theirs) / median(durations);
    const rows: Row[] = [
      {
        work: `Scan of ${work}, with ${ours[0].kinds} kinds served`,
        measured: `${spread(durations)}; a \`kubectl get\` of each kind takes ${spread(theirs)}, ${times(ratio)} as long`,
        ...(full && { target: 'at least 6×', met: ratio >= 6 }),
      },
    ];
    if (!full) return rows;

    progress('seeding 100,000 objects');
    await seed(cluster, kinds, size, 100_000);
    const large = [];
    for (let round = 0; round < 3; round++) large.push(await timeScan(cluster, 100_000));
    const peak = Math.max(...large.map(({ megabytes }) => megabytes));
    rows.push({
      work: 'Scan of 100,000 objects, 90% of them with an owner',
      measured: `${spread(large.map((run) => run.seconds))}; peak ${number(peak)} MB resident`,
      target: 'under 256 MB',
      met: peak < 256,
    });
    return rows;
  });
