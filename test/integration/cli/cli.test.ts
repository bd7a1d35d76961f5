import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, onTestFinished } from 'vitest';
import { withPreset } from '../../../shared/config/presets.js';
import {
  AS_TERMINAL,
  eventually,
  orphan,
  ownCrds,
  pod,
  QUOTA_API,
  reclaim,
  spawnReclaim,
  startBucketController,
  startProxy,
  tempDir,
  writeTemp,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { configFlags, fullQuota, rowsOf, staleBundle, wrongTotal } from './cli-stories.js';
import { isWrite, journalAt } from '../harness.js';

const ESCAPE = '\x1b[';

describeWith(['cluster'], 'reclaim sweep', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  afterEach(() => proxy.reset());

  const options = (env?: object) => ({ env: { KUBECONFIG: proxy.kubeconfig, ...env } });
  const sweep = (ns: string, args: string[] = [], env?: object) => reclaim(['sweep', '-n', ns, ...args], options(env));
  const claimsIn = (ns: string) => cluster.list(QUOTA_API, 'ResourceClaim', ns);
  const gauges = (stdout: string) =>
    rowsOf(stdout)
      .find(([label]) => label?.includes('httpproxies for'))
      ?.slice(1);

  it('needs no config, writes nothing, and shows what it would free', async () => {
    const ns = await cluster.namespace();
    await Promise.all([fullQuota(cluster, ns, 3, 7), staleBundle(cluster, ns)]);
    const { code, stdout, stderr } = await reclaim(['sweep'], options());

    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(rowsOf(stdout)).toContainEqual([
      ...['planned', 'milo-quota', ns, 'ResourceClaim/httpproxy-dead-0', '-'],
      `HTTPProxy ${ns}/dead-0 no longer exists`,
    ]);
    expect(gauges(stdout)).toEqual(['██████████', '10/10', '→', '███░░░░░░░', '3/10', 'would free 7']);
    expect(stdout).toMatch(/Checked 14 records: 9 planned, 5 live.\n.* frees 7 .*\nThis was a dry run. Add --apply/);
    expect(stdout).not.toContain(ESCAPE);
    expect(proxy.requests.filter(isWrite)).toEqual([]);
  });

  it('shows the quota falling, keeps a private journal, and prints an undo line that works', async () => {
    const ns = await cluster.namespace();
    await fullQuota(cluster, ns, 3, 7);
    const controller = await startBucketController(cluster);
    const state = tempDir();
    // Each read of the buckets waits for the controller, so that a busy machine can't make it seem to be down.
    proxy.intercept(({ path }) => path.endsWith('/allowancebuckets'), controller.sync);
    const flags = ['--apply', '--kubeconfig', proxy.kubeconfig];
    const { code, stdout, stderr } = await sweep(ns, flags, { XDG_STATE_HOME: state }).finally(controller.stop);

    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(gauges(stdout)).toEqual(['██████████', '10/10', '→', '███░░░░░░░', '3/10']);
    const journal = join(state, 'kube-reclaim/journal.jsonl');
    expect(journalAt(journal)).toHaveLength(7);
    expect(statSync(journal).mode & 0o777).toBe(0o600);

    const undo = /^To undo: reclaim (.+)$/m.exec(stdout)![1]!.split(' ');
    expect((await reclaim(undo)).stdout).toContain('7 planned');
  });

  it("warns when usage doesn't fall", async () => {
    const ns = await cluster.namespace();
    await fullQuota(cluster, ns, 1, 1);
    const { code, stdout, stderr } = await sweep(ns, ['--apply']);
    expect(gauges(stdout)).toEqual(['██████████', '2/2', '→', '██████████', '2/2']);
    expect(stderr).toMatch(/^warning: .*did not fall from 2, though 1 was released: is its quota controller running/);
    expect(code).toBe(0);
  });

  it("doesn't pass a guess off as a reading when the buckets can't be read again", async () => {
    const ns = await cluster.namespace();
    await fullQuota(cluster, ns, 1, 1);
    const refusal = proxy.intercept(
      ({ path }) => path.endsWith('/allowancebuckets') && proxy.requests.some(isWrite),
      (_request, actions) => actions.reply(403),
    );
    const { code, stdout, stderr } = await sweep(ns, ['--apply']);
    expect(refusal.hits).toBe(1);
    expect(gauges(stdout)).toEqual(['██████████', '2/2', 'released 1, and not read again']);
    expect(stderr).toContain('cannot read the buckets');
    expect(code).toBe(0);
  });

  it("draws HNC's tree with the true and the reported totals", async () => {
    await wrongTotal(cluster, 'orchard');
    const tree = [
      'HierarchicalResourceQuota orchard/budget',
      '  NAMESPACE          configmaps',
      '  orchard            1',
      '  ├─ orchard-apples  2',
      '  └─ orchard-pears   1',
      '  true total         4',
      '  reported           6',
    ].join('\n');
    expect((await sweep('orchard')).stdout).toContain(`${tree}\n`);
    expect((await sweep('orchard', ['--apply'])).stdout).toContain(`${tree} → 4\n`);
  });

  it('exits 1 when the brake holds, and goes on with --force', async () => {
    const ns = await cluster.namespace();
    await Promise.all(['a', 'b'].map((name) => orphan(cluster, ns, name)));
    const flags = [...configFlags(proxy, [{ preset: 'milo-quota', brake: { count: 1 } }]), '--apply'];
    expect(await sweep(ns, flags)).toMatchObject({ code: 1, stdout: expect.stringContaining('add --force') });
    expect(await claimsIn(ns)).toHaveLength(2);
    expect((await sweep(ns, [...flags, '--force'])).code).toBe(0);
    expect(await claimsIn(ns)).toEqual([]);
  });

  it.each([
    ['tuned', { preset: 'milo-quota' }],
    ['copied', withPreset('milo-quota', {}) as object],
  ])("narrows a config with --preset, which keeps the %s preset's mode: dry-run", async (_name, rule) => {
    const ns = await cluster.namespace();
    await Promise.all([orphan(cluster, ns, 'a'), staleBundle(cluster, ns)]);
    const config = configFlags(proxy, [{ ...rule, mode: 'dry-run' }, 'resource-bundle-state']);
    const { stdout } = await sweep(ns, [...config, '--preset', 'milo-quota', '--apply']);
    expect(stdout).toMatch(/: 1 planned.\n.*\nWhat is planned was not written, because of mode: dry-run/);
    expect(proxy.requests.filter(isWrite)).toEqual([]);
  });

  it("takes --journal over the config's, and a context with any name", async () => {
    const ns = await cluster.namespace();
    await orphan(cluster, ns, 'a');
    const context = 'arn:aws:eks:eu-west-1:1:cluster/Main';
    const kubeconfig = JSON.parse(readFileSync(proxy.kubeconfig, 'utf8'));
    kubeconfig.contexts.push({ ...kubeconfig.contexts[0], name: context });
    const journal = join(tempDir(), 'own.jsonl');
    const flags = [
      ...configFlags(proxy, ['milo-quota'], { clusters: [] }),
      ...['--kubeconfig', writeTemp('kubeconfig', kubeconfig), '--context', context],
    ];
    expect((await sweep(ns, [...flags, '--journal', journal, '--apply'])).code).toBe(0);
    expect(journalAt(journal)).toMatchObject([{ cluster: context }]);
    expect((await reclaim(['restore', journal, ...flags])).stdout).toContain('1 planned');
  });

  it('lists live records with --all, as JSON', async () => {
    const ns = await cluster.namespace();
    await fullQuota(cluster, ns, 1, 1);
    const report = JSON.parse((await sweep(ns, ['--all', '-o', 'json'])).stdout);
    expect(report).toMatchObject({
      ...{ version: 1, ok: true, dryRun: true, errors: [] },
      findings: [{ outcome: 'planned' }, { outcome: 'live' }],
      buckets: [{ before: 2, limit: 2, freed: 1 }],
    });
  });

  it("says which presets it skipped, as their holder isn't served", async () => {
    const definition = ownCrds.find(({ spec }) => spec.group === 'k8splugin.io')!;
    await cluster.delete(definition);
    onTestFinished(() => cluster.installCrds([definition]));
    await eventually(async () => !(await cluster.exists(definition)));
    await eventually(
      async () => !JSON.stringify((await cluster.request('GET', '/apis')).body).includes('k8splugin.io'),
    );
    const { code, stdout } = await sweep('default');
    expect(stdout).toBe(
      'Found no records to check in namespace default.\n' +
        'Skipped resource-bundle-state in lab: ResourceBundleState.k8splugin.io is not served.\n',
    );
    expect(code).toBe(0);
  });

  describe('on a terminal', () => {
    it.each([
      [{}, true],
      [{ NO_COLOR: '1' }, false],
      [{ TERM: 'dumb' }, false],
    ])('with %o, colour is %s', async (env, coloured) => {
      const ns = await cluster.namespace();
      await orphan(cluster, ns, 'a');
      const { stdout } = await sweep(ns, [], { NODE_OPTIONS: AS_TERMINAL, ...env });
      expect(stdout).toContain('planned');
      expect(stdout.includes(ESCAPE)).toBe(coloured);
    });

    /** Starts a sweep of 20 claims, and returns while its first deletion is held at the proxy. */
    async function stalledSweep() {
      const ns = await cluster.namespace();
      await fullQuota(cluster, ns, 0, 20);
      let resume!: () => void;
      const resumed = new Promise<void>((resolve) => (resume = resolve));
      const stall = proxy.intercept(
        ({ method }) => method === 'DELETE',
        () => resumed,
      );
      const config = configFlags(proxy, ['milo-quota'], { concurrency: 1, requestTimeout: '2m' });
      const child = spawnReclaim(['sweep', '-n', ns, '--apply', ...config], {
        env: { NODE_OPTIONS: AS_TERMINAL, NO_COLOR: '1' },
      });
      await eventually(() => stall.hits > 0);
      const interrupt = async () => {
        child.kill('SIGINT');
        await eventually(() => child.stderr.includes('Press Ctrl-C again'));
      };
      return { ns, child, resume, interrupt };
    }

    it('shows progress, and at Ctrl-C finishes the write in flight and reports what was done', async () => {
      const { ns, child, resume, interrupt } = await stalledSweep();
      await eventually(() => child.stderr.includes('Working for'));
      await interrupt();
      resume();
      const { code, stdout, stderr } = await child.done;

      const left = (await claimsIn(ns)).length;
      expect(left).toBeGreaterThan(0);
      expect(stdout).toContain(`Checked 20 records: ${20 - left} released, ${left} waiting.`);
      expect(stdout).not.toContain('would free');
      expect(stderr).toContain('Sweeping lab\n');
      expect(stderr).toContain('error: stopped before the end: interrupted');
      expect(stderr).not.toContain('warning');
      expect(code).toBe(1);
    });

    it('quits at once at a second Ctrl-C', async () => {
      const { child, resume, interrupt } = await stalledSweep();
      await interrupt();
      child.kill('SIGINT');
      expect((await child.done.finally(resume)).code).toBe(130);
    });
  });
});

describeWith(['cluster'], "reclaim sweep, on a cluster with none of the presets' systems", () => {
  const cluster = useCluster({ crds: [] });

  it('points to scan', async () => {
    await cluster.create(pod(await cluster.namespace(), 'web'));
    const { code, stdout } = await reclaim(['sweep'], { env: { KUBECONFIG: cluster.kubeconfig } });
    expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringContaining('run reclaim scan') });
  });
});
