import { beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import type { Report } from '../../../shared/report/report.js';
import {
  configMap,
  eventually,
  gkeLogEntry,
  httpProxy,
  type KubeObject,
  startControllerManager,
  startProxy,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { reclaimer } from '../harness.js';
import { reads } from '../scenes.js';
import { lease, leases, namespaceNamed, numbered, referenceTo } from '../user-rules.js';

const OWNERS = numbered('app', 4);
/** What each owner's three claims ask of their own deletion. */
const FINALIZERS = { plain: undefined, orphaning: ['orphan'], waiting: ['foregroundDeletion'] };
const CLAIMS = OWNERS.flatMap((owner) => Object.keys(FINALIZERS).map((style) => `${owner}-${style}`));
const SURVIVORS = OWNERS.map((owner) => `ConfigMap ${owner}-orphaning`);
const BYSTANDERS = ['HTTPProxy bystander', 'SeatLease bystander'];
const PATIENCE = { timeout: 90_000, interval: 200 };

describeWith(['cluster', 'controllers'], "beside Kubernetes' own controllers", () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  const manager = use(async () => {
    const flags = ['--kube-api-qps=200', '--kube-api-burst=200'];
    const child = startControllerManager(cluster, ['garbage-collector-controller', 'namespace-controller'], flags);
    const canary = await cluster.create(
      configMap('default', 'canary', { metadata: referenceTo(configMap('', 'gone')) }),
    );
    await eventually(async () => !(await cluster.exists(canary)), PATIENCE);
    return child;
  });

  /** The product covers the first. The controllers alone look after its twin, which shows what is right. */
  let covered: string;
  let twin: string;
  const inBoth = (act: (namespace: string) => Promise<unknown>) => Promise.all([covered, twin].map(act));
  const eachOwner = (act: (owner: KubeObject) => Promise<unknown>) =>
    inBoth((namespace) => Promise.all(OWNERS.map((name) => act(httpProxy(namespace, name)))));

  const blocking = (owner: KubeObject) => ({
    ownerReferences: [{ ...referenceTo(owner).ownerReferences[0], blockOwnerDeletion: true }],
  });

  /** Owners, their claims, and a ConfigMap under each claim. */
  async function populate(namespace: string) {
    const [bystander, ...owners] = await cluster.createAll(
      ['bystander', ...OWNERS].map((name) => httpProxy(namespace, name)),
    );
    await cluster.create(lease(namespace, 'bystander', 'bystander', blocking(bystander)));
    const claims = await cluster.createAll(
      owners.flatMap((owner) =>
        Object.entries(FINALIZERS).map(([style, finalizers]) =>
          lease(namespace, `${owner.metadata.name}-${style}`, owner.metadata.name, { finalizers, ...blocking(owner) }),
        ),
      ),
    );
    await cluster.createAll(
      claims.map((claim) => configMap(namespace, claim.metadata.name, { metadata: blocking(claim) })),
    );
  }

  beforeEach(async () => {
    proxy.reset();
    [covered, twin] = [await cluster.namespace('covered'), await cluster.namespace('twin')];
    await inBoth(populate);
    // The collector can't orphan what it hasn't heard of yet, and it hears of each kind in order.
    const dangling = referenceTo(configMap('', 'gone'));
    const canaries = await cluster.createAll([
      configMap(twin, 'canary', { metadata: dangling }),
      lease(twin, 'canary', 'gone', dangling),
    ]);
    for (const canary of canaries) await eventually(async () => !(await cluster.exists(canary)), PATIENCE);
  });

  async function stateOf(namespace: string) {
    const kinds = [httpProxy('', ''), lease('', '', ''), configMap('', '')];
    const objects = (
      await Promise.all(kinds.map(({ apiVersion, kind }) => cluster.list(apiVersion, kind, namespace)))
    ).flat();
    return Object.fromEntries(
      objects.map(({ kind, metadata: { name, finalizers, ownerReferences = [], deletionTimestamp } }) => [
        `${kind} ${name}`,
        { finalizers, owners: ownerReferences.map((it: any) => it.name), terminating: Boolean(deletionTimestamp) },
      ]),
    );
  }

  const settled = (namespace: string, names: string[]) =>
    eventually(async () => {
      const state = await stateOf(namespace);
      expect(Object.keys(state).sort()).toEqual(names.toSorted());
      return state;
    }, PATIENCE);

  const productFor = (rule: object) => reclaimer(proxy, [{ ...rule, namespaces: { include: [covered] } }]);
  const byReference = { ...leases.rule, owner: undefined };

  /** A sweep and an event for each owner, all at once. */
  function round(product: ReturnType<typeof reclaimer>): Promise<Report[]> {
    const events = OWNERS.map((name) => product.event(gkeLogEntry({ namespace: covered, name })));
    return Promise.all([product.sweep(), ...events]);
  }

  /** Runs the product without a break until `work` is done, and once more. */
  async function alongside(work: () => Promise<unknown>): Promise<Report[]> {
    const product = productFor(byReference);
    let isWorking = true;
    const reports: Report[] = [];
    const rounds = async () => {
      while (isWorking) reports.push(...(await round(product)));
    };
    await Promise.all([rounds(), work().finally(() => (isWorking = false))]);
    return [...reports, ...(await round(product))];
  }

  /** Holds the controllers still, so that the product gets there first. */
  async function ahead(work: () => Promise<unknown>): Promise<Report[]> {
    process.kill(manager.pid, 'SIGSTOP');
    try {
      await work();
      return await round(productFor(byReference));
    } finally {
      process.kill(manager.pid, 'SIGCONT');
    }
  }

  const deleting = (propagationPolicy: string) => () =>
    eachOwner((owner) => cluster.delete(owner, { propagationPolicy }));
  const orphaned = CLAIMS.flatMap((name) => [`SeatLease ${name}`, `ConfigMap ${name}`]);

  describe.each([
    { change: 'a background delete', act: deleting('Background'), left: SURVIVORS, writesAhead: CLAIMS.length },
    { change: 'a foreground delete', act: deleting('Foreground'), left: [] as string[], writesAhead: 0 },
    { change: 'an orphan delete', act: deleting('Orphan'), left: orphaned, writesAhead: 0 },
    {
      change: 'owners that are re-created at once',
      act: () => eachOwner((owner) => cluster.delete(owner).then(() => cluster.create(owner))),
      left: [...SURVIVORS, ...OWNERS.map((name) => `HTTPProxy ${name}`)],
      writesAhead: 0,
    },
  ])('after $change', ({ act, left, writesAhead }) => {
    async function expectTwins(reports: Report[]) {
      const expected = await settled(twin, [...left, ...BYSTANDERS]);
      await eventually(async () => expect(await stateOf(covered)).toEqual(expected), PATIENCE);
      expect(reports.filter(({ ok }) => !ok)).toEqual([]);
    }

    it('the namespace ends as its twin when both race', async () => {
      await expectTwins(await alongside(() => act().then(() => settled(twin, [...left, ...BYSTANDERS]))));
    });

    it('the namespace ends as its twin when the product is first', async () => {
      await expectTwins(await ahead(act));
      const deleted = proxy.requests.filter(({ method, status }) => method === 'DELETE' && status! < 300);
      expect(new Set(deleted.map(({ path }) => path)).size).toBe(writesAhead);
    });
  });

  it('claims that are orphaned between the read of the claim and of its owner survive', async () => {
    const everything = [...orphaned, ...BYSTANDERS];
    let orphaning: Promise<unknown> | undefined;
    proxy.intercept(
      reads('httpproxies'),
      () => (orphaning ??= deleting('Orphan')().then(() => settled(covered, everything))),
    );
    expect((await productFor(byReference).sweep()).counts).toEqual({ checked: 13, live: 1, kept: 12 });
    expect(await stateOf(covered)).toEqual(await settled(twin, everything));
  });

  it('claims whose owners are re-created during the delete are not left ownerless', async () => {
    process.kill(manager.pid, 'SIGSTOP');
    const wake = () => void process.kill(manager.pid, 'SIGCONT');
    onTestFinished(wake);
    await deleting('Background')();
    let recreating: Promise<unknown> | undefined;
    proxy.intercept(
      ({ method }) => method === 'DELETE',
      () => (recreating ??= eachOwner((owner) => cluster.create(owner))),
    );
    expect((await productFor(byReference).sweep()).ok).toBe(true);
    wake();
    const left = [...SURVIVORS, ...BYSTANDERS, ...OWNERS.map((name) => `HTTPProxy ${name}`)];
    expect(await settled(covered, left)).toEqual(await settled(twin, left));
  });

  it('a deleted namespace goes as its twin does', async () => {
    const reports = await alongside(async () => {
      await inBoth((name) => cluster.delete(namespaceNamed(name)));
      await inBoth((name) => eventually(async () => !(await cluster.exists(namespaceNamed(name))), PATIENCE));
    });
    expect([await stateOf(covered), await stateOf(twin)]).toEqual([{}, {}]);
    expect(reports.filter(({ ok }) => !ok)).toEqual([]);
  });

  it("a rule that names its owner by a field can't see an orphan delete, so only keep spares a claim", async () => {
    const spared = lease(covered, CLAIMS[0], '');
    await cluster.patch(spared, { metadata: { annotations: { 'kube-reclaim/keep': 'true' } } });
    await deleting('Orphan')();
    await settled(covered, [...orphaned, ...BYSTANDERS]);
    const { counts } = await productFor(leases.rule).sweep({}, { apply: false });
    expect(counts).toEqual({ checked: 13, live: 1, kept: 1, planned: 11 });
  });
});
