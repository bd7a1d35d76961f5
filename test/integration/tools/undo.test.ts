import { appendFileSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { gkeLogEntry, orphan, reclaim, startProxy, tempDir, writeTemp } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { applyRbac, configFlags } from '../cli/cli-stories.js';
import { AT_ONCE, isWrite } from '../harness.js';
import { claims, entries, finalizers, impatient, totals } from '../scenes.js';

describeWith(['cluster'], 'undoing a release', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  beforeEach(async () => void (namespace = await cluster.namespace()));
  afterEach(() => proxy.reset());

  async function swept(...rules: object[]): Promise<string> {
    const product = impatient(cluster, rules);
    await product.sweep({ namespace });
    return product.config.journal.file;
  }
  async function restore(...args: string[]) {
    const { code, stdout } = await reclaim(['restore', ...args, '--apply', '-o', 'json']);
    const report = JSON.parse(stdout);
    return { code, ...report, warnings: report.warnings.map(({ message }: any) => message).join('\n') };
  }

  it.each([
    ['with its receipts', false],
    ['without them', true],
  ])('keeps the order of a list after an event that arrived twice, %s', async (_name, loseReceipts) => {
    const namespaces = ['a', 'default', 'c', 'kube-system'];
    const metadata = { name: namespace };
    const team = await cluster.create({ apiVersion: 'example.com/v1', kind: 'Team', metadata, status: { namespaces } });
    onTestFinished(() => cluster.delete(team));
    const ledgers = [{ path: 'status.namespaces', owner: { kind: 'Namespace', name: { cel: 'entry' } } }];
    const rule = {
      name: 'teams',
      type: 'entries',
      ...AT_ONCE,
      holder: { group: 'example.com', kind: 'Team' },
      ledgers,
    };
    const product = impatient(proxy, [rule]);
    const other = impatient(cluster, [rule], { journal: product.config.journal });
    const deletion = (name: string) => gkeLogEntry({ resource: 'namespaces', name });
    // In another instance, the repeat and the next event overtake the first delivery, whose stale write is journaled last.
    proxy.intercept(
      ({ path }) => path === '/api/v1/namespaces/a',
      () => other.event(deletion('a')).then(() => other.event(deletion('c'))),
      {
        times: 1,
      },
    );
    await product.event(deletion('a'));
    expect(product.journal()).toHaveLength(3);

    const { file } = product.config.journal;
    if (loseReceipts) rmSync(`${file}.receipts`);
    expect((await restore(file, ...configFlags(cluster, [rule]))).counts).toEqual({ checked: 2, restored: 2 });
    expect((await cluster.get(team))!.status).toEqual({ namespaces });
  });

  describe('as an identity that is no administrator', () => {
    const rules = [claims.rule, entries.rule, finalizers.rule];
    const asUser = () =>
      configFlags({ config: () => cluster.config({ tokenFile: cluster.user('reclaimer').tokenFile }) }, rules);
    async function grant(edit = (yaml: string) => yaml): Promise<string> {
      const { stdout } = await reclaim(['rbac', '--user', 'reclaimer', '--restore', ...configFlags(cluster, rules)]);
      const revoke = await applyRbac(cluster, edit(stdout));
      onTestFinished(async () => void (await revoke()));
      return stdout;
    }

    it('needs only what rbac --restore prints, and puts a status back', async () => {
      const claim = await orphan(cluster, namespace, 'granted');
      await entries.arrange(cluster, namespace);
      expect(await grant()).not.toMatch(/delete|list|widgets/);

      const report = await restore(await swept(...rules), ...asUser());
      expect(report).toMatchObject({ code: 0, counts: { checked: 2, restored: 2 } });
      expect(report.warnings).not.toMatch(/status|Event/);
      expect(claim.status.conditions).toHaveLength(1);
      expect((await cluster.get(claim))!.status).toEqual(claim.status);
      expect(await entries.standing(cluster, namespace)).toEqual(['dead', 'live']);
    });

    it("says so where it may not write a claim's status", async () => {
      const claim = await orphan(cluster, namespace, 'granted');
      await grant((yaml) => yaml.replace('resourceclaims/status', 'resourceclaims/scale'));
      const report = await restore(await swept(...rules), ...asUser());
      expect(report).toMatchObject({ code: 0, counts: { restored: 1 } });
      expect(report.warnings).toContain(
        'its status was not put back: this identity may not patch resourceclaims/status',
      );
      expect((await cluster.get(claim))!.status).toBeUndefined();
    });
  });

  it('leaves the status that a controller has written first', async () => {
    const claim = await orphan(cluster, namespace, 'granted');
    const status = { conditions: [{ type: 'Granted', status: 'False' }] };
    proxy.intercept(
      ({ method, path }) => method === 'PATCH' && path.endsWith('/status'),
      () => cluster.patch(claim, { status }, 'status'),
      { times: 1 },
    );
    const report = await restore(await swept(claims.rule), ...configFlags(proxy, [claims.rule]));
    expect(report.warnings).toContain('its controller has already written a new one');
    expect((await cluster.get(claim))!.status).toEqual(status);
  });

  it('with --apply under mode: dry-run is refused', async () => {
    await claims.arrange(cluster, namespace);
    const journal = await swept(claims.rule);
    const flags = configFlags(proxy, [claims.rule], { mode: 'dry-run' });
    expect(await reclaim(['restore', journal, '--apply', ...flags])).toMatchObject({ code: 2, stdout: '' });
    expect(proxy.requests.filter(isWrite)).toEqual([]);
  });

  it.each([
    [claims, true],
    [finalizers, false],
    [totals, false],
  ])('is offered after a sweep only if it is possible: $0.type', async (scene, isOffered) => {
    await scene.arrange(cluster, namespace);
    const flags = configFlags(cluster, [{ ...scene.rule, confirmAfter: '0s' }]);
    const { stdout } = await reclaim(['sweep', '-n', namespace, '--apply', ...flags]);
    expect(stdout).toContain(`1 ${scene.done}`);
    expect(stdout.includes('To undo')).toBe(isOffered);
  });

  it('works from a journal, and replay from events, that are larger than the heap', async () => {
    await claims.arrange(cluster, namespace, ['a', 'b']);
    const flags = configFlags(cluster, [claims.rule]);
    const env = { NODE_OPTIONS: '--max-old-space-size=80' };
    const padding = 'x'.repeat(100_000);
    const large = (line: (index: number) => object): string => {
      const file = writeTemp('large.jsonl', '');
      onTestFinished(() => rmSync(file));
      for (let index = 0; index < 1200; index++) appendFileSync(file, `${JSON.stringify(line(index))}\n`);
      return file;
    };

    const events = large((index) => ({ ...gkeLogEntry({ namespace, name: index ? 'live' : 'a' }), padding }));
    const journal = join(tempDir(), 'journal.jsonl');
    expect((await reclaim(['replay', events, '--apply', '--journal', journal, ...flags], { env })).code).toBe(0);
    expect(await claims.standing(cluster, namespace)).toEqual(['b', 'live']);

    const record = JSON.parse(readFileSync(journal, 'utf8'));
    const attempts = large((index) => ({ ...record, id: `attempt-${index}`, padding }));
    const [restored, history] = await Promise.all([
      reclaim(['restore', attempts, '--run', record.runId, '--apply', ...flags], { env }),
      reclaim(['history', attempts, '--by', 'day'], { env }),
    ]);
    expect(restored).toMatchObject({ code: 0, stdout: expect.stringContaining('1 restored') });
    expect(history.stdout).toContain('1200 unconfirmed');
  });
});
