import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { Api } from '../../../shared/cluster/api.js';
import { clusterIdOf } from '../../../shared/cluster/identity.js';
import { findTool } from '../../sandbox/programs.js';
import {
  deviceClaim,
  eventually,
  type KubeObject,
  orphan,
  pod,
  reclaim,
  roleBinding,
  startControllerManager,
  startProxy,
  tempDir,
  writeTemp,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { configFlags } from '../cli/cli-stories.js';
import { AT_ONCE, isWrite, MINUTE, outcomes, reclaimer } from '../harness.js';
import { example } from '../rules/stories.js';
import { claims, impatient, status, writes } from '../scenes.js';

const live = { name: 'live', uses: { cpu: '500m' } };
const dead = { name: 'dead', uses: { cpu: '1' } };
const rosterRule = (ledger: object, more: object = {}) => ({
  ...{ name: 'pods', type: 'entries', ...AT_ONCE, holder: { group: 'example.com', kind: 'Roster' }, ...more },
  ledgers: [{ owner: { kind: 'Pod', name: { cel: 'entry.name' } }, ...ledger }],
});
const DRA = { preset: 'dra-reservations', confirmAfter: '10ms' };
const isStatus = (request: any) => isWrite(request) && request.path.endsWith('/status');

describeWith(['cluster'], 'the end state', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
    await cluster.create(pod(namespace, 'live'));
  });

  const refuse = (match: (request: any) => boolean) => proxy.intercept(match, (_request, { reply }) => reply(503));
  const roster = (fields: object) => cluster.create(example('Roster', namespace, 'roster', fields));
  const contentOf = async (holder: KubeObject) => {
    const { metadata, spec, status } = (await cluster.get(holder))!;
    return { finalizers: metadata.finalizers, spec, status };
  };
  async function swept(rule: object): Promise<string> {
    const product = impatient(cluster, [rule]);
    await product.sweep({ namespace }, { force: true });
    return product.config.journal.file;
  }
  async function restore(journal: string, flags: string[] = [], kubeconfig = proxy.kubeconfig) {
    const args = ['restore', journal, '--apply', '--kubeconfig', kubeconfig, '-o', 'json', ...flags];
    const { code, stdout } = await reclaim(args);
    return { code, ...JSON.parse(stdout) };
  }
  const allocated = (name: string, device: string, user: KubeObject) => {
    const claim = deviceClaim(namespace, name, [user]);
    for (const result of [...claim.status.allocation.devices.results, ...claim.status.devices])
      Object.assign(result, { pool: namespace, device });
    return cluster.create(claim);
  };
  const deadPod = () => pod(namespace, 'dead', { metadata: { uid: 'uid-of-dead' } });

  describe('after a lost second write', () => {
    it.each<[string, object, any, object]>([
      [
        'a count',
        { path: 'status.pods', count: 'spec.size' },
        { spec: { size: 2 }, status: { pods: [live, dead] } },
        { spec: { size: 1 }, status: { pods: [live] } },
      ],
      [
        "a map's total",
        { path: 'spec.pods', total: { path: 'status.used', amounts: 'entry.uses' } },
        { spec: { pods: { live, dead } }, status: { used: { cpu: '1500m' } } },
        { spec: { pods: { live } }, status: { used: { cpu: '500m' } } },
      ],
      [
        'what goes with the last entry',
        { path: 'status.pods', whenEmpty: { remove: ['spec.node', 'status.lease'], finalizers: ['example.com/a'] } },
        { metadata: { finalizers: ['example.com/a'] }, spec: { node: 'a', id: 1 }, status: { pods: [dead], lease: 1 } },
        { spec: { id: 1 }, status: { pods: [] } },
      ],
    ])('a later sweep finishes %s, and journals that', async (_name, ledger: any, before, after) => {
      const holder = await roster(before);
      const product = impatient(proxy, [rosterRule(ledger)]);
      refuse((request) => writes('rosters')(request) && isStatus(request) !== ledger.path.startsWith('status'));
      expect(await product.sweep({ namespace })).toMatchObject({ ok: false, counts: { released: 1 } });

      proxy.reset();
      expect(await product.sweep({ namespace }, { apply: false })).toMatchObject({ counts: { planned: 1 } });
      expect(await product.sweep({ namespace })).toMatchObject({ ok: true, counts: { corrected: 1 } });
      expect(await contentOf(holder)).toEqual(after);
      expect(product.journal().map((record) => [record.before.spec?.size, record.before.spec?.node])).toEqual([
        [undefined, before.spec.node],
        [before.spec.size, before.spec.node],
      ]);
      expect(await product.sweep({ namespace })).toMatchObject({ ok: true, findings: [] });

      expect(await restore(product.config.journal.file)).toMatchObject({ code: 0, counts: { restored: 1 } });
      const { metadata, ...content } = before;
      expect(await contentOf(holder)).toEqual({ ...metadata, ...content });
    });

    it("a later sweep takes a DRA claim's finalizer, but not that of one which is being allocated", async () => {
      const lost = await allocated('lost', 'gpu-0', deadPod());
      const product = impatient(proxy, [{ ...DRA, confirmAfter: '200ms' }]);
      refuse((request) => writes('resourceclaims')(request) && !isStatus(request));
      expect((await product.sweep({ namespace })).ok).toBe(false);

      // The scheduler adds the finalizer first. Here it writes the allocation just after the sweep's list.
      proxy.reset();
      const [user] = await cluster.list('v1', 'Pod', namespace);
      const { status, ...fresh } = deviceClaim(namespace, 'fresh', [user]);
      await cluster.create(fresh);
      proxy.intercept(
        ({ path }) => path.endsWith('/resourceclaims'),
        (_request, { forward }) => forward().then(() => cluster.patch(fresh, { status }, 'status')),
        { times: 1 },
      );
      expect(outcomes(await product.sweep({ namespace }))).toEqual({ lost: 'corrected' });
      expect((await contentOf(lost)).finalizers).toBeUndefined();
      expect((await contentOf(fresh)).finalizers).toHaveLength(1);
    });

    it('a count is left while it moves, and by default until it has stood for ten minutes', async () => {
      const holder = await roster({ spec: { size: 3 }, status: { pods: [live] } });
      const defaults = { trusted: undefined, confirmAfter: undefined };
      const product = reclaimer(proxy, [rosterRule({ path: 'status.pods', count: 'spec.size' }, defaults)]);
      const after = async (minutes: number) => {
        product.advance(minutes * MINUTE);
        return outcomes(await product.sweep({ namespace })).roster;
      };
      expect(await after(0)).toBe('waiting');
      await cluster.patch(holder, { spec: { size: 2 } });
      expect([await after(11), await after(9), await after(2)]).toEqual(['waiting', 'waiting', 'corrected']);
      expect((await contentOf(holder)).spec.size).toBe(1);
    });

    const clearing = { path: 'status.pods', whenEmpty: { remove: ['spec.node'], finalizers: ['example.com/a'] } };
    it.each<[string, object, object]>([
      ['has no ledger yet', { path: 'status.pods', count: 'spec.size' }, { spec: { size: 3 } }],
      ['counts too few', { path: 'status.pods', count: 'spec.size' }, { spec: { size: 0 }, status: { pods: [live] } }],
      ['is miscounted on one side', { path: 'spec.pods', count: 'spec.size' }, { spec: { size: 3, pods: [live] } }],
      [
        'was left empty by its own controller',
        clearing,
        { metadata: { finalizers: ['example.com/a'] }, spec: { node: 'a' }, status: { pods: [] } },
      ],
    ])('a holder that %s is left alone', async (_name, ledger, fields) => {
      await roster(fields);
      expect(await impatient(proxy, [rosterRule(ledger)]).sweep({ namespace })).toMatchObject({ findings: [] });
      expect(proxy.requests.filter(isWrite)).toEqual([]);
    });

    it('a field that is set anew after the last entry went is left alone', async () => {
      const holder = await roster({ spec: { node: 'a' }, status: { pods: [dead] } });
      await swept(rosterRule(clearing));
      // The server keeps the times of writes in whole seconds.
      const { managedFields } = (await cluster.get(holder))!.metadata;
      await eventually(() => managedFields.every(({ time }: any) => Date.now() > Date.parse(time) + 1000));
      await cluster.patch(holder, { spec: { node: 'b' } });
      expect(await impatient(proxy, [rosterRule(clearing)]).sweep({ namespace })).toMatchObject({ findings: [] });
    });
  });

  describe('of a restore', () => {
    it('is not ok while a status is missing, and the next one finishes it', async () => {
      const claim = await orphan(cluster, namespace, 'granted');
      const journal = await swept(claims.rule);
      refuse(isStatus);
      expect(await restore(journal)).toMatchObject({ code: 1, findings: [{ code: 'not-put-back' }] });
      proxy.reset();
      expect(await restore(journal)).toMatchObject({ code: 0, findings: [{ code: 'restored' }] });
      expect((await cluster.get(claim))!.status).toEqual(claim.status);
      expect(await restore(journal)).toMatchObject({ code: 0, counts: { checked: 1, live: 1 } });
    });

    it('has the count that lies in the status, after a second try', async () => {
      const before = { spec: { pods: [live, dead] }, status: { size: 2 } };
      const holder = await roster(before);
      const journal = await swept(rosterRule({ path: 'spec.pods', count: 'status.size' }));
      refuse(isStatus);
      expect((await restore(journal)).code).toBe(1);
      proxy.reset();
      expect((await restore(journal)).code).toBe(0);
      expect(await contentOf(holder)).toEqual(before);
    });

    it('gives no device to two claims', async () => {
      const [user] = await cluster.list('v1', 'Pod', namespace);
      const held = await Promise.all(
        Object.entries({ taken: 'gpu-0', free: 'gpu-1', earlier: 'gpu-2', later: 'gpu-2' }).map(([name, device]) =>
          allocated(name, device, deadPod()),
        ),
      );
      const journal = await swept(DRA);
      await allocated('next', 'gpu-0', user);
      const report = await restore(journal);
      expect(report).toMatchObject({ code: 1, counts: { restored: 2, failed: 2 } });
      expect(report.findings).toContainEqual(
        expect.objectContaining({ code: 'taken-since', reason: expect.stringContaining(`${namespace}/next`) }),
      );
      const after = await Promise.all(held.map(contentOf));
      expect(after[0]).toMatchObject({ finalizers: undefined, status: {} });
      expect(after.flatMap(({ status }) => status.allocation?.devices.results[0].device ?? [])).toEqual([
        'gpu-1',
        'gpu-2',
      ]);
    });

    it('nor with a claim that was deleted whole', async () => {
      const [user] = await cluster.list('v1', 'Pod', namespace);
      const claim = await allocated('deleted', 'gpu-0', deadPod());
      await cluster.patch(claim, { metadata: { finalizers: null } });
      const holder = { group: 'resource.k8s.io', kind: 'ResourceClaim' };
      const owner = { kind: 'Pod', name: 'dead' };
      const journal = await swept({ name: 'gpus', type: 'claim', ...AT_ONCE, holder, owner, grace: { byName: '0s' } });
      await allocated('next', 'gpu-0', user);
      expect((await restore(journal)).findings).toMatchObject([{ reason: expect.stringContaining('gpu-0') }]);
      expect((await contentOf(claim)).status).toEqual({});
    });

    it.each<[string, (lines: string[]) => string]>([
      ['lacks records', (lines) => lines[0]],
      ['is cut short', (lines) => `${lines[0]}\n${lines[1].slice(0, 100)}`],
    ])('fails if the journal %s that its receipts know, and names them', async (_name, damage) => {
      await claims.arrange(cluster, namespace, ['a', 'b']);
      const journal = await swept(claims.rule);
      const lines = readFileSync(journal, 'utf8').split('\n');
      writeFileSync(journal, damage(lines));
      const [kept, lost] = lines.slice(0, 2).map((line) => JSON.parse(line).before.metadata.name);
      expect(await restore(journal)).toMatchObject({
        code: 1,
        findings: [
          { code: 'record-lost', holder: { name: lost } },
          { code: 'restored', holder: { name: kept } },
        ],
      });
    });

    describeWith(['controllers'], 'of volume claims', () => {
      it('is bound again, or not called restored', async () => {
        const manager = startControllerManager(
          cluster,
          ['persistentvolume-binder', 'pvc-protection'],
          ['--pvclaimbinder-sync-period=500ms'],
        );
        onTestFinished(() => manager.stop());
        const spec = { accessModes: ['ReadWriteOnce'], storageClassName: '' };
        const volumeOf = (name: string): KubeObject => ({
          ...{ apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: `${namespace}-${name}` } },
          spec: { ...spec, capacity: { storage: '1Gi' }, csi: { driver: 'example.com', volumeHandle: name } },
        });
        const claimOf = (name: string): KubeObject => ({
          ...{ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { namespace, name } },
          spec: { ...spec, volumeName: `${namespace}-${name}`, resources: { requests: { storage: '1Gi' } } },
        });
        const names = ['retained', 'reused'];
        await cluster.createAll([...names.map(volumeOf), ...names.map(claimOf)]);
        const phases = async () =>
          (await cluster.list('v1', 'PersistentVolumeClaim', namespace)).map(({ status }) => status.phase).join();
        await eventually(async () => (await phases()) === 'Bound,Bound');

        const holder = { kind: 'PersistentVolumeClaim' };
        const rule = { name: 'disks', type: 'claim', ...AT_ONCE, dangerous: true, holder, grace: { byName: '0s' } };
        const flags = configFlags(cluster, [{ ...rule, owner: { kind: 'Pod', name: 'dead' } }]);
        const { stdout } = await reclaim(['sweep', '-n', namespace, '--apply', ...flags]);
        expect(stdout).toContain('2 waiting');
        const [, journal] = /^To undo: reclaim restore (\S+)/m.exec(stdout)!;
        expect((await reclaim(['history', journal])).stdout).toContain('2 records were released');
        await eventually(async () => (await phases()) === '');
        await cluster.patch(volumeOf('reused'), { spec: { claimRef: { name: 'other', uid: null } } });

        const report = await restore(journal);
        expect([report.code, outcomes(report)]).toEqual([1, { retained: 'restored', reused: 'failed' }]);
        expect(await phases()).toBe('Bound');
        const { uid } = (await cluster.get(claimOf('retained')))!.metadata;
        expect((await cluster.get(volumeOf('retained')))!.spec.claimRef.uid).toBe(uid);
      });
    });
  });

  it('the journal has no live key of a Secret and no environment of a Pod, and only its owner reads it', async () => {
    const metadata = { namespace, name: 'keys', annotations: { copy: 'hunter2' } };
    const data = { live: btoa('hunter2'), dead: btoa('old') };
    const secret = await cluster.create({ apiVersion: 'v1', kind: 'Secret', metadata, data });
    const stuck = pod(namespace, 'stuck', { metadata: { finalizers: ['example.com/a'] } });
    stuck.spec.containers[0].env = [{ name: 'PASSWORD', value: 'hunter2' }];
    await cluster.delete(await cluster.create(stuck));
    const ledgers = [{ path: 'data', owner: { kind: 'Pod', name: { cel: 'key' } } }];
    const common = { ...AT_ONCE, dangerous: true };
    const product = impatient(cluster, [
      { name: 'keys', type: 'entries', ...common, holder: { kind: 'Secret' }, ledgers },
      { name: 'stuck', type: 'finalizer', ...common, holder: { kind: 'Pod' }, finalizer: 'example.com/a' },
    ]);
    product.advance(3_600_000);
    const files = ['', '.receipts'].map((suffix) => product.config.journal.file + suffix);
    for (const file of files) writeFileSync(file, '');
    for (const file of files) chmodSync(file, 0o644);

    expect((await product.sweep({ namespace })).counts.released).toBe(2);
    expect(readFileSync(files[0], 'utf8')).not.toMatch(new RegExp(`hunter2|${data.live}`));
    expect(files.map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
    expect((await restore(files[0])).code).toBe(0);
    expect((await cluster.get(secret))!.data).toEqual(data);
  });

  it("a cluster is known by kube-system's UID, read once a minute, or else by its URL", async () => {
    const product = reclaimer(proxy, []);
    const id = () => clusterIdOf(new Api(product.runtime.fleet.rootOf('lab')!, { writable: false }));
    const isRead = ({ path }: any) => path.endsWith('/kube-system');
    proxy.intercept(isRead, (_request, { reply }) => reply(403), { times: 1 });
    await expect(id()).rejects.toThrow('403');
    const { uid } = (await cluster.request('GET', '/api/v1/namespaces/kube-system')).body.metadata;
    expect([await id(), await id(), proxy.requests.length]).toEqual([uid, uid, 2]);

    const absent = status(404, 'NotFound', { details: { name: 'kube-system' } });
    proxy.intercept(isRead, (_request, { reply }) => reply(404, absent));
    product.advance(2 * MINUTE);
    expect(await id()).toBe(proxy.url);
  });

  describeWith(['kubectl'], 'with two clusters whose contexts have one name', () => {
    const other = useCluster();

    it('restore passes over the records of the other, unless told otherwise', async () => {
      await other.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
      await claims.arrange(cluster, namespace);
      const journal = await swept(claims.rule);
      expect(await restore(journal, [], other.kubeconfig)).toMatchObject({
        code: 1,
        findings: [],
        errors: [{ message: expect.stringMatching(/passed over 1 .* another cluster.*--any-cluster/) }],
      });
      expect(await claims.standing(other, namespace)).toEqual([]);
      const explained = ['explain', 'ResourceClaim.quota.miloapis.com/httpproxy-dead', '-n', namespace];
      const { stdout } = await reclaim([...explained, '--journal', journal, '--kubeconfig', other.kubeconfig]);
      expect(stdout).not.toContain('it was deleted');
      expect((await restore(journal, ['--any-cluster'], other.kubeconfig)).code).toBe(0);
      expect(await claims.standing(other, namespace)).toEqual(['dead']);
    });

    it('the printed commands reach the one that was read, and run nothing else', async () => {
      const subjects = ['default', 'dead'].map((name) => ({ kind: 'ServiceAccount', namespace, name }));
      const binding = await cluster.create(roleBinding(namespace, 'x;touch RAN;true', subjects));
      const rules = writeTemp('rules.json', { rules: [{ preset: 'rbac-subjects', ...AT_ONCE }] });
      const env = { KUBECONFIG: cluster.kubeconfig, XDG_STATE_HOME: tempDir() };
      const sweep = await reclaim(['sweep', '--config', rules, '-n', namespace, '--apply', '--force'], { env });

      const cwd = tempDir();
      const path = [dirname((await findTool('kubectl'))!), process.env.PATH].join(':');
      const paste = (line: string) =>
        execFileSync('sh', ['-c', `reclaim() { node '${join(process.cwd(), 'dist/reclaim.js')}' "$@"; }; ${line}`], {
          ...{ cwd, encoding: 'utf8' },
          env: { ...env, HOME: cwd, PATH: path, KUBECONFIG: other.kubeconfig },
        });
      const { warnings } = JSON.parse(paste(`${/^To undo: (.+)$/m.exec(sweep.stdout)![1]} --apply -o json`));
      expect((await cluster.get(binding))!.metadata.annotations).toEqual({ 'kube-reclaim/keep': 'true' });
      paste(/kubectl .+$/.exec(warnings[0].message)![0]);
      expect((await cluster.get(binding))!.metadata.annotations).toBeUndefined();
      expect(existsSync(join(cwd, 'RAN'))).toBe(false);
    });
  });
});
