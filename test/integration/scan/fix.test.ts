import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { shellLine } from '../../../shared/format/shell.js';
import {
  type Cluster,
  configMap,
  eventually,
  heldWidget,
  type KubeObject,
  orphan,
  pod,
  projectRoot,
  startChild,
  startProxy,
  startStubbornHnc,
  tempDir,
  webhookConfiguration,
  writeTemp,
} from '../../sandbox/index.js';
import { describeWith, useCluster } from '../../sandbox/suite.js';
import { journalAt } from '../harness.js';
import { totals } from '../scenes.js';
import { deployment, grantOf } from './operators.js';
import { arm, armAndSweep, AT_ONCE, PATIENCE, run, suggest } from './support.js';

/** Runs `reclaim` on a real pseudo-terminal, by util-linux's `script`. A yes is typed ahead, which must answer nothing. */
function inTerminal({ kubeconfig }: Cluster, answers: string, ...args: string[]) {
  const line = shellLine([process.execPath, join(projectRoot, 'dist/reclaim.js'), ...args]);
  const typist = `echo y; n=0; for a in $2; do n=$((n+1)); until [ "$(grep -c y/N screen)" -ge $n ]; do sleep 0.1; done; echo $a; done`;
  const session = `touch screen; (${typist}) | script -qefc "$1" screen`;
  return startChild('sh', ['-c', session, 'sh', line, answers], { env: { KUBECONFIG: kubeconfig, NO_COLOR: '1' } })
    .done;
}

const lastLineOf = (text: string) =>
  stripVTControlCharacters(text)
    .trimEnd()
    .split(/[\r\n]/)
    .at(-1);

