import { defineConfig, scan } from '../../shared/index.js';
import { deployment } from '../integration/scan/operators.js';
import {
  type Cluster,
  eventually,
  findTool,
  headlessService,
  merge,
  namespaceObject,
  pod,
  startChild,
  startControllerManager,
  volumeClaim,
} from '../sandbox/index.js';
import { type Case, expectEqual, progress, withCluster } from './measure.js';

/** Far less than the default, so that what a healthy cluster takes its time over comes close to counting. */
const STUCK_FOR = '2m';

const ROOMY = { pods: '1000', cpu: '100', memory: '100Gi' };

/** One round of a busy cluster: a namespace with workloads comes, is partly deleted in each manner, and goes. */
async function churn(cluster: Cluster, round: number): Promise<void> {
  const [now, earlier] = [`team-${round}`, `team-${round - 3}`];
  const workloads = ['Background', 'Foreground', 'Orphan'].map((policy) => deployment(now, policy.toLowerCase(), 4));
  await cluster.createAll([
    namespaceObject(now),
    ...workloads,
    {
      apiVersion: 'v1',
      kind: 'ResourceQuota',
      metadata: { namespace: now, name: 'pods' },
      spec: { hard: { pods: '50' } },
    },
    {
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { namespace: now, name: 'report' },
      spec: { parallelism: 2, template: { spec: { ...pod('', '').spec, restartPolicy: 'Never' } } },
    },
    merge(headlessService(now, 'web'), { spec: { selector: { app: 'background' } } }),
    volumeClaim(now, 'data', '1Gi'),
  ]);
  for (const propagationPolicy of round > 0 ? ['Background', 'Foreground', 'Orphan'] : [])
    await cluster.delete(deployment(`team-${round - 1}`, propagationPolicy.toLowerCase()), { propagationPolicy });
  if (round >= 3) await cluster.delete(namespaceObject(earlier));
}

/** Stands in for the kubelet: it reports its Node ready, and confirms that deleted pods have stopped. */
async function beKubelet(cluster: Cluster): Promise<void> {
  const conditions = [{ type: 'Ready', status: 'True', lastHeartbeatTime: new Date().toISOString() }];
  const node = { apiVersion: 'v1', kind: 'Node', metadata: { name: 'node' } };
  await cluster.patch(node, { status: { conditions, capacity: ROOMY, allocatable: ROOMY } }, 'status');
  for (const each of await cluster.list('v1', 'Pod'))
    if (each.metadata.deletionTimestamp) await cluster.delete(each, { gracePeriodSeconds: 0 });
}

export const scanChurn: Case = ({ full }) =>
  withCluster(async (cluster, own) => {
    const scheduler = findTool('kube-scheduler');
    if (!scheduler) throw new Error('This case needs kube-scheduler: put it on PATH, or install micromamba.');
    await own(Promise.resolve(startControllerManager(cluster, ['*'])));
    await own(Promise.resolve(startChild(scheduler, [`--kubeconfig=${cluster.kubeconfig}`, '--secure-port=0'])));
    await cluster.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'node' } });
    await beKubelet(cluster);
    await churn(cluster, 0);
    await eventually(async () => (await cluster.list('v1', 'Pod')).some(({ spec }) => spec.nodeName), {
      timeout: 120_000,
    });

    const scans = full ? 50 : 10;
    const config = defineConfig({ clusters: [cluster.config()] });
    const alarms: string[] = [];
    let younger = 0;
    for (let round = 1; round <= scans; round++) {
      const busy = Promise.all([churn(cluster, round), beKubelet(cluster)]);
      const report = await scan(config, { stuckFor: STUCK_FOR });
      await busy;
      expectEqual(`ok (${JSON.stringify(report.errors)})`, report.ok, true);
      alarms.push(...report.problems.flatMap(({ severity, cause }) => (severity === 'info' ? [] : cause)));
      younger += report.younger.length;
      if (round % 10 === 0) progress(`${round} scans`);
      // At their default rate, the controllers need this long for a round.
      await new Promise((done) => setTimeout(done, 3000));
    }
    return [
      {
        work: `${scans} scans with --stuck-for ${STUCK_FOR}, beside every controller and the scheduler, under churn`,
        measured: `${alarms.length} problems above info${alarms.length ? ` (${alarms[0]})` : ''}; ${younger} counted as younger`,
        target: 'none',
        met: alarms.length === 0,
      },
    ];
  });
