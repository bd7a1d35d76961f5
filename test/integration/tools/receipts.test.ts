import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync, statSync } from 'node:fs';
import { afterEach, beforeEach, expect, it } from 'vitest';
import {
  eventually,
  gkeLogEntry,
  type Handler,
  httpProxy,
  reclaim,
  startProxy,
  tempDir,
  writeTemp,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster, usePubSub } from '../../sandbox/suite.js';
import { applyRbac, configFlags, rowsOf } from '../cli/cli-stories.js';
import { configFor, journalAt } from '../harness.js';
import { claims, deadClaim, entries, impatient, scenes, touch } from '../scenes.js';
import { serve } from '../queue/events.support.js';
import { numbered } from '../user-rules.js';

const CLAIM = 'ResourceClaim.quota.miloapis.com';

describeWith(['cluster'], 'receipts', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  beforeEach(async () => void (namespace = await cluster.namespace()));
  afterEach(() => proxy.reset());

  function withReceipts(...rules: object[]) {
    const product = impatient(proxy, rules);
    const { file } = product.config.journal;
    return { ...product, file, receipts: () => journalAt(`${file}.receipts`) };
  }
  const cli = (...args: string[]) => reclaim(args, { env: { KUBECONFIG: proxy.kubeconfig } });
  const json = async (...args: string[]) => JSON.parse((await cli(...args, '-o', 'json')).stdout);
  const deleting = (name: string) => (request: { method: string; path: string }) =>
    request.method === 'DELETE' && request.path.includes(`/httpproxy-${name}`);

  it.each(scenes)('say what became of a $type write, and hold no body', async (scene) => {
    const holder = await scene.arrange(cluster, namespace);
    await cluster.patch(holder, { metadata: { annotations: { 'example.com/password': 'hunter2' } } });
    const product = withReceipts(scene.rule);
    await product.sweep({ namespace }, { apply: false });
    expect(product.receipts()).toEqual([]);

    const { findings } = await product.sweep({ namespace }, { trigger: 'cli', actor: 'on-call' });
    const [{ before, removed, ...attempt }] = product.journal();
    const { outcome, reason, owners } = findings[0]!;
    expect(outcome).toBe(scene.done);
    expect(product.receipts()).toEqual([
      {
        ...attempt,
        ...{ written: 'yes', outcome, reason, holder: findings[0]!.holder, owners, records: 1 },
        ...{ trigger: 'cli', actor: 'on-call' },
      },
    ]);
    expect(JSON.stringify(product.receipts())).not.toContain('hunter2');
    expect(statSync(`${product.file}.receipts`).mode & 0o777).toBe(0o600);
  });

  it.each<[string, Handler, string[]]>([
    ['is refused', (_request, actions) => actions.reply(403), ['no failed']],
    ['meets a conflict', () => touch(cluster, deadClaim(namespace, 'dead')), ['no kept', 'yes released']],
    [
      'loses its reply',
      async (_request, actions) => {
        await actions.forward();
        actions.drop();
      },
      ['unknown released'],
    ],
    ['is undone for an owner that came back', () => cluster.create(httpProxy(namespace, 'dead')), ['yes restored']],
  ])('tell of each attempt when a delete %s', async (_name, handler, expected) => {
    await claims.arrange(cluster, namespace);
    proxy.intercept(deleting('dead'), handler, { times: 1 });
    const product = withReceipts(claims.rule);
    await product.sweep({ namespace });
    expect(product.receipts().map(({ written, outcome }) => `${written} ${outcome}`)).toEqual(expected);
    expect(product.receipts().map(({ id }) => id)).toEqual(product.journal().map(({ id }) => id));
  });

  it('keep restore from bringing back the 14 claims that the collector deleted', async () => {
    await claims.arrange(cluster, namespace, [...numbered('collected', 14), 'ours']);
    const race = proxy.intercept(deleting('collected'), ({ path }) => cluster.request('DELETE', path));
    const product = withReceipts(claims.rule);
    await product.sweep({ namespace });
    expect([race.hits, product.journal().length]).toEqual([14, 15]);

    const report = await json('restore', product.file, '--apply');
    expect(report.warnings[0].message).toBe('passed over 14 attempts that released nothing, as the receipts show');
    expect(await claims.standing(cluster, namespace)).toEqual(['live', 'ours']);
    expect(product.receipts().at(-1)).toMatchObject({
      ...{ action: 'restore', outcome: 'restored', runId: report.runId, trigger: 'restore' },
      id: product.journal().find(({ before }) => before.metadata.name === 'httpproxy-ours').id,
    });
    expect((await json('history', product.file)).counts).toEqual({ released: 1, restored: 1, notWritten: 14 });

    rmSync(`${product.file}.receipts`);
    expect((await json('restore', product.file)).counts).toEqual({ checked: 15, live: 1, planned: 14 });
  });

  it('let history say what was released and which controller leaks, with no cluster', async () => {
    await claims.arrange(cluster, namespace, ['a', 'b', 'refused']);
    await cluster.create({
      ...{ apiVersion: 'example.com/v1', kind: 'Roster', metadata: { namespace, name: 'roster' } },
      status: { members: ['x', 'y', 'z'] },
    });
    proxy.intercept(deleting('refused'), (_request, actions) => actions.reply(403));
    const ledgers = [{ path: 'status.members', owner: { kind: 'ConfigMap', name: { cel: 'entry' } } }];
    const flags = configFlags(proxy, [claims.rule, { ...entries.rule, ledgers, confirmAfter: '0s' }]);
    await reclaim(['sweep', '-n', namespace, '--apply', ...flags]);
    proxy.reset();

    const history = (...args: string[]) => reclaim(['history', '--since', '7d', ...flags, ...args]);
    const [bars, list] = await Promise.all([history('--by', 'owner-kind'), history('--rule', 'milo-quota')]);
    expect(bars).toMatchObject({ code: 0, stderr: '' });
    expect(rowsOf(bars.stdout).slice(1, 3)).toEqual([
      ['ConfigMap', '3', '█'.repeat(30)],
      ['HTTPProxy.networking.datumapis.com', '2', '█'.repeat(20)],
    ]);
    expect(list.stdout).toMatch(/released +milo-quota +\S+ +ResourceClaim\/httpproxy-a +cli .* no longer exists/);
    expect(list.stdout).toContain('2 records were released.\nLeft out: 1 attempt');
    expect(list.stdout).not.toContain('httpproxy-refused');
    expect(proxy.requests).toEqual([]);
  });

  it("cost only a warning when they can't be stored, and the release is then unconfirmed", async () => {
    await claims.arrange(cluster, namespace);
    const product = withReceipts(claims.rule);
    mkdirSync(`${product.file}.receipts`);
    expect(await product.sweep({ namespace })).toMatchObject({
      ok: true,
      counts: { released: 1 },
      warnings: [{ message: expect.stringContaining('receipts were lost') }],
    });
    expect(await json('history', product.file)).toMatchObject({
      counts: { released: 0, unconfirmed: 1 },
      releases: [{ outcome: 'unconfirmed', holder: { name: 'httpproxy-dead' } }],
    });
  });

  it('let explain say when and why a holder went', async () => {
    await claims.arrange(cluster, namespace, ['ours', 'collected']);
    proxy.intercept(deleting('collected'), ({ path }) => cluster.request('DELETE', path));
    const product = withReceipts(claims.rule);
    const { runId } = await product.event(gkeLogEntry({ namespace, name: 'ours' }));
    await product.event(gkeLogEntry({ namespace, name: 'collected' }));

    const explain = (name: string) =>
      cli('explain', `${CLAIM}/httpproxy-${name}`, '-n', namespace, '--journal', product.file);
    const [ours, collected] = await Promise.all([explain('ours'), explain('collected')]);
    expect(ours.stdout).toContain(`it was deleted at ${product.journal()[0].time} by run ${runId} (event, `);
    expect(ours.stdout).toContain(`HTTPProxy ${namespace}/ours no longer exists`);
    expect(collected).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('there is no') });
  });

  it('name the tenant who called unblock, and there are none for its dryRun', async () => {
    await claims.arrange(cluster, namespace);
    const [apiVersion, metadata] = ['rbac.authorization.k8s.io/v1', { namespace, name: 'tenant' }];
    const rules = [{ apiGroups: ['networking.datumapis.com'], resources: ['httpproxies'], verbs: ['delete'] }];
    const grant = { subjects: [{ kind: 'User', name: 'tenant' }], roleRef: { kind: 'Role', name: 'tenant' } };
    const objects = [
      { apiVersion, kind: 'Role', metadata, rules },
      { apiVersion, kind: 'RoleBinding', metadata, ...grant },
    ];
    await applyRbac(cluster, objects.map((object) => JSON.stringify(object)).join('\n---\n'));
    const config = configFor(proxy, [claims.rule]);
    const unblock = await serve('unblock', { config });
    const headers = { authorization: `Bearer ${cluster.user('tenant').token}` };
    const ask = async (dryRun: boolean) =>
      (await unblock.post({ cluster: 'lab', namespace, dryRun }, { headers })).body;

    expect(await ask(true)).toMatchObject({ dryRun: true, counts: { planned: 1 } });
    expect(await claims.standing(cluster, namespace)).toEqual(['dead', 'live']);
    expect(await ask(false)).toMatchObject({ dryRun: false, counts: { released: 1 } });
    expect(journalAt(`${config.journal.file}.receipts`)).toMatchObject([
      { trigger: 'unblock', actor: 'a tenant, as User "tenant"' },
    ]);
  });

  describeWith(['pubsub'], 'in the bucket', () => {
    const pubsub = usePubSub();

    it('are read by history, explain and restore as they were fetched', async () => {
      await claims.arrange(cluster, namespace, ['a', 'b', 'collected']);
      proxy.intercept(deleting('collected'), ({ path }) => cluster.request('DELETE', path));
      await Promise.all(['journal', 'receipts'].map(pubsub.topic));
      const flags = configFlags(proxy, [claims.rule], {
        pubsub: { project: pubsub.project },
        journal: { topic: 'journal', receiptsTopic: 'receipts' },
      });
      const run = (...args: string[]) => reclaim([...args, ...flags], { env: pubsub.env });
      await run('sweep', '-n', namespace, '--apply');

      // A subscription joins messages with newlines, ends a file without one, and may deliver a message twice.
      const bucket = tempDir();
      for (const [topic, suffix] of [
        ['journal', '.jsonl'],
        ['receipts', '.jsonl.receipts'],
      ] as const) {
        const lines = (await pubsub.pull(topic)).map(({ data }) => data);
        expect(lines).toHaveLength(3);
        writeTemp(`2026-07-10/23_59_01Z_${randomUUID()}${suffix}`, lines.slice(1).join('\n'), bucket);
        writeTemp(`2026-07-11/00_00_02Z_${randomUUID()}${suffix}`, lines.slice(0, 2).join('\n'), bucket);
      }

      const [history, explained, unfetched] = await Promise.all([
        run('history', bucket, '--by', 'trigger', '-o', 'json'),
        run('explain', `${CLAIM}/httpproxy-a`, '-n', namespace, '--journal', bucket),
        run('history'),
      ]);
      expect(JSON.parse(history.stdout)).toEqual({
        version: 1,
        counts: { released: 2, notWritten: 1 },
        groups: [{ key: 'cli', count: 2 }],
      });
      expect(explained.stdout).toContain('it was deleted at');
      expect(unfetched).toMatchObject({ code: 2, stderr: expect.stringContaining('fetch its bucket') });

      expect((await run('restore', bucket, '--apply')).code).toBe(0);
      expect(await claims.standing(cluster, namespace)).toEqual(['a', 'b', 'live']);
      const stored = await eventually(() => pubsub.pull('receipts'));
      expect(stored.map(({ data }) => JSON.parse(data).outcome)).toEqual(['restored', 'restored']);
    });
  });
});
