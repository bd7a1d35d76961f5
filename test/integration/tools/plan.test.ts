import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import type { Report } from '../../../shared/report/report.js';
import { planFrom, runPlan } from '../../../shared/tools/plan.js';
import { httpProxy, reclaim, startProxy, writeTemp } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { configFlags, fullQuota } from '../cli/cli-stories.js';
import { configFor, isWrite, journalAt, outcomes } from '../harness.js';
import { claims, entries, impatient, scenes, writes } from '../scenes.js';
import { serve } from '../queue/events.support.js';
import { finalizedPods, roster, withOwner } from '../user-rules.js';

describeWith(['cluster'], 'a plan', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  beforeEach(async () => void (namespace = await cluster.namespace()));
  afterEach(() => proxy.reset());

  /** The product in this process, confined to the test's namespace. */
  function planner(...rules: object[]) {
    const product = impatient(proxy, rules);
    return {
      ...product,
      plan: () => product.sweep({ namespace }, { apply: false }),
      apply: (saved: readonly unknown[], force = false) =>
        runPlan(product.runtime, planFrom(saved, 'plan.json'), { namespace }, { apply: true, force }),
    };
  }
  const idsOf = ({ findings }: Report) => findings.map(({ id }) => id);
  const setMembers = (members: unknown[]) =>
    cluster.patch(roster(namespace, 'roster', []), { status: { members } }, 'status');
  const members = async () => (await cluster.get(roster(namespace, 'roster', [])))!.status.members;

  it('releases the 7 that were reviewed, and not the eighth', async () => {
    await fullQuota(cluster, namespace, 3, 7);
    const sweep = (flags: string[], input?: string) =>
      reclaim(['sweep', '-n', namespace, ...flags], { env: { KUBECONFIG: proxy.kubeconfig }, input });
    const plan = (await sweep(['-o', 'json'])).stdout;
    expect(JSON.parse(plan).findings[0].owners).toMatchObject([{ kind: 'HTTPProxy', namespace, name: 'dead-0' }]);
    await cluster.delete(httpProxy(namespace, 'live-0'));

    expect((await sweep(['--plan', '-'], plan)).stdout).toContain('Checked 7 records: 7 planned.');
    expect(proxy.requests.filter(isWrite)).toEqual([]);
    const applied = await sweep(['--plan', writeTemp('plan.json', plan), '--apply']);
    expect(applied).toMatchObject({ code: 0, stdout: expect.stringContaining('Checked 7 records: 7 released.') });
    expect(await claims.standing(cluster, namespace)).toEqual(['live-0', 'live-1', 'live-2']);

    const again = await sweep(['--plan', '-', '--apply'], plan);
    expect(again).toMatchObject({ code: 0, stdout: expect.stringContaining('7 findings no longer apply') });
    expect(again.stderr).toContain(`the plan's ResourceClaim ${namespace}/httpproxy-dead-0 no longer applies`);
  });

  it.each(scenes)('names a $type record alike in each run, and releases it', async (scene) => {
    await scene.arrange(cluster, namespace);
    const product = planner(scene.rule);
    const plan = await product.plan();
    expect(plan.findings).toMatchObject([{ outcome: 'planned', id: expect.any(String), owners: expect.any(Array) }]);

    const applied = await product.apply([plan]);
    expect(applied).toMatchObject({ ok: true, lapsed: [], findings: [{ outcome: scene.done }] });
    expect(idsOf(applied)).toEqual(idsOf(plan));
    expect(await scene.standing(cluster, namespace)).toEqual(['live']);
  });

  it('follows entries that have moved, and leaves what now lies in their places', async () => {
    await entries.arrange(cluster, namespace, ['a', 'b']);
    const product = planner(entries.rule);
    const plan = await product.plan();
    await setMembers(['new', 'live', 'b', 'newer', 'a']);
    expect((await product.apply([plan])).counts).toEqual({ checked: 2, released: 2 });
    expect(await members()).toEqual(['new', 'live', 'newer']);
  });

  it('judges each finding afresh, and says which have lapsed', async () => {
    const replaced = await claims.arrange(cluster, namespace, ['replaced', 'back', 'due']);
    const product = planner(claims.rule);
    const plan = await product.plan();
    await cluster.create(httpProxy(namespace, 'back'));
    await cluster.delete(replaced);
    await cluster.create({ ...replaced, metadata: { ...replaced.metadata, uid: null, resourceVersion: null } });

    const applied = await product.apply([plan]);
    expect(outcomes(applied)).toEqual({ 'httpproxy-due': 'released', 'httpproxy-back': 'kept' });
    expect(applied.lapsed).toEqual([plan.findings[0]!.id, plan.findings[2]!.id]);
    expect(applied.warnings).toMatchObject([{ message: expect.stringContaining('httpproxy-replaced no longer') }]);
    expect(await claims.standing(cluster, namespace)).toEqual(['back', 'live', 'replaced']);
  });

  it('takes nothing that was only waiting or kept when it was made', async () => {
    const claim = await claims.arrange(cluster, namespace);
    const mark = (keep: string | null) =>
      cluster.patch(claim, { metadata: { annotations: { 'kube-reclaim/keep': keep } } });
    await mark('true');
    const product = planner(claims.rule);
    const plan = await product.plan();
    await mark(null);
    expect(await product.apply([plan])).toMatchObject({
      counts: { checked: 0 },
      warnings: [{ message: 'the plan has no finding that is planned or held' }],
    });
    expect(proxy.requests.filter(isWrite)).toEqual([]);
  });

  it("calls nothing lapsed that it couldn't read", async () => {
    await claims.arrange(cluster, namespace);
    const product = planner(claims.rule);
    const plan = await product.plan();
    proxy.intercept(
      ({ path }) => path.endsWith('/resourceclaims'),
      (_request, actions) => actions.reply(403),
    );
    expect(await product.apply([plan])).toMatchObject({ ok: false, lapsed: [] });
  });

  it('leaves the brake on, and with force releases only what was held', async () => {
    await claims.arrange(cluster, namespace, ['a', 'b', 'c']);
    const product = planner({ ...claims.rule, brake: { count: 2 } });
    const plan = await product.plan();
    await cluster.delete(httpProxy(namespace, 'live'));
    expect((await product.apply([plan])).counts).toEqual({ checked: 3, held: 3 });
    expect((await product.apply([plan], true)).counts).toEqual({ checked: 3, released: 3 });
    expect(await claims.standing(cluster, namespace)).toEqual(['live']);
  });

  it('keeps a releaseFirst finalizer while an entry that must go first is not in it', async () => {
    const pod = await cluster.create(finalizedPods.pod(namespace, 'probe'));
    await cluster.create(roster(namespace, 'roster', ['probe']));
    await cluster.delete(pod);
    const product = planner(finalizedPods.ledger, finalizedPods.finalizer);
    const plan = await product.plan();

    const partial = await product.apply(plan.findings.filter(({ rule }) => rule === 'forget'));
    expect(outcomes(partial)).toEqual({ probe: 'waiting', roster: 'kept' });
    expect(proxy.requests.filter(isWrite)).toEqual([]);
    expect(outcomes(await product.apply([plan]))).toEqual({ probe: 'released', roster: 'released' });
  });

  describe('of entries that share an owner', () => {
    const rule = withOwner(entries, { name: { cel: 'entry.owner' } });
    const [http, https, live] = [{ owner: 'dead', port: 80 }, { owner: 'dead', port: 443 }, { owner: 'live' }];
    beforeEach(async () => {
      await entries.arrange(cluster, namespace);
      await setMembers([http, live, https]);
    });

    it('tells them apart wherever they move, and restore brings back the one that went', async () => {
      const product = planner(rule);
      const plan = await product.plan();
      expect(new Set(idsOf(plan)).size).toBe(2);
      await setMembers([https, http, live]);
      expect((await product.apply([plan.findings[0]])).counts).toEqual({ checked: 1, released: 1 });
      expect(await members()).toEqual([https, live]);

      const { stdout } = await reclaim([
        ...['restore', product.config.journal.file, '--apply'],
        ...configFlags(proxy, [rule]),
      ]);
      expect(stdout).toContain('1 restored');
      expect(await members()).toEqual([https, http, live]);
    });

    it('releases all that it names, and no copy that was added since', async () => {
      await setMembers([http, live, http, https]);
      const product = planner(rule);
      const plan = await product.plan();
      await setMembers([http, http, http, https, live]);
      expect((await product.apply([plan])).counts).toEqual({ checked: 3, released: 3 });
      expect(await members()).toEqual([http, live]);
    });

    it('knows that one went although the reply was lost', async () => {
      const product = planner(rule);
      const plan = await product.plan();
      const lose = proxy.intercept(
        writes('rosters'),
        async (_request, actions) => {
          await actions.forward();
          actions.drop();
        },
        { times: 1 },
      );
      expect(await product.apply([plan.findings[0]])).toMatchObject({ counts: { released: 1 }, lapsed: [] });
      expect(lose.hits).toBe(1);
      expect(await members()).toEqual([live, https]);
      expect(journalAt(`${product.config.journal.file}.receipts`)).toMatchObject([{ written: 'unknown' }]);
    });
  });

  it("is refused under another cluster's or rule's config", async () => {
    await claims.arrange(cluster, namespace);
    const plan = await planner(claims.rule).plan();
    await expect(planner(entries.rule).apply([plan])).rejects.toThrow('the plan names the rule milo-quota');
    await expect(planner(claims.rule).apply([{ ...plan.findings[0], cluster: 'prod' }])).rejects.toThrow(
      'the plan names the cluster prod, but the clusters are: lab',
    );
  });

  it.each([
    ['an empty file', '', 'it is empty'],
    ['the table', 'OUTCOME  RULE\nplanned  milo-quota\n', 'line 1: not a JSON object'],
    ['half a report', '{\n  "version": 1,\n  "findings": [\n', 'cut short'],
  ])('stops at %s, before any request', async (_name, input, cause) => {
    const exit = await reclaim(['sweep', '--plan', '-', '--apply'], { env: { KUBECONFIG: proxy.kubeconfig }, input });
    expect(exit).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
    expect(proxy.requests).toEqual([]);
  });

  it('is applied by admin, as the ids in only', async () => {
    await claims.arrange(cluster, namespace, ['a', 'b']);
    const admin = await serve('admin', { config: configFor(proxy, [claims.rule]) });
    const call = async (body: object): Promise<Report> => (await admin.post({ namespace, ...body })).body;
    const [a] = idsOf(await call({}));

    expect((await call({ apply: true, only: [] })).counts).toEqual({ checked: 0 });
    expect((await call({ apply: true, only: [a], async: true })).errors[0]!.message).toContain('only and async');
    expect(proxy.requests.filter(isWrite)).toEqual([]);
    expect(await call({ apply: true, only: [a, 'unheard-of'] })).toMatchObject({
      counts: { checked: 1, released: 1 },
      lapsed: ['unheard-of'],
    });
    expect(await claims.standing(cluster, namespace)).toEqual(['b', 'live']);
  });

  it('is not needed for one holder, which --name selects', async () => {
    await claims.arrange(cluster, namespace, ['a', 'b']);
    const args = ['sweep', '-n', namespace, '--name', 'httpproxy-b', '--apply'];
    expect((await reclaim(args, { env: { KUBECONFIG: proxy.kubeconfig } })).code).toBe(0);
    expect(await claims.standing(cluster, namespace)).toEqual(['a', 'live']);
  });
});
