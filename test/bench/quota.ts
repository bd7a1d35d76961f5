import {
  type Cluster,
  findTool,
  merge,
  namespaceObject,
  podRequesting,
  reclaim,
  referenceTo,
  resourceQuota,
  startChild,
} from '../sandbox/index.js';
import { deploymentNamed } from '../integration/user-rules.js';
import {
  type Case,
  expectEqual,
  median,
  number,
  PROBE,
  progress,
  seconds,
  spread,
  times,
  withCluster,
} from './measure.js';

const NAMESPACE = 'busy';
const PODS_PER_OWNER = 50;

async function seed(cluster: Cluster, size: number): Promise<void> {
  await cluster.create(namespaceObject(NAMESPACE));
  for (let first = 0; first < size; first += PODS_PER_OWNER) {
    const deployment = await cluster.create(deploymentNamed(NAMESPACE, `app-${first}`));
    const replicaSet = { ...deploymentNamed(NAMESPACE, `app-${first}-7d9f8c6b54`), kind: 'ReplicaSet' };
    const owner = await cluster.create(merge(replicaSet, { metadata: { ownerReferences: [referenceTo(deployment)] } }));
    const metadata = { labels: { app: `app-${first}` }, ownerReferences: [referenceTo(owner, { controller: true })] };
    await cluster.createAll(
      Array.from({ length: PODS_PER_OWNER }, (_, at) =>
        podRequesting(NAMESPACE, `${owner.metadata.name}-${at}`, { cpu: '100m', memory: '1Mi' }, { metadata }),
      ),
    );
  }
  const used = {
    pods: `${size}`,
    'count/pods': `${size}`,
    'requests.cpu': `${size / 10}`,
    'requests.memory': `${size}Mi`,
  };
  await cluster.create(resourceQuota(NAMESPACE, 'compute', used, used));
}

export const quotaScale: Case = ({ full }) =>
  withCluster(async (cluster) => {
    const kubectl = findTool('kubectl');
    if (!kubectl) throw new Error('This case needs kubectl: put it on PATH, or install micromamba.');
    const [size, rounds] = [5000, full ? 5 : 1];
    progress(`seeding ${number(size)} pods`);
    await seed(cluster, size);

    const env = { KUBECONFIG: cluster.kubeconfig };
    const [ours, theirs, peaks]: number[][] = [[], [], []];
    // In turns, so that a change in the machine's load falls on both.
    for (let round = 0; round < rounds; round++) {
      const ask = async () => {
        const { stdout, stderr } = await reclaim(['quota', '-n', NAMESPACE], { env: { ...env, ...PROBE } });
        expectEqual(
          `the figures are right in\n${stdout}`,
          stdout.includes('(50 pods)') && !stdout.includes('fallen behind'),
          true,
        );
        peaks.push((Number(/maxRssKiB=(\d+)/.exec(stderr)![1]) * 1024) / 1e6);
      };
      ours.push(await seconds(ask));
      const get = async () => {
        const { code } = await startChild('sh', ['-c', `"$0" get pods -n ${NAMESPACE} -o json > /dev/null`, kubectl], {
          env,
        }).done;
        expectEqual("kubectl's exit code", code, 0);
      };
      theirs.push(await seconds(get));
    }
    const [ratio, peak] = [median(ours) / median(theirs), Math.max(...peaks)];
    return [
      {
        work: `\`reclaim quota\` on a namespace of ${number(size)} pods`,
        measured: `${spread(ours)}, ${times(ratio)} the ${spread(theirs)} of \`kubectl get pods -o json\`; peak ${number(peak)} MB resident`,
        target: 'at most 1.5×, under 256 MB',
        met: ratio <= 1.5 && peak < 256,
      },
    ];
  });
