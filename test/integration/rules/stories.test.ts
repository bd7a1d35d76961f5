import { describe, expect, it, onTestFinished } from 'vitest';
import { Api } from '../../../shared/cluster/api.js';
import { DEFAULT_PRESETS, presetNames } from '../../../shared/config/presets.js';
import { canUndo } from '../../../shared/rules/registry.js';
import { Watcher } from '../../../shared/controller/watch.js';
import { targetsIn } from '../../../shared/controller/watch-targets.js';
import { examine } from '../../../shared/tools/doctor.js';
import { explain } from '../../../shared/tools/explain.js';
import { rbacFor } from '../../../shared/tools/rbac.js';
import { type Cluster, eventually, gkeLogEntry, reclaim, startProxy } from '../../sandbox/index.js';
import { describeWith, useCluster } from '../../sandbox/suite.js';
import { applyRbac } from '../cli/cli-stories.js';
import { MINUTE, reclaimer } from '../harness.js';
import { documentedRule, type Plot, presetStories, ruleStories, storyCrds } from './stories.js';

const cases = [
  ...Object.entries(presetStories).map(([name, story]) => ({ name, story, rule: { preset: name } })),
  ...Object.entries(ruleStories).map(([name, story]) => ({ name, story, rule: documentedRule(name) })),
];
const { signal } = new AbortController();

it('each later preset has a story', () => {
  // resource-quota has tests of its own, beside the real quota controller.
  const told = [...DEFAULT_PRESETS, 'resource-quota'];
  expect(Object.keys(presetStories)).toEqual(presetNames().filter((name) => !told.includes(name)));
});

describeWith(['cluster'], 'one change leaves a record behind', () => {
  const cluster = useCluster({ crds: storyCrds });

  const stateOf = ({ holders, view = () => true }: Plot) =>
    Promise.all(holders.map(async (holder) => cluster.get(holder).then((now) => now && view(now))));

  describe.each(cases)('under $name', ({ story, rule }) => {
    function productAs(user: string, via: Pick<Cluster, 'config'> = cluster) {
      const server = { config: () => via.config({ tokenFile: cluster.user(user).tokenFile }) };
      const product = reclaimer(server, [{ ...rule, trusted: true, confirmAfter: '10ms' }]);
      product.advance(61 * MINUTE);
      return product;
    }

    /** Gives a user, by default `reclaimer`, what `rbac` prints, and nothing else. */
    async function grant(options: object = {}) {
      const { objects } = await rbacFor(
        productAs('admin').runtime,
        {},
        { users: ['reclaimer'], readOnly: false, signal, ...options },
      );
      onTestFinished(async () => void (await revoke()));
      const revoke = await applyRbac(cluster, objects.map((object) => JSON.stringify(object)).join('\n---\n'));
    }

    it('doctor, explain, a sweep and restore do their parts, with the rights that rbac prints', async () => {
      const plot = await story(cluster, await cluster.namespace());
      const before = await stateOf(plot);
      const product = productAs('reclaimer');
      const troubles = async () =>
        (await examine(product.runtime, {}, { readOnly: false }, signal)).filter(({ status }) => status !== 'pass');
      expect(await troubles()).toContainEqual(expect.objectContaining({ status: 'fail' }));
      await grant();
      expect(await troubles()).toEqual([]);

      expect(await product.sweep()).toMatchObject({ ok: true, findings: [] });
      await plot.change();

      const [{ apiVersion, kind, metadata }] = plot.holders;
      const group = apiVersion.includes('/') ? `.${apiVersion.split('/')[0]}` : '';
      const { findings } = await explain(
        product.runtime,
        kind + group,
        { namespace: metadata.namespace, name: metadata.name },
        signal,
      );
      expect(findings[0]).toMatchObject({
        outcome: 'planned',
        checks: expect.arrayContaining([expect.objectContaining({ passed: true })]),
      });
      expect(await stateOf(plot)).toEqual(before);

      const report = await product.sweep();
      expect(report).toMatchObject({ ok: true });
      expect(report.warnings).toBeUndefined();
      expect(await stateOf(plot)).toEqual(plot.after);

      if (!canUndo(product.runtime.rules[0].config)) return;
      await grant({ restore: true, users: ['user-0'] });
      const { code, stdout, stderr } = await reclaim(['restore', product.config.journal.file, '--apply'], {
        env: { KUBECONFIG: cluster.user('user-0').kubeconfig },
      });
      expect(code, stdout + stderr).toBe(0);
      expect(await stateOf(plot)).toEqual(before);
    });

    it('its event is enough', async () => {
      const plot = await story(cluster, await cluster.namespace());
      await plot.change();
      expect(await productAs('admin').event(gkeLogEntry(plot.call))).toMatchObject({ ok: true });
      expect(await stateOf(plot)).toEqual(plot.after);
    });

    it('the watch sees it', async () => {
      const plot = await story(cluster, await cluster.namespace());
      await grant();
      const proxy = await startProxy(cluster);
      onTestFinished(() => proxy.stop());
      const { runtime } = productAs('reclaimer', proxy);
      const [plane] = (await runtime.fleet.select(undefined, signal)).planes;
      const { targets } = await targetsIn(new Api(plane, { writable: false }), runtime.rules);
      const [stop, messages] = [new AbortController(), [] as string[]];
      const log = (_severity: string, message: string) => void messages.push(message);
      const done = new Watcher({ runtime, log, signal: stop.signal, enforce: true }, {}).run();
      try {
        await eventually(() => messages.filter((message) => message.startsWith('watching')).length === targets.length);
        // A change may take several calls, and no event tells of a pod's finishing. So the product reads only after the last.
        const changed = plot.change();
        proxy.intercept(
          () => true,
          () => changed,
        );
        await changed;
        await expect.poll(() => stateOf(plot), { timeout: 60_000 }).toEqual(plot.after);
      } finally {
        stop.abort();
      }
      expect((await done).errors).toEqual([]);
    });
  });
});
