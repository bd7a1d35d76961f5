import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, it } from 'vitest';
import { reportQuotas } from '../../../shared/quota/quota.js';
import {
  admittedWorkload,
  batchJob,
  bucket,
  claimFor,
  clusterQuota,
  crd,
  httpProxy,
  type KubeObject,
  merge,
  namespaceObject,
  ownCrds,
  podRequesting,
  queueCrds,
  queues,
  reclaim,
  referenceTo,
  resourceQuota,
  startProxy,
  systemCrds,
  volumeClaim,
  writeTemp,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { isWrite, MINUTE, reclaimer } from '../harness.js';
import { plant } from '../rules/hnc-trees.js';
import { deploymentNamed, numbered } from '../user-rules.js';

/** OpenShift's own server shows each ClusterResourceQuota as this kind too, in each of its namespaces. */
const APPLIED = 'AppliedClusterResourceQuota';

describeWith(['cluster'], 'reclaim quota', () => {
  const cluster = useCluster({
    crds: [...ownCrds, ...systemCrds, ...queueCrds, crd({ group: 'quota.openshift.io', kind: APPLIED })],
  });
  const proxy = use(() => startProxy(cluster));

  async function run(args: string, kubeconfig = proxy.kubeconfig) {
    const exit = await reclaim(args.split(' '), { env: { KUBECONFIG: kubeconfig } });
    return { ...exit, text: exit.stdout.replaceAll(/ --kubeconfig \S+ --context lab/g, '') };
  }
  const ownedBy = (owner: KubeObject) => ({ metadata: { ownerReferences: [referenceTo(owner)] } });
  let tree: Awaited<ReturnType<typeof plant>>;

  beforeAll(async () => {
    await cluster.createAll(
      ['shop', 'mess', 'ml', 'edge', 'milo-system', 'team-a', 'storage'].map((name) => namespaceObject(name)),
    );
    const web = await cluster.create(deploymentNamed('shop', 'web'));
    const replicas = await cluster.create(
      merge({ ...deploymentNamed('shop', 'web-5d4f'), kind: 'ReplicaSet' }, ownedBy(web)),
    );
    await cluster.createAll([
      ...numbered('web', 2).map((name) => podRequesting('shop', name, { cpu: '500m' }, ownedBy(replicas))),
      ...['data-db-0', 'data-db-1'].map((name) => volumeClaim('shop', name, '100Gi')),
    ]);
    const full = { 'requests.cpu': '4', 'requests.storage': '200Gi' };
    await cluster.create(resourceQuota('shop', 'compute', full, full));

    const filled = { 'requests.storage': '1Gi' };
    await cluster.create(volumeClaim('storage', 'old', '1Gi'));
    await cluster.create(resourceQuota('storage', 'disks', filled, filled));

    const [kept, deleted] = await cluster.createAll([batchJob('mess', 'kept'), batchJob('mess', 'deleted')]);
    const unschedulable = { conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }] };
    const volumes = [{ name: 'uploads', persistentVolumeClaim: { claimName: 'uploads' } }];
    const [leaving] = await cluster.createAll([
      podRequesting('mess', 'leaving', { cpu: '3' }, { spec: { nodeName: 'lost' } }),
      podRequesting('mess', 'huge', { cpu: '8' }, { status: unschedulable }),
      podRequesting('mess', 'orphan', { cpu: '2' }, ownedBy(deleted)),
      podRequesting('mess', 'worker', { cpu: '1' }, { ...ownedBy(kept), spec: { volumes } }),
      ...numbered('tool', 7).map((name) => podRequesting('mess', name, { cpu: '100m' })),
      volumeClaim('mess', 'uploads', '1Gi'),
    ]);
    await cluster.delete(leaving, { gracePeriodSeconds: 3600 });
    await cluster.delete(deleted, { propagationPolicy: 'Background' });
    const used = { cpu: '14700m', 'requests.storage': '1Gi', secrets: '0' };
    await cluster.create(resourceQuota('mess', 'all', { cpu: '16', 'requests.storage': '10Gi', secrets: '5' }, used));

    const proxies = await cluster.createAll(numbered('tunnel', 10).map((name) => httpProxy('edge', name)));
    await cluster.createAll([
      ...proxies.map((it) => claimFor(it)),
      bucket('edge', 10, { metadata: { namespace: 'milo-system' }, status: { allocated: 10 } }),
    ]);
    for (const gone of proxies.slice(3)) await cluster.delete(gone);

    const [train, lost] = await cluster.createAll([batchJob('ml', 'train'), batchJob('ml', 'lost')]);
    await cluster.createAll([
      ...queues('ml', 'gpu', '10', '10'),
      admittedWorkload(train, 'gpu', '2', ownedBy(train)),
      admittedWorkload(lost, 'gpu', '8', ownedBy(lost)),
    ]);
    await cluster.delete(lost, { propagationPolicy: 'Background' });

    const team = clusterQuota('team', { 'team-a': 4, 'team-b': 6 });
    await cluster.createAll([team, merge(team, { kind: APPLIED, metadata: { namespace: 'team-a' } })]);
    tree = await plant(cluster, { root: { uses: 0, reports: 6 }, a: { parent: 'root', uses: 4 } }, { configmaps: '6' });

    const roleRef = { kind: 'ClusterRole', name: 'system:aggregate-to-view' };
    const viewing = (namespace: string) => ({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'RoleBinding',
      metadata: { namespace, name: 'view' },
      roleRef,
      subjects: [{ kind: 'User', name: 'tenant' }],
    });
    await cluster.createAll(['shop', 'mess'].map(viewing));
  });

  it("answers for the context's namespace, and explain prints the same", async () => {
    const kubeconfig = JSON.parse(readFileSync(proxy.kubeconfig, 'utf8'));
    kubeconfig.contexts[0].context.namespace = 'shop';
    const { text, code } = await run('quota', writeTemp('kubeconfig', kubeconfig));
    expect(text).toMatchInlineSnapshot(`
      "ResourceQuota compute
        requests.cpu      ██████████  4 of 4          only 1 is in use: the quota controller has fallen behind
          1      Deployment web (2 pods)
          3      nothing that exists
        requests.storage  ██████████  200Gi of 200Gi
          200Gi  2 claims of StatefulSet db, which is gone  idle: unmounted

      What would free the most
        Delete 2 unmounted claims, if the data is no longer needed (200Gi of requests.storage in ResourceQuota compute):
          kubectl delete --interactive persistentvolumeclaim data-db-0 data-db-1 -n shop
        Correct the figure, which counts what does not exist (3 of requests.cpu in ResourceQuota compute):
          reclaim sweep --preset resource-quota -n shop
      "
    `);
    expect([code, (await run('explain quota/compute -n shop')).text]).toEqual([0, text]);
  });

  describe('names each holder and its state', () => {
    it('in a ResourceQuota', async () =>
      expect((await run('quota -n mess')).text).toMatchInlineSnapshot(`
      "ResourceQuota all
        cpu               █████████░  14700m of 16
          8     Pod huge                             idle: unschedulable
          3     Pod leaving                          terminating
          2     1 pod of Job deleted, which is gone  stale
          1     Job kept (1 pod)
          100m  Pod tool-0
          100m  Pod tool-1
          100m  Pod tool-2
          100m  Pod tool-3
          300m  3 more pods
        requests.storage  █░░░░░░░░░  1Gi of 10Gi
          1Gi   PersistentVolumeClaim uploads
        secrets           ░░░░░░░░░░  0 of 5

      What would free the most
        Find out why no node takes 1 unschedulable pod (8 of cpu in ResourceQuota all):
          kubectl describe pod/huge -n mess
        Find out what holds 1 terminating pod (3 of cpu in ResourceQuota all):
          reclaim explain pod/leaving -n mess
        Find out why nothing collects 1 stale pod (2 of cpu in ResourceQuota all):
          reclaim scan -n mess
      "
    `));
    it("in Milo's bucket", async () =>
      expect((await run('quota -n edge')).text.replace(/bucket-\w+/g, 'BUCKET')).toMatchInlineSnapshot(`
      "AllowanceBucket milo-system/BUCKET  networking.datumapis.com/httpproxies for Project edge
        networking.datumapis.com/httpproxies  ██████████  10 of 10
          7  7 claims whose HTTPProxy is gone   stale
          1  HTTPProxy edge/tunnel-0 (1 claim)
          1  HTTPProxy edge/tunnel-1 (1 claim)
          1  HTTPProxy edge/tunnel-2 (1 claim)

      What would free the most
        Release 7 stale claims (7 of networking.datumapis.com/httpproxies in AllowanceBucket milo-system/BUCKET):
          reclaim sweep --preset milo-quota -n edge
      "
    `));
    it("in Kueue's queues", async () =>
      expect((await run('quota -n ml')).text).toMatchInlineSnapshot(`
      "LocalQueue main  draws on ClusterQueue gpu
        cpu (spot)  ██████████  10 of 10
          8  1 Workload of Job lost, which is gone  stale
          2  Job train (1 Workload)

      ClusterQueue gpu
        cpu (spot)  ██████████  10 of 10
          8  1 Workload of Job lost, which is gone  stale
          2  Job train (1 Workload)

      What would free the most
        Release 1 stale Workload (8 of cpu in LocalQueue main):
          reclaim sweep --preset kueue-workloads -n ml
      "
    `));
    it("in OpenShift's quota", async () =>
      expect((await run('quota -n team-a')).text).toMatchInlineSnapshot(`
      "AppliedClusterResourceQuota team
        pods  ██████████  10 of 10
          6  Namespace team-b  stale
          4  Namespace team-a

      What would free the most
        Release 1 stale namespace (6 of pods in AppliedClusterResourceQuota team):
          reclaim sweep --preset openshift-cluster-quota
      "
    `));
    it("in an ancestor's quota under HNC", async () => {
      const { text } = await run(`quota -n ${tree.ns('a')}`);
      expect(text.replaceAll(tree.ns(''), '').split('\n\n').slice(1).join('\n\n')).toMatchInlineSnapshot(`
        "HierarchicalResourceQuota root/budget
          configmaps  ██████████  6 of 6  only 4 is in use: HNC has fallen behind
            4  Namespace a
            2  nothing that exists

        What would free the most
          Correct the figure, which counts what does not exist (4 of configmaps in ResourceQuota hrq.hnc.x-k8s.io):
            reclaim sweep --preset resource-quota -n a
          Correct the figure, which counts what does not exist (2 of configmaps in HierarchicalResourceQuota root/budget):
            reclaim sweep --preset hnc-quota -n root
        "
      `);
    });
  });

  it("fails if it can't read the hierarchy in which an ancestor's quota may lie", async () => {
    const fault = proxy.intercept(
      ({ path }) => path.endsWith('/hierarchyconfigurations'),
      (_request, { reply }) => reply(400, {}),
    );
    const { code, stderr } = await run(`quota -n ${tree.ns('a')}`);
    fault.remove();
    expect([code, stderr]).toEqual([1, expect.stringContaining('cannot read the hierarchy')]);
  });

  it('gives a viewer of one namespace all that they may read, and fails nothing', async () => {
    const { stdout, code } = await run('quota -n mess -o json', cluster.user('tenant').kubeconfig);
    const { ok, quotas } = JSON.parse(stdout);
    expect([code, ok]).toEqual([0, true]);
    const [cpu, storage, secrets] = quotas[0].resources;
    expect([cpu.actual, storage.actual, secrets.actual]).toEqual(['14700m', '1Gi', undefined]);
    expect(secrets.unknown).toBe('cannot list Secret: not allowed');
    expect(cpu.holders[2]).toMatchObject({ object: { kind: 'Pod', name: 'orphan' }, amount: '2', state: 'stale' });
  });

  it('lists each kind once with -A, and writes nothing', async () => {
    proxy.reset();
    const { stdout } = await run('quota -A -o json');
    expect(JSON.parse(stdout).quotas).toHaveLength(10);
    const listed = proxy.requests
      .filter(({ query }) => query.limit)
      .map(({ path }) => path.replace(/namespaces\/[^/]+\//, ''));
    expect([listed.filter((path, at) => listed.indexOf(path) !== at), proxy.requests.filter(isWrite)]).toEqual([
      [],
      [],
    ]);
  });

  it('asks the preset whether a Workload with no ownerReference is stale, which it is only past its grace', async () => {
    const [running, orphaned] = await cluster.createAll([batchJob('ml', 'running'), batchJob('ml', 'orphaned')]);
    await cluster.createAll([running, orphaned].map((job) => admittedWorkload(job, 'gpu', '1')));
    await cluster.delete(orphaned, { propagationPolicy: 'Background' });
    const product = reclaimer(cluster, []);
    const states = async () => {
      const [{ resources }] = (await reportQuotas(product.runtime, { namespace: 'ml' })).quotas;
      return resources[0].holders.filter(({ owner }) => !owner).map(({ object, state }) => `${object.name} ${state}`);
    };
    expect(await states()).toEqual(['job-orphaned-1a2b3 in-use', 'job-running-1a2b3 in-use']);
    product.advance(6 * MINUTE);
    expect(await states()).toEqual(['job-orphaned-1a2b3 stale', 'job-running-1a2b3 in-use']);
  });

  it('is not ok if a list fails, and still shows the rest', async () => {
    const fault = proxy.intercept(
      ({ path }) => path.endsWith('/persistentvolumeclaims'),
      (_request, { reply }) => reply(400, {}),
    );
    const { code, text, stderr } = await run('quota -n shop');
    fault.remove();
    expect([code, stderr]).toEqual([1, expect.stringContaining('cannot list PersistentVolumeClaim')]);
    expect(text).toMatch(/Deployment web[^]*200Gi of 200Gi +unknown/);
  });

  it.each([
    ['pods', 'storage', 500, 1, /^error: .*cannot list Pod/],
    ['pods', 'storage', 403, 0, /^warning: .*cannot list Pod: not allowed/],
    ['jobs', 'mess', 500, 1, /^error: .*cannot read Job/],
    ['jobs', 'mess', 403, 0, /^warning: .*cannot read Job/],
    ['httpproxies', 'edge', 500, 1, /^error: .*cannot read HTTPProxy/],
    ['namespaces', 'team-a', 500, 1, /^error: .*cannot read Namespace/m],
  ])(
    "says so if the %s in %s answer %i, and so a holder's state is a guess",
    async (plural, name, status, exit, said) => {
      const fault = proxy.intercept(
        ({ path }) => new RegExp(`/${plural}(/[^/]+)?$`).test(path),
        (_request, { reply }) => reply(status, {}),
      );
      const { code, stderr } = await run(`quota -n ${name}`);
      fault.remove();
      expect([code, stderr]).toEqual([exit, expect.stringMatching(said)]);
    },
  );

  it("doesn't say that there is no quota where it may not look", async () => {
    const { stdout } = await run('quota -n default', cluster.user('tenant').kubeconfig);
    expect(stdout).toContain('Found no quota that limits namespace default, among those that you may read');
  });

  it.each([
    ['quota -n default', 0, 'Found no quota that limits namespace default'],
    ['quota -n shpo', 1, 'there is no namespace shpo'],
    ['quota -n Shop', 2, 'not a valid namespace'],
    ['quota -n shop -A', 2, 'cannot be used with'],
    ['explain resourcequota/nothing', 1, 'found no ResourceQuota named nothing'],
    ['explain clusterresourcequota/team', 0, 'Namespace team-b  stale'],
    ['explain clusterqueue/gpu', 0, '10 of 10'],
  ])('reclaim %s exits %i', async (args, code, said) => {
    const exit = await run(args);
    expect([exit.code, exit.stdout + exit.stderr]).toEqual([code, expect.stringContaining(said)]);
  });
});
