import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { ownCrds } from '../../sandbox/fixtures/crds.js';
import { auditEvent, orphan, projectRoot, reclaim, startCluster, writeTemp } from '../../sandbox/index.js';
import { describeWith, use } from '../../sandbox/suite.js';
import { configFor, reclaimer } from '../harness.js';
import { logged, serve } from '../queue/events.support.js';

const crds = ownCrds
  .filter(({ spec }) => spec.group !== 'hnc.x-k8s.io')
  .map((crd) =>
    JSON.parse(
      JSON.stringify(crd)
        .replaceAll('ResourceClaim', 'QuotaClaim')
        .replaceAll('resourceclaims', 'quotaclaims')
        .replaceAll('AllowanceBucket', 'QuotaBucket')
        .replaceAll('allowancebuckets', 'quotabuckets'),
    ),
  );

describeWith(['cluster'], 'a preset whose kind Milo has renamed', () => {
  const cluster = use(() => startCluster({ crds }));
  const warning = { rule: 'milo-quota', message: expect.stringMatching(/^ResourceClaim.* override holder.kind$/) };

  it("warns in a sweep and an event, unlike one whose system isn't installed", async () => {
    const { sweep, event } = reclaimer(cluster, ['milo-quota', 'hnc-quota']);
    const report = await sweep();
    expect(report).toMatchObject({ ok: true, warnings: [warning] });
    expect(report.skipped).toHaveLength(2);
    expect((await event(auditEvent({ namespace: 'default', name: 'a' }))).warnings).toMatchObject([warning]);
  });

  it.each([
    ['sweep', {}],
    ['watch', { seconds: 3 }],
  ])('warns in the log of %s', async (target, request) => {
    const served = await serve(target, { config: configFor(cluster, ['milo-quota']) });
    await served.post(request);
    expect(await logged(served, 'warning')).toMatchObject([{ severity: 'WARNING', ...warning }]);
  });

  it('releases again under the override that the docs give, once approved', async () => {
    const [, text] = /## Follow a renamed kind[^]*?```yaml\n([^]*?)```/.exec(
      readFileSync(join(projectRoot, 'docs/operations.md'), 'utf8'),
    )!;
    const { rules } = parse(text!);
    const claim = await orphan(cluster, 'default', 'a', { kind: 'QuotaClaim' });
    const { sweep } = reclaimer(cluster, rules);
    expect((await sweep()).counts).toEqual({ checked: 1, held: 1 });
    expect(await sweep({}, { force: true })).toMatchObject({ ok: true, counts: { released: 1 } });
    expect(await cluster.exists(claim)).toBe(false);
  });

  it('has doctor name the override', async () => {
    const config = writeTemp('reclaim.json', configFor(cluster, ['milo-quota']));
    expect((await reclaim(['doctor', '--config', config])).stdout).toMatch(/fix: .*override holder.kind/);
  });
});