describeWith(['cluster'], 'cures', () => {
  const cluster = useCluster();

  async function stuck(namespace: string, name: string): Promise<KubeObject> {
    const widget = await cluster.create(heldWidget(namespace, name));
    await cluster.delete(widget);
    return widget;
  }

  it('are only shown without --apply, and are not carried out with nobody to ask', async () => {
    const namespace = await cluster.namespace();
    const widget = await stuck(namespace, 'w');
    const args = ['fix', 'widget/w', '-n', namespace, ...AT_ONCE];
    const { code, stdout } = await run(cluster, ...args);
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/^Step 1\. Remove the finalizer example.com\/cleanup from Widget .*risk/s),
    ]);
    expect(lastLineOf(stdout)).toBe(
      `  reclaim fix widget/w --stuck-for 0s --apply -n ${namespace} --kubeconfig ${cluster.kubeconfig} --context lab`,
    );
    expect(await run(cluster, ...args, '--apply')).toMatchObject({ code: 2, stderr: expect.stringContaining('--yes') });
    expect(await run(cluster, 'fix', 'widget/w', '-n', namespace, '--apply', '--yes')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('has not been stuck for long yet'),
    });
    expect(await cluster.exists(widget)).toBe(true);
  });

  it('call no object free that is still being deleted', async () => {
    const stopping = await cluster.create(pod(await cluster.namespace(), 'stopping', { spec: { nodeName: 'node' } }));
    await cluster.delete(stopping, { gracePeriodSeconds: 3600 });
    const { code, stdout } = await run(cluster, 'fix', 'pod/stopping', ...AT_ONCE, '--apply', '--yes');
    expect([code, stdout]).toEqual([1, expect.stringContaining('is not free')]);
  });

  /** A way to the cluster on which every read of this resource fails. */
  async function without(plural: string) {
    const proxy = await startProxy(cluster);
    onTestFinished(proxy.stop);
    proxy.intercept(
      ({ path }) => path.includes(`/${plural}`),
      (_request, { reply }) => reply(403, {}),
    );
    return proxy;
  }

  it('call no object free that the scan could not judge', async () => {
    const hooks = await cluster.create(webhookConfiguration('unjudged', await cluster.namespace()));
    onTestFinished(async () => void (await cluster.delete(hooks)));
    const args = ['fix', 'validatingwebhookconfiguration/unjudged', ...AT_ONCE, '--apply', '--yes'];
    const { code, stdout } = await run(await without('services'), ...args);
    expect([code, stdout]).toEqual([1, expect.stringContaining('may not be free, as the scan is incomplete')]);
  });

  it('are explained with the true reason why the object was not found', async () => {
    const namespaces = [await cluster.namespace(), await cluster.namespace()];
    const twins = await Promise.all(namespaces.map((namespace) => stuck(namespace, 'twin')));
    expect((await run(cluster, 'explain', 'widget/twin')).stderr).toContain('choose with -n');
    const refused = await run(await without('widgets'), 'explain', 'widget/twin', '-n', namespaces[0]);
    expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining('403')]);
    for (const twin of twins) await cluster.patch(twin, { metadata: { finalizers: null } });
  });

  it("are explained with the scan's gaps also where a rule is about the object", async () => {
    const namespace = await cluster.namespace();
    const held = await cluster.create(pod(namespace, 'held', { metadata: { finalizers: ['example.com/hold'] } }));
    await cluster.delete(held);
    const { stdout } = await run(await without('secrets'), 'explain', 'pod/held', '-n', namespace, '-o', 'json');
    expect(JSON.parse(stdout)).toMatchObject({ findings: [{ rule: 'pie-probes' }], errors: [{ unread: 'Secret' }] });
    await cluster.patch(held, { metadata: { finalizers: null } });
  });

  it.runIf(process.platform === 'linux')(
    'are asked about one by one, and touch only what the object waits for',
    async () => {
      const namespace = await cluster.namespace();
      const [widget, bystander] = [await stuck(namespace, 'w'), await stuck(namespace, 'other')];
      const elsewhere = {
        name: 'elsewhere.example.com',
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'none' } },
      };
      const hooks = await cluster.create(webhookConfiguration('twin', namespace, {}, elsewhere));
      const journal = join(tempDir(), 'journal.jsonl');
      const args = ['fix', 'widget/w', '-n', namespace, ...AT_ONCE, '--apply', '--journal', journal];

      const declined = await inTerminal(cluster, 'y n', ...args);

      expect([declined.code, lastLineOf(declined.stdout)]).toEqual([
        1,
        `Widget ${namespace}/w is not free, as a step was skipped.`,
      ]);
      expect((await cluster.get(hooks))!.webhooks).toMatchObject([{ name: elsewhere.name }]);

      const accepted = await inTerminal(cluster, 'yes', ...args);
      expect([accepted.code, lastLineOf(accepted.stdout)]).toEqual([0, `Widget ${namespace}/w is free, and gone.`]);
      expect(await Promise.all([widget, bystander].map(cluster.exists))).toEqual([false, true]);
      expect(journalAt(journal).map(({ action }) => action)).toEqual(['removeEntries', 'removeFinalizer']);
      await cluster.delete(hooks);
    },
  );

  it('of a preset need no --force, and spare what the scan did not show', async () => {
    const namespace = await cluster.namespace();
    const subjects = ['gone', 'goes-later'].map((name) => ({ kind: 'ServiceAccount', namespace, name }));
    const [, , { roleRef, apiVersion }] = grantOf('', namespace, 'view');
    const [account, binding] = await cluster.createAll([
      grantOf('', namespace, 'goes-later')[0],
      { apiVersion, kind: 'RoleBinding', metadata: { namespace, name: 'viewers' }, roleRef, subjects },
    ]);
    await orphan(cluster, namespace, 'shown');
    const suggested = await suggest(cluster, '-n', namespace);
    const unshown = await orphan(cluster, namespace, 'unshown');
    await cluster.delete(account);

    expect((await armAndSweep(cluster, suggested)).sort()).toEqual([
      'ResourceClaim/httpproxy-shown',
      'RoleBinding/viewers',
    ]);
    expect(await cluster.exists(unshown)).toBe(true);
    expect((await cluster.get(binding))!.subjects).toMatchObject([{ name: 'goes-later' }]);
  });

  it("go to the cluster that the scan's config named, and to no other", async () => {
    const namespace = await cluster.namespace();
    const widget = await stuck(namespace, 'w');
    const config = writeTemp('fleet.yaml', JSON.stringify({ clusters: [{ ...cluster.config(), name: 'far' }] }));
    const file = join(tempDir(), 'fixes.yaml');
    const nowhere = { kubeconfig: join(tempDir(), 'none') };
    const { stdout } = await run(nowhere, 'scan', '--config', config, '-n', namespace, ...AT_ONCE, '--suggest', file);
    const command = lastLineOf(stdout)!.trim();
    expect(command).toBe(`reclaim sweep --apply --config ${file} --cluster far`);

    const text = readFileSync(file, 'utf8');
    arm({ file, text: text.replace(/^( +cluster: ).*/m, '$1another') });
    expect((await run(nowhere, ...command.split(' ').slice(1))).stdout).toContain('--any-cluster');
    expect(await cluster.exists(widget)).toBe(true);
    arm({ file, text });
    expect(await run(nowhere, ...command.split(' ').slice(1))).toMatchObject({ code: 0 });
    expect(await cluster.exists(widget)).toBe(false);
  });

  it("are left to the user where they are the user's own rule's", async () => {
    const namespace = await cluster.namespace();
    await cluster.create(configMap(namespace, 'seat'));
    const rule = { name: 'seats', type: 'claim', holder: { kind: 'ConfigMap' }, owner: { kind: 'Pod', name: 'gone' } };
    const config = writeTemp(
      'reclaim.yaml',
      JSON.stringify({ rules: [{ ...rule, trusted: true, grace: { byName: '0s' } }] }),
    );
    const { stdout } = await run(cluster, 'scan', '--config', config, '-n', namespace, ...AT_ONCE, '-o', 'json');
    expect(JSON.parse(stdout).problems).toMatchObject([
      {
        type: 'stale-record',
        rule: 'seats',
        curable: false,
        command: expect.stringContaining(`sweep --rule seats -n ${namespace} --config ${config}`),
      },
    ]);
  });

  it("include the restart of HNC's Deployment, once it has written a total back", async () => {
    const namespace = await cluster.namespace();
    const total = await totals.arrange(cluster, namespace);
    const [controller] = await cluster.createAll([
      deployment(namespace, 'my-hnc'),
      ...grantOf('hnc.x-k8s.io', namespace, 'my-hnc'),
    ]);
    const hnc = await startStubbornHnc(cluster, total, { configmaps: '6' });
    try {
      const fixing = run(
        cluster,
        'fix',
        'hierarchicalresourcequota/total',
        '-n',
        namespace,
        ...AT_ONCE,
        '--apply',
        '--yes',
      );
      await eventually(async () => 'annotations' in (await cluster.get(controller))!.spec.template.metadata, PATIENCE);
      await hnc.setUsed({ configmaps: '4' });
      const { code, stdout } = await fixing;

      expect(stdout).toMatch(/^Step 1\. Correct the total.*^Step 2\. Restart Deployment \S+\/my-hnc/ms);
      expect([code, lastLineOf(stdout)]).toEqual([0, `HierarchicalResourceQuota ${namespace}/total is free.`]);
    } finally {
      await hnc.stop();
    }
  });
});
