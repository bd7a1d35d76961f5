import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import {
  createAuthority,
  eventually,
  freePort,
  ownCrds,
  pod,
  reclaim,
  tempDir,
  writeTemp,
} from '../../sandbox/index.js';
import { describeWith, useCluster, usePubSub } from '../../sandbox/suite.js';
import { applyRbac, configFlags } from '../cli/cli-stories.js';

describeWith(['cluster'], 'reclaim doctor', () => {
  const cluster = useCluster({
    crds: ownCrds.filter(({ spec }) => !['hnc.x-k8s.io', 'pie.topolvm.io'].includes(spec.group)),
  });
  const at = (overrides: object) => ({ config: () => cluster.config(overrides) });

  async function doctor(flags: string[], env?: Record<string, string>) {
    const { code, stdout } = await reclaim(['doctor', ...flags, '-o', 'json'], { env });
    const { ok, checks } = JSON.parse(stdout);
    expect(code).toBe(ok ? 0 : 1);
    const having = (wanted: string) => checks.filter(({ status }: any) => status === wanted);
    return { ok, failures: having('fail'), warnings: having('warn') };
  }
  const saying = (message: string, fix: string) => ({
    message: expect.stringContaining(message),
    fix: expect.stringContaining(fix),
  });

  it("needs no config, and only warns of a preset that isn't installed", async () => {
    const { code, stdout } = await reclaim(['doctor'], { env: { KUBECONFIG: cluster.kubeconfig } });
    expect(stdout).toContain('pass  lab: the server answers and accepts the credentials of admin\n');
    expect(stdout).toMatch(/^warn {2}hnc-quota in lab: .* is not served, so the preset is skipped here\n +fix: /m);
    expect(stdout).toMatch(/\nNo check failed\.\n$/);
    expect(code).toBe(0);
  });

  it("asks for no write on pods where pie isn't installed, and fails only once a pod depends on it", async () => {
    const flags = configFlags(cluster, ['pie-probes']);
    expect(await doctor(flags)).toMatchObject({
      ok: true,
      warnings: [saying('no record names it', 'leave the preset out')],
    });
    const { stdout } = await reclaim(['rbac', '--user', 'a', ...flags]);
    expect(stdout).toContain('resources: [pods]\n    verbs: [get, list, watch]\n');

    const metadata = { labels: { 'pie-probe': 'standard' }, finalizers: ['pie.topolvm.io/pod'] };
    await cluster.create(pod('default', 'probe', { metadata }));
    expect((await doctor(flags)).failures).toMatchObject([saying('PieProbe.pie.topolvm.io is not served', 'CRD')]);
  });

  const rule = { name: 'leases', type: 'claim', holder: { group: 'example.com', kind: 'SeatLease' } };
  const leases = { ...rule, owner: { group: 'apps', kind: 'Deployment', name: { cel: 'self.spec.workload' } } };
  const faults: [string, () => string[] | Promise<string[]>, string, string][] = [
    [
      'an unreachable cluster',
      async () => configFlags(at({ server: `https://127.0.0.1:${await freePort()}` }), [rule]),
      'ECONNREFUSED',
      "check the server's URL",
    ],
    [
      'a bad token',
      () => configFlags(at({ tokenFile: writeTemp('token', 'expired') }), [rule]),
      '401',
      'renew the token',
    ],
    ['a missing token', () => configFlags(at({ tokenFile: join(tempDir(), 'absent') }), [rule]), 'ENOENT', 'tokenFile'],
    [
      'the wrong CA',
      () => configFlags(at({ caFile: createAuthority(tempDir()).caFile }), [rule]),
      'certificate',
      'caFile',
    ],
    [
      "a holder kind that isn't served",
      () => configFlags(cluster, [{ ...rule, holder: { group: 'example.com', kind: 'SeatLeas' } }]),
      'SeatLeas.example.com is not served',
      'holder.kind',
    ],
    [
      "an owner kind that isn't served",
      () => configFlags(cluster, [{ ...rule, owner: { group: 'example.com', kind: 'Gadget', name: 'a' } }]),
      'Gadget.example.com is not served',
      'install its CRD',
    ],
    [
      'a journal that is a folder',
      () => [...configFlags(cluster, [rule]), '--journal', tempDir()],
      'a folder',
      '--journal',
    ],
    [
      'a journal below a file',
      () => [...configFlags(cluster, [rule]), '--journal', join(writeTemp('file', ''), 'journal.jsonl')],
      "can't be written",
      '--journal',
    ],
  ];

  it.each(faults)('finds %s', async (_name, flags, message, fix) => {
    expect((await doctor(await flags())).failures).toMatchObject([saying(message, fix)]);
  });

  it('finds a missing permission, and is content once its own advice is taken', async () => {
    const flags = configFlags(at({ tokenFile: cluster.user('reclaimer').tokenFile }), [leases]);
    const grant = async (...more: string[]) => {
      const { stdout } = await reclaim(['rbac', '--user', 'reclaimer', ...configFlags(cluster, [leases]), ...more]);
      await applyRbac(cluster, stdout);
    };

    const { stdout } = await reclaim(['doctor', ...flags, '--read-only']);
    expect(stdout).toContain('fail  leases in lab: missing permission to get, list, watch: seatleases.example.com, ');
    expect(stdout).toContain('reclaim rbac --user reclaimer --read-only --config ');
    expect(stdout.match(/^fail/gm)).toHaveLength(4);
    expect(stdout.match(/fix: /g)).toHaveLength(1);

    await grant('--read-only');
    expect(await doctor([...flags, '--read-only'])).toEqual({ ok: true, failures: [], warnings: [] });
    expect(await doctor(flags)).toMatchObject({
      failures: [
        saying('to create, delete: seatleases.example.com', 'reclaim rbac --user reclaimer --config '),
        saying('to create, patch: configmaps in namespace kube-reclaim', 'reclaim rbac'),
      ],
      warnings: [saying('create: events (a sweep works without it)', 'reclaim rbac')],
    });

    await grant();
    await eventually(async () => expect(await doctor(flags)).toEqual({ ok: true, failures: [], warnings: [] }));
  });

  it("fails on what a pause and the memory need, and quotes the user's name", async () => {
    const kubeconfig = JSON.parse(readFileSync(cluster.kubeconfig, 'utf8'));
    Object.assign(kubeconfig.users[0].user, { as: 'x;touch RAN' });
    const config = writeTemp('reclaim.json', { state: { namespace: 'absent' }, rules: [leases] });
    const flags = ['--config', config, '--kubeconfig', writeTemp('kubeconfig', kubeconfig), '--leader-elect'];
    const { failures } = await doctor(flags);
    const fix = `reclaim rbac --user 'x;touch RAN' --leader-elect --config ${config} --kubeconfig `;
    for (const lack of [/to get, list: namespaces/, /configmaps in namespace absent/, /leases.coordination.k8s.io in/])
      expect(failures).toContainEqual(
        expect.objectContaining({ message: expect.stringMatching(lack), fix: expect.stringContaining(fix) }),
      );
  });

  describeWith(['pubsub'], 'with topics', () => {
    const pubsub = usePubSub();
    const withTopics = async (topics: object, journal: string) => {
      await Promise.all(['events', 'shards', 'recheck', 'dead', 'journal'].map(pubsub.topic));
      const overrides = { pubsub: { project: pubsub.project, ...topics }, journal: { topic: journal } };
      return doctor(configFlags(cluster, [leases], overrides), pubsub.env);
    };

    it('passes when each has a subscription', async () => {
      expect(await withTopics({}, 'journal')).toEqual({ ok: true, failures: [], warnings: [] });
    });

    it('finds a missing topic', async () => {
      expect((await withTopics({ recheck: 'absent' }, 'journal')).failures).toMatchObject([
        saying(
          'absent (pubsub.recheck) does not exist',
          `gcloud pubsub topics create absent --project ${pubsub.project}`,
        ),
      ]);
    });

    it('finds a journal topic with no subscription', async () => {
      const url = `http://${pubsub.env.PUBSUB_EMULATOR_HOST}/v1/projects/${pubsub.project}/topics/unheard`;
      expect((await fetch(url, { method: 'PUT' })).ok).toBe(true);
      expect((await withTopics({}, 'unheard')).failures).toMatchObject([
        saying('unheard (journal.topic) has no subscription', 'gcloud pubsub subscriptions create'),
      ]);
    });
  });
});
