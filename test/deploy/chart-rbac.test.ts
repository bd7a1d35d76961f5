import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Document, isSeq, visit } from 'yaml';
import { defineConfig } from '../../shared/config/load.js';
import { presetNames } from '../../shared/config/presets.js';
import { createRuntime, type Runtime } from '../../shared/reconcile/runtime.js';
import { rbacForScan } from '../../shared/scan/role.js';
import { type Rbac, rbacFor } from '../../shared/tools/rbac.js';
import { ownCrds, projectRoot, systemCrds } from '../sandbox/index.js';
import { describeWith, useCluster } from '../sandbox/suite.js';

const HEADER = ` What \`reclaim rbac\` prints, for the chart to choose from. Don't edit it: run \`npm run chart:rbac\`.
 A preset's rules stand under their namespace: "" for the ClusterRole, and "included" for each of its namespaces.include.`;

const STATE = 'kube-reclaim';
const users = ['anyone'];

describeWith(['cluster'], "the chart's rbac.yaml", () => {
  const cluster = useCluster({ crds: [] });

  /** Each role's rules, by its namespace. */
  async function roles(config: object, print: (runtime: Runtime) => Promise<Rbac>): Promise<Record<string, object[]>> {
    const runtime = createRuntime(defineConfig({ clusters: [cluster.config()], ...config }));
    const { objects } = await print(runtime).finally(runtime.close);
    return Object.fromEntries(
      objects.flatMap(({ metadata, rules }: any) => (rules ? [[metadata.namespace ?? '', rules]] : [])),
    );
  }
  const forScan = (config: object, leaderElect = false) =>
    roles(config, (runtime) => rbacForScan(runtime, { users, withSecrets: true, leaderElect }));

  it('is what `reclaim rbac` prints today; if not, run `npm run chart:rbac`', async () => {
    // Before any CRD is there, so that the scan gets Kubernetes' own kinds.
    const { '': scan, [STATE]: lease } = await forScan({}, true);
    const { [STATE]: state } = await forScan({ notify: [{ type: 'slack', urlEnv: 'URL' }] });
    await cluster.installCrds([...ownCrds, ...systemCrds]);

    async function forRule(rule: object, readOnly: boolean) {
      const { [STATE]: memory = [], ...others } = await roles({ rules: [rule] }, (runtime) =>
        rbacFor(runtime, {}, { users, readOnly }),
      );
      // The chart grants `state` to every rule that may write, and the scan's `get` serves a dry run.
      expect(readOnly ? scan : state).toEqual(
        expect.arrayContaining(memory.map((rule: any) => ({ ...rule, verbs: expect.arrayContaining(rule.verbs) }))),
      );
      return others;
    }
    const presets: Record<string, object> = {};
    for (const preset of presetNames()) {
      presets[preset] = {
        dryRun: await forRule({ preset }, true),
        enforce: await forRule({ preset }, false),
        narrowed: await forRule({ preset, namespaces: { include: ['included'] } }, false),
      };
    }

    const document = new Document({ scan, lease, state, presets }, { version: '1.1' });
    visit(document, { Map: (_key, map, path) => void (map.flow = isSeq(path.at(-1))) });
    document.commentBefore = HEADER;
    await expect(
      document.toString({ lineWidth: 0, flowCollectionPadding: false, directives: false }),
    ).toMatchFileSnapshot(join(projectRoot, 'infra/chart/rbac.yaml'));
  });
});
