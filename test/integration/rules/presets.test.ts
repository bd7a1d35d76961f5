import { describe, expect, it, onTestFinished } from 'vitest';
import { rbacFor } from '../../../shared/tools/rbac.js';
import {
  batchJob,
  clusterQuota,
  deviceClaim,
  jobPod,
  type KubeObject,
  merge,
  pod,
  reclaim,
  roleBinding,
  serviceAccount,
  startControllerManager,
  startProxy,
  tempDir,
  volumeAttachment,
  workloadOf,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { applyRbac } from '../cli/cli-stories.js';
import { isWrite, MINUTE } from '../harness.js';
import { impatient, writes } from '../scenes.js';
import { ownedBy, presetStories, storyCrds } from './stories.js';

describeWith(['cluster'], 'the presets that must be asked for', () => {
  const cluster = useCluster({ crds: storyCrds });
  const proxy = use(() => startProxy(cluster));

  function sweep(preset: string, scope: object = {}, minutes = 11) {
    proxy.reset();
    const product = impatient(proxy, [{ preset, confirmAfter: '0s' }]);
    product.advance(minutes * MINUTE);
    return product.sweep(scope);
  }
  const command = (...args: string[]) =>
    reclaim([...args, '--kubeconfig', proxy.kubeconfig, '--journal', `${tempDir()}/journal`]);

  it('are no part of a sweep with no config, and exit 0 when they are named', async () => {
    const ns = await cluster.namespace();
    await cluster.create(serviceAccount(ns, 'live'));
    const subjects = [
      { kind: 'ServiceAccount', name: 'dead' },
      { kind: 'User', name: 'someone' },
      { kind: 'ServiceAccount', name: 'live' },
    ];
    const binding = await cluster.create(roleBinding(ns, 'admins', subjects));
    proxy.reset();

    expect((await command('sweep', '--apply')).code).toBe(0);
    expect(proxy.requests.filter((it) => isWrite(it) || it.path.includes('rolebindings'))).toEqual([]);

    expect((await command('sweep', '--apply', '--preset', 'rbac-subjects', '--force')).code).toBe(0);
    expect((await cluster.get(binding))!.subjects).toEqual(binding.subjects.slice(1));
  });

  it("openshift-cluster-quota takes a dead namespace's entry and its share in one write", async () => {
    const [first, third] = [await cluster.namespace(), await cluster.namespace()];
    const quota = await cluster.create(clusterQuota(first, { [first]: 1, gone: 2, [third]: 3 }));
    await sweep('openshift-cluster-quota');
    expect((await cluster.get(quota))!.status.total).toEqual({ hard: { pods: '10' }, used: { pods: '4' } });
    expect(proxy.requests.filter(isWrite)).toHaveLength(1);
  });

  it('dead-apiservices waits for an hour', async () => {
    await (await presetStories['dead-apiservices'](cluster, await cluster.namespace())).change();
    expect((await sweep('dead-apiservices', {}, 50)).counts).toEqual({ checked: 0 });
    expect((await sweep('dead-apiservices', {}, 61)).counts).toEqual({ checked: 1, released: 1 });
  });

  it('volume-attachments reads no pod while every Node is there', async () => {
    const node = await cluster.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'healthy' } });
    const attachment = await cluster.create(volumeAttachment(node.metadata.name));
    onTestFinished(async () => void (await cluster.delete(attachment)));
    expect((await sweep('volume-attachments')).counts).toEqual({ checked: 1, live: 1 });
    expect(proxy.requests.filter(({ path }) => path.includes('/pods'))).toEqual([]);
  });

  it("volume-attachments leaves the attacher's finalizer, and waits for it", async () => {
    const finalizers = ['external-attacher/disk-example-com'];
    const attachment = await cluster.create(volumeAttachment('gone', { metadata: { finalizers } }));
    expect((await sweep('volume-attachments')).findings).toMatchObject([
      { outcome: 'waiting', reason: expect.stringContaining(finalizers[0]) },
    ]);
    expect((await sweep('volume-attachments')).counts).toEqual({ checked: 1, waiting: 1 });
    expect(proxy.requests.filter(writes('volumeattachments'))).toEqual([]);
    expect((await cluster.get(attachment))!.metadata).toMatchObject({
      finalizers,
      deletionTimestamp: expect.any(String),
    });
  });

  describe('with their own waits, under the rights that rbac prints', () => {
    /** Returns a function that lets some minutes pass, sweeps, and gives the code of each finding that isn't live. */
    async function unattended(rule: object, scope: object) {
      const options = { users: ['reclaimer'], readOnly: false };
      const { objects } = await rbacFor(impatient(cluster, [rule]).runtime, {}, options);
      const revoke = await applyRbac(cluster, objects.map((object) => JSON.stringify(object)).join('\n---\n'));
      onTestFinished(async () => void (await revoke()));
      const limited = { config: () => cluster.config({ tokenFile: cluster.user('reclaimer').tokenFile }) };
      const product = impatient(limited, [rule]);
      return async (minutes: number) => {
        product.advance(minutes * MINUTE);
        const { findings, errors, warnings } = await product.sweep(scope);
        expect([errors, warnings]).toEqual([[], undefined]);
        return findings.map(({ code }) => code);
      };
    }

    it('volume-attachments waits for the last pod, and then for ten minutes', async () => {
      const attachment = await cluster.create(volumeAttachment('cut-off'));
      const writer = await cluster.create(pod(await cluster.namespace(), 'db', { spec: { nodeName: 'cut-off' } }));
      const after = await unattended({ preset: 'volume-attachments' }, { name: attachment.metadata.name });
      expect([await after(6), await after(60)]).toEqual([[], []]);
      await cluster.delete(writer, { gracePeriodSeconds: 0 });
      expect([await after(0), await after(9), await after(2)].flat()).toEqual([
        'absence-unconfirmed',
        'absence-unconfirmed',
        'released',
      ]);
    });

    it("kueue-workloads leaves an old Job's Workload to the collector for ten minutes", async () => {
      const namespace = await cluster.namespace();
      const job = await cluster.create(batchJob(namespace, 'done'));
      await cluster.create(merge(workloadOf(job), { metadata: ownedBy(job) }));
      const after = await unattended({ preset: 'kueue-workloads' }, { namespace });
      expect(await after(60)).toEqual([]);
      await cluster.delete(job, { propagationPolicy: 'Background' });
      expect([await after(0), await after(11)].flat()).toEqual(['absence-unconfirmed', 'released']);
    });

    it('rbac-subjects removes a deleted account, and keeps one that never was', async () => {
      const namespace = await cluster.namespace();
      const account = await cluster.create(serviceAccount(namespace, 'deleted'));
      const subjects = ['deleted', 'impersonated'].map((name) => ({ kind: 'ServiceAccount', name }));
      const binding = await cluster.create(roleBinding(namespace, 'admins', subjects));
      const after = await unattended({ preset: 'rbac-subjects' }, { namespace });
      expect(await after(0)).toEqual(['never-seen']);
      await cluster.delete(account);
      await after(1);
      expect((await after(11)).sort()).toEqual(['never-seen', 'released']);
      expect((await cluster.get(binding))!.subjects).toEqual(subjects.slice(1));
    });
  });

  describeWith(['controllers'], 'beside a twin that is left to the real controller', () => {
    /** Makes the same objects in two namespaces. The preset sweeps one, and only then does the controller start. */
    async function expectSameEnd(preset: string, controller: string, make: (ns: string) => Promise<KubeObject[]>) {
      const [ours, theirs] = [await cluster.namespace(), await cluster.namespace()];
      const [swept, twins] = [await make(ours), await make(theirs)];
      const stateOf = (holders: KubeObject[]) =>
        Promise.all(
          holders.map(async (holder) => {
            const { metadata, status } = (await cluster.get(holder)) ?? {};
            const reservedFor = status?.reservedFor?.map(({ name }: any) => name);
            return metadata && { finalizers: metadata.finalizers, status: { ...status, reservedFor } };
          }),
        );
      const before = await stateOf(twins);
      expect((await sweep(preset, { namespace: ours })).ok).toBe(true);
      const after = await stateOf(swept);
      for (const [index, state] of after.entries()) expect(state).not.toEqual(before[index]);

      const manager = startControllerManager(cluster, [controller]);
      onTestFinished(async () => void (await manager.stop()));
      await expect.poll(() => stateOf(twins), { timeout: 90_000 }).toEqual(after);
    }

    it('a DRA claim ends the same', () =>
      expectSameEnd('dra-reservations', 'resourceclaim-controller', async (ns) => {
        const [dead, replaced, finished, live] = await cluster.createAll([
          pod(ns, 'dead'),
          pod(ns, 'replaced'),
          pod(ns, 'finished', { status: { phase: 'Succeeded' } }),
          pod(ns, 'live'),
        ]);
        await Promise.all([cluster.delete(dead), cluster.delete(replaced)]);
        await cluster.create(pod(ns, 'replaced'));
        return cluster.createAll([
          ...[dead, replaced, finished].map((user) => deviceClaim(ns, user.metadata.name, [user])),
          deviceClaim(ns, 'shared', [dead, live]),
        ]);
      }));

    it('a pod whose Job was re-created ends the same', () =>
      expectSameEnd('job-pods', 'job-controller', async (ns) => {
        const job = await cluster.create(batchJob(ns, 'again'));
        const stranded = await cluster.create(jobPod(job));
        await cluster.delete(stranded);
        await cluster.delete(job, { propagationPolicy: 'Background' });
        await cluster.create(batchJob(ns, 'again'));
        return [stranded];
      }));
  });
});
