import { appendFileSync, readFileSync } from 'node:fs';
import { afterEach, beforeAll, describe, expect, it } from 'vitest';
import {
  AS_TERMINAL,
  configMap,
  crd,
  eventually,
  orphan,
  QUOTA_API,
  reclaim,
  spawnReclaim,
  startProxy,
  tempDir,
  writeTemp,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster, usePubSub } from '../../sandbox/suite.js';
import { configFlags, fullQuota, staleBundle } from '../cli/cli-stories.js';
import { AT_ONCE, isWrite, MINUTE, outcomes, reclaimer } from '../harness.js';

const PRESETS = ['milo-quota', 'resource-bundle-state'];
const KEEP = { 'kube-reclaim/keep': 'true' };

describeWith(['cluster'], 'reclaim restore', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  afterEach(() => proxy.reset());

  async function restore(args: string[], input?: string) {
    const exit = await reclaim(['restore', ...args, '-o', 'json'], { env: { KUBECONFIG: proxy.kubeconfig }, input });
    return { code: exit.code, ...JSON.parse(exit.stdout) };
  }
  const claimsIn = (ns: string) => cluster.list(QUOTA_API, 'ResourceClaim', ns);

  /** Sweeps a namespace, and returns the journal's path. */
  async function swept(namespace: string | undefined, rules: (string | object)[] = PRESETS) {
    const product = reclaimer(cluster, rules);
    product.advance(2 * MINUTE);
    expect((await product.sweep({ namespace })).counts.released).toBeGreaterThan(0);
    return product.config.journal.file;
  }

  it('undoes a sweep of claims and entries once, and the next sweep leaves them alone', async () => {
    const ns = await cluster.namespace();
    const [{ orphans }, bundle] = await Promise.all([fullQuota(cluster, ns, 1, 2), staleBundle(cluster, ns)]);
    const journal = await swept(ns);
    const text = readFileSync(journal, 'utf8');
    appendFileSync(journal, text + text.slice(0, 200));

    expect(await restore([journal])).toMatchObject({ code: 0, dryRun: true, counts: { checked: 4, planned: 4 } });
    expect(proxy.requests.filter(isWrite)).toEqual([]);

    const report = await restore([journal, '--apply']);
    expect(report).toMatchObject({ code: 0, dryRun: false, counts: { checked: 4, restored: 4 } });
    expect(report.warnings.map(({ message }: any) => message)).toEqual([
      `${journal}, line 7: the record is cut short`,
      expect.stringContaining(
        `--context lab annotate resourceclaim.quota.miloapis.com/httpproxy-dead-0 kube-reclaim/keep- -n ${ns}`,
      ),
      expect.stringContaining('a new UID'),
    ]);
    for (const claim of orphans) {
      const { spec, metadata } = (await cluster.get(claim))!;
      expect(spec).toEqual(claim.spec);
      expect(metadata).toMatchObject({
        labels: claim.metadata.labels,
        annotations: { ...claim.metadata.annotations, ...KEEP },
      });
      expect(metadata.ownerReferences).toBeUndefined();
    }
    expect((await cluster.get(bundle))!.status).toEqual(bundle.status);
    const messages = (await cluster.list('v1', 'Event', ns)).map(({ message }) => message);
    expect(messages).toContainEqual(expect.stringContaining(`Run ${report.runId} restored`));

    proxy.reset();
    expect(await restore([journal, '--apply'])).toMatchObject({ code: 0, counts: { checked: 4, live: 4 } });
    const next = reclaimer(proxy, PRESETS);
    next.advance(60 * MINUTE);
    expect((await next.sweep({ namespace: ns })).counts).toEqual({ checked: 7, kept: 6, live: 1 });
    expect(proxy.requests.filter(isWrite)).toEqual([]);
  });

  it('reads a version 1 journal as that release wrote it', async () => {
    const status = { namespaces: ['default'], seats: { default: 1 }, size: 1 };
    const team = await cluster.create({
      apiVersion: 'example.com/v1',
      kind: 'Team',
      metadata: { name: 'growers' },
      status,
    });
    const fixture = readFileSync(new URL('restore-v1.jsonl', import.meta.url), 'utf8');
    const report = await restore(
      ['-', '--apply'],
      fixture.replace('53295f74-4f23-4c7d-810f-885c095f2b44', team.metadata.uid),
    );

    expect(report).toMatchObject({ code: 0, counts: { checked: 3, restored: 3 } });
    expect(report.warnings.slice(0, 2)).toEqual([
      { message: "passed over 1 finalizer removal, which can't be undone" },
      { message: "passed over 1 corrected total, which can't be undone" },
    ]);
    expect((await cluster.get(team))!.status).toEqual({
      namespaces: ['apples', 'default'],
      seats: { apples: 2, default: 1 },
      size: 2,
    });
    const lease = await cluster.list('example.com/v1', 'SeatLease', 'default');
    expect(lease).toMatchObject([
      { metadata: { name: 'kiosk', labels: { team: 'orchard' } }, spec: { workload: 'kiosk' } },
    ]);
    // This client would round the integer, so the server is asked whether setting it changes anything.
    const { body } = await cluster.request(
      'PATCH',
      await cluster.pathOf(lease[0]!),
      '{"spec": {"serial": 9007199254740993}}',
    );
    expect(body.metadata.generation).toBe(1);
  });

  it('puts the entries of several sweeps back in their order, and keeps what was added since', async () => {
    const ns = await cluster.namespace();
    const bundle = await staleBundle(cluster, ns);
    const first = await swept(ns);
    await cluster.delete(configMap(ns, 'a'));
    const second = await swept(ns);
    // The controller has written d anew, and added e.
    const added = ['d', 'e'].map((name) => ({
      op: 'add',
      path: '/status/configMapStatuses/-',
      value: { metadata: { name } },
    }));
    await cluster.patch(bundle, added, 'status');

    expect((await restore([second, first, '--apply'])).counts).toEqual({ checked: 3, restored: 2, live: 1 });
    const { status } = (await cluster.get(bundle))!;
    expect(status.configMapStatuses.map(({ metadata }: any) => metadata.name)).toEqual(['a', 'b', 'c', 'd', 'e']);
  });

  it('leaves alone a holder that has been replaced', async () => {
    const ns = await cluster.namespace();
    const bundle = await staleBundle(cluster, ns);
    const journal = await swept(ns);
    await cluster.delete(bundle);
    await cluster.create({ ...bundle, metadata: { namespace: ns, name: 'shop' }, status: { ready: true } });
    expect(await restore([journal, '--apply'])).toMatchObject({ code: 0, findings: [{ outcome: 'kept' }] });
    expect(proxy.requests.filter(isWrite)).toEqual([]);
  });

  it('restores a claim in the version that it was recorded in', async () => {
    const definition = crd({ group: 'example.com', kind: 'Ticket', version: 'v1beta1' });
    await cluster.installCrds([definition]);
    const ticket = await cluster.create({ apiVersion: 'example.com/v1beta1', kind: 'Ticket', metadata: { name: 'a' } });
    const holder = { group: 'example.com', kind: 'Ticket' };
    const grace = { byName: '0s' };
    const journal = await swept(undefined, [
      { name: 'tickets', type: 'claim', ...AT_ONCE, holder, grace, owner: { kind: 'Namespace', name: 'absent' } },
    ]);
    const v1 = { ...definition.spec.versions[0], name: 'v1', storage: false };
    await cluster.patch(definition, [{ op: 'add', path: '/spec/versions/-', value: v1 }]);
    await eventually(() => cluster.list('example.com/v1', 'Ticket'));

    expect(outcomes(await restore([journal, '--apply']))).toEqual({ a: 'restored' });
    expect(await cluster.exists(ticket)).toBe(true);
  });

  it("fails for what is refused or doesn't stay, and restores the rest", async () => {
    const ns = await cluster.namespace();
    await Promise.all(['refused', 'collected', 'fine'].map((name) => orphan(cluster, ns, name)));
    const journal = await swept(ns);
    const creating = (name: string) => (request: any) => request.body?.metadata?.name === `httpproxy-${name}`;
    const faults = [
      proxy.intercept(creating('refused'), (_request, actions) => actions.reply(403)),
      proxy.intercept(creating('collected'), async (_request, actions) =>
        cluster.delete((await actions.forward()).body),
      ),
    ];
    const report = await restore([journal, '--apply']);
    expect(faults.map(({ hits }) => hits)).toEqual([1, 1]);
    expect(outcomes(report)).toEqual({
      'httpproxy-refused': 'failed',
      'httpproxy-collected': 'failed',
      'httpproxy-fine': 'restored',
    });
    expect(report.code).toBe(1);
  });

  it('finishes the write in flight at Ctrl-C, reports it, and leaves the rest to the next run', async () => {
    const ns = await cluster.namespace();
    await Promise.all(['a', 'b', 'c'].map((name) => orphan(cluster, ns, name)));
    const args = [await swept(ns), '--apply', ...configFlags(proxy, PRESETS, { concurrency: 1 })];
    const child = spawnReclaim(['restore', ...args, '-o', 'json'], { env: { NODE_OPTIONS: AS_TERMINAL } });
    proxy.intercept(isWrite, async () => {
      if (child.stderr.includes('Press Ctrl-C again')) return;
      child.kill('SIGINT');
      await eventually(() => child.stderr.includes('Press Ctrl-C again'));
    });
    const { code, stdout } = await child.done;

    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      counts: { restored: 1 },
      errors: [{ message: 'stopped before the end: interrupted' }],
    });
    expect(await claimsIn(ns)).toHaveLength(1);

    proxy.reset();
    expect(await restore(args)).toMatchObject({ code: 0, counts: { live: 1, restored: 2 } });
  });

  describe('of two runs', () => {
    const namespaces: string[] = [];
    let journal: string;
    beforeAll(async () => {
      const records = [];
      for (const [runId, time] of [
        ['early', '2026-01-01T10:00:00Z'],
        ['late', '2026-01-02T10:00:00Z'],
      ] as const) {
        const ns = await cluster.namespace();
        await orphan(cluster, ns, runId);
        namespaces.push(ns);
        records.push({ ...JSON.parse(readFileSync(await swept(ns), 'utf8')), runId, time });
      }
      journal = writeTemp('journal.json', records);
    });

    it.each<[string, () => string[], string[]]>([
      ['--run', () => ['--run', 'early'], ['early']],
      ['--since', () => ['--since', '2026-01-02'], ['late']],
      ['--until', () => ['--until', '2026-01-02T11:00:00+02:00'], ['early']],
      ['a duration', () => ['--since', '1h'], []],
      ['--namespace', () => ['-n', namespaces[1]!], ['late']],
      ['--rule', () => ['--rule', 'hnc-quota'], []],
      ['--preset', () => ['--preset', 'hnc-quota'], []],
      ['--cluster', () => ['--cluster', 'l*'], ['early', 'late']],
    ])('selects by %s', async (_name, flags, runs) => {
      const report = await restore([journal, ...flags()]);
      expect(Object.keys(outcomes(report)).sort()).toEqual(runs.map((run) => `httpproxy-${run}`));
      expect(report.warnings).toEqual(
        runs.length ? undefined : [{ message: 'read 2 journal records, and the flags select none' }],
      );
    });

    it.each([
      ['a rule', () => configFlags(proxy, [{ preset: 'milo-quota', mode: 'dry-run' }])],
      ['a cluster', () => configFlags(proxy, PRESETS, { clusters: [proxy.config({ mode: 'dry-run' })] })],
    ])('writes nothing for %s in mode: dry-run', async (_name, config) => {
      expect(await restore([journal, '--apply', ...config()])).toMatchObject({
        dryRun: true,
        counts: { checked: 2, planned: 2 },
      });
      expect(proxy.requests.filter(isWrite)).toEqual([]);
    });

    it('never writes to a cluster of another name', async () => {
      const config = configFlags(proxy, PRESETS, { clusters: [proxy.config({ name: 'prod' })] });
      expect(await restore([journal, '--apply', ...config])).toMatchObject({
        code: 1,
        errors: [{ cluster: 'lab', message: expect.stringContaining('only prod is at hand') }],
      });
      expect(proxy.requests).toEqual([]);
    });

    it('names the wrong file in one line, and reads the right one', async () => {
      const notes = writeTemp('notes.txt', 'one\ntwo\nthree\n');
      expect(await restore([notes, journal])).toMatchObject({
        code: 1,
        counts: { planned: 2 },
        errors: [{ message: `${notes}, line 1 and 2 more: not a JSON object` }],
      });
    });
  });

  describeWith(['pubsub'], "from the bucket's files", () => {
    const pubsub = usePubSub();

    it('takes the messages of the journal topic in any order, and more than once', async () => {
      const ns = await cluster.namespace();
      const [, bundle] = await Promise.all([
        Promise.all(['a', 'b', 'c'].map((name) => orphan(cluster, ns, name))),
        staleBundle(cluster, ns),
      ]);
      await pubsub.topic('journal');
      const config = configFlags(cluster, PRESETS, {
        pubsub: { project: pubsub.project },
        journal: { topic: 'journal' },
      });
      const sweep = await reclaim(['sweep', '-n', ns, '--apply', ...config], { env: pubsub.env });
      const [, runId = ''] = /^Run (\S+) is in the journal topic journal\.$/m.exec(sweep.stdout) ?? [];
      const messages = (await pubsub.pull('journal')).map(({ data }) => data);
      expect(messages).toHaveLength(4);
      expect(await claimsIn(ns)).toEqual([]);

      const folder = tempDir();
      const files = {
        '2026-07-10/23_59_01Z_5c1e0a.jsonl': [3, 1, 3],
        '2026-07-11/00_00_02Z_90ab42.jsonl': [2, 0, 1],
        '2026-07-11/00_01_02Z_0f77d3.jsonl': [0, 2],
      };
      for (const [name, order] of Object.entries(files))
        writeTemp(name, order.map((index) => messages[index]).join('\n'), folder);

      expect(await restore([folder, '--run', runId, '--apply', ...config])).toMatchObject({
        code: 0,
        counts: { checked: 5, restored: 5 },
      });
      expect(await claimsIn(ns)).toHaveLength(3);
      expect((await cluster.get(bundle))!.status).toEqual(bundle.status);
    });
  });
});
