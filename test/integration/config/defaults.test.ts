import { beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { defineConfig } from '../../../shared/config/load.js';
import { auditEvent, type KubeObject, reclaim, startProxy, writeTemp } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { configFlags } from '../cli/cli-stories.js';
import { isWrite, outcomes } from '../harness.js';
import { writes, claims, entries, finalizers, impatient, scenes } from '../scenes.js';
import { confined, onDefaults, eventFor, lease, leases, mapped, withOwner } from '../user-rules.js';

const load = (rule: object) => () => defineConfig({ rules: [rule] });

describe('a rule that could do great harm', () => {
  const rbac = ['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'];
  const data = [
    ...['Namespace', 'Node', 'PersistentVolume', 'PersistentVolumeClaim'].map((kind) => ({ group: '', kind })),
    { group: 'apiextensions.k8s.io', kind: 'CustomResourceDefinition' },
  ];
  const machinery = [
    { group: 'apiregistration.k8s.io', kind: 'APIService' },
    { group: 'admissionregistration.k8s.io', kind: 'ValidatingWebhookConfiguration' },
    { group: 'admissionregistration.k8s.io', kind: 'MutatingWebhookConfiguration' },
    { group: 'storage.k8s.io', kind: 'VolumeAttachment' },
    ...rbac.map((kind) => ({ group: 'rbac.authorization.k8s.io', kind })),
  ];

  it.each([
    ...[...data, ...machinery].map((holder) => ({ ...entries.rule, holder })),
    ...machinery.map((holder) => ({ ...leases.rule, holder })),
  ])('of type $type on $holder.kind must say dangerous', (rule) => {
    expect(load(rule)).toThrow('dangerous');
    expect(load({ ...rule, dangerous: true })).not.toThrow();
  });

  it('is told from a kind of the same name in another group', () => {
    expect(load({ ...leases.rule, holder: { group: 'example.com', kind: 'Role' } })).not.toThrow();
  });
});

describe.each(mapped)('a literal that looks like CEL, in a rule of type $type', (scene) => {
  it.each(['name', 'namespace', 'uid', 'kind', 'group'])('is refused as the %s', (field) => {
    for (const text of ['self.spec.workload', 'entry.name']) {
      expect(load(withOwner(scene, { [field]: text }))).toThrow('cel:');
    }
  });

  it('is told from a name that only starts alike', () => {
    expect(load(withOwner(scene, { name: 'self-service' }))).not.toThrow();
  });
});

describeWith(['cluster'], 'the defaults', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  async function call(command: string[], rule: object, overrides?: object) {
    const exit = await reclaim([...command, ...configFlags(proxy, [rule], overrides)]);
    return { ...exit, said: exit.stdout + exit.stderr };
  }
  const apply = () => ['sweep', '--apply', '-n', namespace];

  it.each([1, 2, undefined])('hold a rule with one wrong field, with version: %s', async (version) => {
    await leases.arrange(cluster, namespace);
    const wrong = confined(onDefaults(withOwner(leases, { name: { cel: 'self.metadata.uid' } })), namespace);
    const report = await impatient(proxy, [wrong], { version }).sweep();
    expect(report).toMatchObject({ ok: false, counts: { checked: 2, held: 2 } });
    expect(proxy.requests.filter(writes('seatleases'))).toEqual([]);
  });

  describe('--apply with mode: dry-run written out', () => {
    beforeEach(async () => void (await claims.arrange(cluster, namespace)));

    it.each([
      ['sweep', apply],
      ['replay', () => ['replay', '--apply', writeTemp('audit.json', auditEvent({ namespace, name: 'dead' }))]],
      ['watch', () => ['watch', '--apply']],
    ])('is a wrong call of %s', async (_name, command) => {
      const exit = await call(command(), claims.rule, { mode: 'dry-run' });
      expect(exit).toMatchObject({ code: 2, stderr: expect.stringContaining('mode: dry-run') });
      expect(proxy.requests.filter(isWrite)).toEqual([]);
    });

    it('is not the same as no mode, which writes', async () => {
      expect((await call(apply(), claims.rule, { mode: undefined })).code).toBe(0);
      expect(await claims.standing(cluster, namespace)).toEqual(['live']);
    });
  });

  describe("Kubernetes' own holders", () => {
    async function clear(where: string) {
      const kinds = [...scenes, leases].map(({ holders }) => holders);
      for (const { apiVersion, kind } of [
        ...kinds,
        { apiVersion: 'networking.datumapis.com/v1alpha', kind: 'HTTPProxy' },
      ]) {
        for (const object of await cluster.list(apiVersion, kind, where)) await destroy(object);
      }
    }
    async function destroy(object: KubeObject) {
      await cluster.patch(object, { metadata: { finalizers: null } });
      await cluster.delete(object);
    }

    it.each([
      ...scenes.map((scene) => ({ scene, where: 'kube-system' })),
      { scene: leases, where: 'kube-public' },
      { scene: finalizers, where: 'kube-node-lease' },
    ])(
      'in $where are kept from a rule of type $scene.type, unless it names that namespace',
      async ({ scene, where }) => {
        onTestFinished(() => clear(where));
        await scene.arrange(cluster, where);
        const product = (include?: string[]) =>
          impatient(proxy, [{ ...scene.rule, namespaces: include && { include } }]);
        const scope = { namespace: where };

        for (const include of [undefined, ['*']]) {
          expect((await product(include).sweep(scope, { force: true })).counts).toHaveProperty('kept');
        }
        expect((await product().event(eventFor(scene, where))).counts).toHaveProperty('kept');
        expect(proxy.requests.filter(isWrite)).toEqual([]);

        expect((await product([where]).sweep(scope)).counts).toHaveProperty(scene.done, 1);
      },
    );

    it('named system:… are kept', async () => {
      const apiVersion = 'rbac.authorization.k8s.io/v1';
      const roles = ['system:ours', 'ours'].map((name) => ({
        apiVersion,
        kind: 'ClusterRole',
        metadata: { name, labels: { ours: '' } },
      }));
      await cluster.createAll(roles);
      const holder = { group: 'rbac.authorization.k8s.io', kind: 'ClusterRole', labelSelector: 'ours' };
      const rule = {
        ...leases.rule,
        holder,
        owner: { kind: 'Namespace', name: 'gone' },
        dangerous: true,
      };
      const report = await impatient(proxy, [rule]).sweep({}, { apply: false });
      expect(outcomes(report)).toEqual({ 'system:ours': 'kept', ours: 'planned' });
    });
  });

  it("a shard's force with no shardsSubscription is ignored", async () => {
    await claims.arrange(cluster, namespace);
    const shard = { version: 1, type: 'shard', sweepId: 'a', cluster: 'lab', rule: 'milo-quota', namespace };
    const product = impatient(proxy, [{ ...claims.rule, brake: { count: 0, percent: 0 } }]);
    expect((await product.event({ ...shard, apply: true, force: true })).counts).toHaveProperty('held', 1);
  });

  describe('a pattern in matches', () => {
    const sparing = (pattern: string) => ({
      ...leases.rule,
      when: `!self.metadata.name.matches("${pattern}")`,
    });
    const left = async () =>
      (await cluster.list('example.com/v1', 'SeatLease', namespace)).map((it) => it.metadata.name);
    beforeEach(
      async () => void (await cluster.createAll(['prod-1', 'test-1'].map((name) => lease(namespace, name, 'dead')))),
    );

    it('is read as RE2', async () => {
      await impatient(proxy, [sparing('^prod-[[:digit:]]+$')]).sweep({ namespace });
      expect(await left()).toEqual(['prod-1']);
    });

    it('that only JavaScript knows is refused', () => {
      expect(load(sparing('^(?!test)'))).toThrow('RE2');
    });
  });
});
