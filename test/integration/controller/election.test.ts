import { once } from 'node:events';
import { beforeEach, expect, it, onTestFinished } from 'vitest';
import { systemClock } from '../../../shared/clock.js';
import { Api } from '../../../shared/cluster/api.js';
import { Controller } from '../../../shared/controller/controller.js';
import { Election } from '../../../shared/controller/election.js';
import { Lease } from '../../../shared/controller/lease.js';
import { localSweep } from '../../../shared/report/sinks/notifications/sweep-line.js';
import { eventually, startProxy } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { MINUTE, reclaimer } from '../harness.js';

const HOUR = 60 * MINUTE;

describeWith(['cluster'], 'staying alive', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  const stored = () => ({
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: { namespace, name: 'kube-reclaim' },
  });

  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  function candidate(identity: string) {
    const { runtime, skew } = reclaimer(proxy, []);
    onTestFinished(runtime.close);
    const api = new Api(runtime.fleet.rootOf('lab')!, { writable: true });
    return { skew, lease: new Lease(api, runtime.clock, { namespace, identity, durationMs: HOUR }) };
  }

  /** Leads until the test ends. Each term's work lasts until its signal fires and `finishing` has settled. */
  function elect(renewWithinMs = HOUR, finishing: () => Promise<unknown> = async () => {}) {
    const [stop, terms, logs] = [new AbortController(), [] as AbortSignal[], [] as string[]];
    const times = { durationMs: HOUR, renewWithinMs, retryMs: 50 };
    const log = (_severity: string, message: string) => void logs.push(message);
    const done = new Election(candidate('a').lease, { clock: systemClock, log, times }).run(async (signal) => {
      terms.push(signal);
      if (!signal.aborted) await once(signal, 'abort');
      await finishing();
    }, stop.signal);
    const end = () => (stop.abort(), done);
    onTestFinished(end);
    return { terms, logs, end };
  }

  it('of several candidates at once, one gets the Lease', async () => {
    const holders = await Promise.all(['a', 'b', 'c', 'd'].map((name) => candidate(name).lease.claim()));
    expect(holders).toEqual(Array(4).fill((await cluster.get(stored()))!.spec.holderIdentity));
  });

  it('a standby takes over only once it has itself seen the Lease stand still, whatever the clocks say', async () => {
    const [a, b] = [candidate('a'), candidate('b')];
    a.skew(-48 * HOUR);
    expect([await a.lease.claim(), await b.lease.claim()]).toEqual(['a', 'a']);
    b.skew(2 * HOUR);
    expect([await a.lease.claim(), await b.lease.claim()]).toEqual(['a', 'a']);
    b.skew(2 * HOUR);
    expect([await b.lease.claim(), await a.lease.claim()]).toEqual(['b', 'b']);
    await a.lease.release();
    expect((await cluster.get(stored()))!.spec).toMatchObject({ holderIdentity: 'b', leaseTransitions: 1 });
  });

  it('a leader stops working when another has the Lease, and leads again when it is free', async () => {
    const { terms, logs } = elect();
    await eventually(() => terms.length === 1);
    await cluster.patch(stored(), { spec: { holderIdentity: 'b' } });
    await eventually(() => terms[0]!.aborted);
    expect(logs).toContain('no longer leading: b has taken the Lease');
    await cluster.patch(stored(), { spec: { holderIdentity: '' } });
    await eventually(() => terms.length === 2);
  });

  it('a leader whose renewal hangs stops working', async () => {
    const { terms, logs } = elect(1000);
    await eventually(() => terms.length > 0);
    const hanging = proxy.intercept(
      () => true,
      (_request, { hang }) => hang(),
    );
    await eventually(() => terms.every(({ aborted }) => aborted));
    expect(logs).toContain('no longer leading: the Lease could not be renewed in time');
    hanging.remove();
    proxy.dropConnections();
  });

  it('a leader that is told to stop keeps the Lease until its work has ended', async () => {
    const renewals = () => proxy.requests.filter(({ method }) => method === 'PATCH').length;
    let meanwhile: string | undefined;
    const { terms, end } = elect(HOUR, async (before = renewals()) => {
      await eventually(() => renewals() > before + 1);
      meanwhile = (await cluster.get(stored()))!.spec.holderIdentity;
    });
    await eventually(() => terms.length === 1);
    await end();
    expect([meanwhile, (await cluster.get(stored()))!.spec.holderIdentity]).toEqual(['a', '']);
  });

  /** Scans once an hour, in this process. */
  async function startController(options: object) {
    const { runtime, skew } = reclaimer(proxy, []);
    const [stop, logs] = [new AbortController(), [] as any[]];
    const log = (_severity: string, message: string, fields: object) => void logs.push({ message, ...fields });
    const done = new Controller(
      { runtime, log, signal: stop.signal, enforce: false },
      {
        scope: { namespace },
        scanEveryMs: HOUR,
        listen: { host: '127.0.0.1', port: 0 },
        sweepLine: localSweep(),
        ...options,
      },
    ).run();
    onTestFinished(async () => (stop.abort(), void (await done)));
    const { port } = await eventually(() => logs.find(({ event }) => event === 'listen') ?? false);
    const probe = async (path: string) => {
      const response = await fetch(`http://127.0.0.1:${port}${path}`);
      return `${response.status} ${(await response.text()).trim()}`;
    };
    return { logs, skew, probe };
  }

  it('/healthz passes while the cluster is down, and fails once a loop misses its turn', async () => {
    proxy.intercept(
      () => true,
      (_request, { reply }) => reply(503),
    );
    const { logs, skew, probe } = await startController({});
    await eventually(() => logs.some(({ event, complete }) => event === 'scan' && !complete));
    expect(await probe('/healthz')).toBe('200 ok');
    // To the probe, a loop that sleeps through two hours is one that has stopped turning.
    skew(2 * HOUR);
    expect(await probe('/healthz')).toBe('503 wedged: the scan loop of lab');
  });

  it('/readyz fails, and nothing is done, while the Lease is refused', async () => {
    proxy.intercept(
      ({ path }) => path.includes('/leases'),
      (_request, { reply }) => reply(403),
    );
    const { logs, probe } = await startController({ leaderElect: true });
    await eventually(() =>
      logs.some(({ message }) => message.includes('cannot use the Lease kube-reclaim/kube-reclaim')),
    );
    expect([await probe('/healthz'), await probe('/readyz')]).toEqual([
      '200 ok',
      '503 the Lease has not been read yet',
    ]);
    expect(proxy.requests.filter(({ path }) => !path.includes('/leases'))).toEqual([]);
  });
});
