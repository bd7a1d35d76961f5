import { afterEach, expect, it, onTestFinished } from 'vitest';
import { claimFor, crd, httpProxy, orphan, reclaim, startProxy } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { configFlags, fullQuota, rowsOf, staleBundle, strandedPod, wrongTotal } from '../cli/cli-stories.js';
import { isWrite } from '../harness.js';

const CLAIM = 'ResourceClaim.quota.miloapis.com';

describeWith(['cluster'], 'reclaim explain', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  afterEach(() => {
    expect(proxy.requests.filter(isWrite)).toEqual([]);
    proxy.reset();
  });

  const explain = (...args: string[]) => reclaim(['explain', ...args], { env: { KUBECONFIG: proxy.kubeconfig } });
  const answers = (stdout: string, word: string) => rowsOf(stdout).filter(([first]) => first === word);
  const verdicts = (stdout: string) => Array.from(stdout.matchAll(/→ (.*)/g), ([, verdict]) => verdict);

  it.each([CLAIM, 'resourceclaims.quota.miloapis.com'])('walks through the checks of a dead %s', async (kind) => {
    const ns = await cluster.namespace();
    await orphan(cluster, ns, 'a');
    const { code, stdout } = await explain(`${kind}/httpproxy-a`, '-n', ns);
    expect(answers(stdout, 'yes').length).toBeGreaterThan(5);
    expect(answers(stdout, 'no')).toEqual([]);
    expect(verdicts(stdout)).toEqual([
      `planned: HTTPProxy ${ns}/a no longer exists. A sweep with --apply would act on it.`,
    ]);
    expect(code).toBe(0);
  });

  const spared: [string, (ns: string) => Promise<unknown>, string, string][] = [
    [
      'a live owner',
      async (ns) => cluster.create(claimFor(await cluster.create(httpProxy(ns, 'a')))),
      'live',
      'exists',
    ],
    ['its youth', (ns) => cluster.create(claimFor(httpProxy(ns, 'a'))), 'waiting', 'must wait 5m'],
    [
      'a keep annotation',
      (ns) => orphan(cluster, ns, 'a', { metadata: { annotations: { 'kube-reclaim/keep': 'true' } } }),
      'kept',
      'annotated kube-reclaim/keep',
    ],
    [
      "the rule's selector",
      (ns) => orphan(cluster, ns, 'a', { metadata: { labels: { 'quota.miloapis.com/auto-created': null } } }),
      'kept',
      'quota.miloapis.com/auto-created=true',
    ],
    [
      "the rule's `when`",
      (ns) => orphan(cluster, ns, 'a', { metadata: { annotations: { 'quota.miloapis.com/created-by': null } } }),
      'kept',
      '`when` is false',
    ],
  ];

  it.each(spared)('stops at the check that spares a claim for %s', async (_name, create, outcome, answer) => {
    const ns = await cluster.namespace();
    await create(ns);
    const { code, stdout } = await explain(`${CLAIM}/httpproxy-a`, '-n', ns);
    expect(answers(stdout, 'no')).toEqual([['no', expect.stringMatching(/\?$/), expect.stringContaining(answer)]]);
    expect(stdout).toContain(`→ ${outcome}: `);
    expect(code).toBe(0);
  });

  it("doesn't promise a release that mode: dry-run forbids", async () => {
    const ns = await cluster.namespace();
    await orphan(cluster, ns, 'a');
    const config = configFlags(proxy, [{ preset: 'milo-quota', mode: 'dry-run' }]);
    const { stdout } = await explain(`${CLAIM}/httpproxy-a`, '-n', ns, ...config);
    expect(verdicts(stdout)).toEqual([expect.stringContaining('Nothing is written, because of mode: dry-run.')]);
  });

  it('explains each entry of a ledger, with the checks in JSON too', async () => {
    const ns = await cluster.namespace();
    await staleBundle(cluster, ns);
    const { findings } = JSON.parse((await explain('resourcebundlestate/shop', '-n', ns, '-o', 'json')).stdout);
    expect(findings.map(({ entry, outcome, checks }: any) => [entry, outcome, checks.at(-1).passed])).toEqual([
      ['status.configMapStatuses[1]', 'planned', true],
      ['status.configMapStatuses[3]', 'planned', true],
      ['status.configMapStatuses[0]', 'live', false],
      ['status.configMapStatuses[2]', 'live', false],
    ]);
  });

  it.each(['po', 'Pod.core'])('explains a finalizer on a %s', async (kind) => {
    const ns = await cluster.namespace();
    await strandedPod(cluster, ns);
    const { stdout } = await explain(`${kind}/probe`, '-n', ns);
    expect(verdicts(stdout)).toEqual([expect.stringMatching(/^waiting: it has been terminating .* must wait 10m$/)]);
  });

  it('says what holds a terminating object, although --rule leaves out the rule about its kind', async () => {
    const ns = await cluster.namespace();
    await strandedPod(cluster, ns);
    const { code, stdout } = await explain('pod/probe', '-n', ns, '--rule', 'milo-quota');
    expect([code, stdout]).toEqual([0, expect.stringContaining('pie.topolvm.io/pod')]);
  });

  it("takes a bare name for the core group's kind, as the printed commands do", async () => {
    const namesake = crd({ group: 'serving.example.com', kind: 'Pod' });
    await cluster.installCrds([namesake]);
    onTestFinished(async () => void (await cluster.delete(namesake)));
    const ns = await cluster.namespace();
    await strandedPod(cluster, ns);
    expect(verdicts((await explain('pod/probe', '-n', ns)).stdout)).toEqual([expect.stringMatching(/^waiting: /)]);
  });

  it('explains a total with its tree, and finds it without a namespace', async () => {
    await wrongTotal(cluster, 'orchard');
    const { stdout } = await explain('hierarchicalresourcequota/budget');
    expect(verdicts(stdout)).toEqual([expect.stringContaining('planned: configmaps reads 6 and is 4')]);
    expect(rowsOf(stdout)).toEqual(
      expect.arrayContaining([
        ['└─ orchard-pears', '1'],
        ['true total', '4'],
        ['reported', '6'],
      ]),
    );
  });

  it("lists the claims that fill a bucket, each with its owner's state", async () => {
    const [ns, other] = [await cluster.namespace(), await cluster.namespace()];
    const [{ bucket }] = await Promise.all([fullQuota(cluster, ns, 1, 1), fullQuota(cluster, other, 0, 1)]);
    await orphan(cluster, ns, 'by-hand', { metadata: { labels: { 'quota.miloapis.com/auto-created': null } } });
    const { code, stdout } = await explain(`AllowanceBucket/${bucket.metadata.name}`);

    expect(stdout).toMatch(/2 of 2[^]+Release 1 stale claim/);
    const claims = rowsOf(stdout).filter((row) => row[1] === 'milo-quota');
    expect(claims.map(([outcome, , , holder, reason]) => [outcome, holder, reason])).toEqual([
      ['planned', 'ResourceClaim/httpproxy-dead-0', `holds 1; HTTPProxy ${ns}/dead-0 no longer exists`],
      ['kept', 'ResourceClaim/httpproxy-by-hand', expect.stringMatching(/^holds 1; it lacks the labels/)],
      ['live', 'ResourceClaim/httpproxy-live-0', `holds 1; HTTPProxy ${ns}/live-0 exists`],
    ]);
    expect(code).toBe(0);
  });

  it("exits 1 when an owner can't be read", async () => {
    const ns = await cluster.namespace();
    await orphan(cluster, ns, 'a');
    const refusal = proxy.intercept(
      ({ path }) => path.includes('/httpproxies'),
      (_request, actions) => actions.reply(403),
    );
    const { code, stdout } = await explain(`${CLAIM}/httpproxy-a`, '-n', ns);
    expect(refusal.hits).toBeGreaterThan(0);
    expect(verdicts(stdout)).toEqual([expect.stringMatching(/^unknown: .*403/)]);
    expect(code).toBe(1);
  });

  it.each([
    ['resourceclaim/a', 2, `say ResourceClaim.resource.k8s.io or ${CLAIM}`],
    ['gadget/a', 2, 'no kind called "gadget" is served'],
    ['httpproxy/a', 2, 'no rule is about HTTPProxy.networking.datumapis.com'],
    [`${CLAIM}/absent`, 1, `there is no ${CLAIM} named absent`],
  ])('refuses %s with exit code %i', async (target, code, message) => {
    expect(await explain(target)).toMatchObject({ code, stdout: '', stderr: expect.stringContaining(message) });
  });
});
