import { existsSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { defineConfig } from '../../../shared/config/load.js';
import { runFor } from '../../../shared/queue/run.js';
import { freePort, httpProxy, startProxy, writeTemp } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { isWrite, outcomes } from '../harness.js';
import { claims, deadClaim, entries, impatient, reads, scenes, status, writes } from '../scenes.js';

describeWith(['cluster'], 'what is written', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  /** Sweeps as a function does, and returns the report with what was logged. */
  async function invoke({ runtime }: ReturnType<typeof impatient>, enforce = true) {
    const logs: unknown[] = [];
    const invocation = {
      runtime,
      enforce,
      log: (...line: unknown[]) => logs.push(line),
      signal: new AbortController().signal,
    };
    const options = { apply: true, force: true, all: true, explain: true };
    return { ...(await runFor(invocation, 'admin', [{ namespace }], options)).report, logs };
  }

  describe('rule 8: every write is conditional', () => {
    it.each(scenes)('on the UID and the resourceVersion, in a rule of type $type', async (scene) => {
      const { uid, resourceVersion } = (await cluster.get(await scene.arrange(cluster, namespace)))!.metadata;
      await impatient(proxy, [scene.rule]).sweep({ namespace });
      expect(proxy.requests.filter(writes(scene.holders.plural)).map(({ body }) => body)).toMatchObject([
        scene === claims
          ? { propagationPolicy: 'Background', preconditions: { uid, resourceVersion } }
          : expect.arrayContaining([
              { op: 'test', path: '/metadata/uid', value: uid },
              { op: 'replace', path: '/metadata/resourceVersion', value: resourceVersion },
            ]),
      ]);
    });
  });

  describe('rule 9: journal first', () => {
    it.each(scenes)('a rule of type $type has stored its record when its write arrives', async (scene) => {
      const before = await cluster.get(await scene.arrange(cluster, namespace));
      const product = impatient(proxy, [scene.rule]);
      let stored: unknown;
      proxy.intercept(writes(scene.holders.plural), () => (stored = product.journal()));
      await product.sweep({ namespace });
      const { uid, resourceVersion } = before!.metadata;
      expect(stored).toMatchObject([{ before: scene === claims ? before : { metadata: { uid, resourceVersion } } }]);
    });

    it.each(scenes)('a rule of type $type writes nothing when the journal fails', async (scene) => {
      await scene.arrange(cluster, namespace);
      const journal = { file: `${writeTemp('not-a-folder', '')}/journal.jsonl` };
      const report = await impatient(proxy, [scene.rule], { journal }).sweep({ namespace });
      expect(report.findings).toMatchObject([{ outcome: 'failed', reason: expect.stringContaining('not attempted') }]);
      expect(proxy.requests.filter(isWrite)).toEqual([]);
    });

    it('a record that could not be synced is not stored', async () => {
      await claims.arrange(cluster, namespace);
      const file = await open(writeTemp('any', ''));
      const sync = vi.spyOn(Object.getPrototypeOf(file), 'datasync').mockRejectedValue(new Error('EIO'));
      onTestFinished(() => sync.mockRestore());
      await file.close();
      const report = await impatient(proxy, [claims.rule]).sweep({ namespace });
      expect(report.findings).toMatchObject([{ outcome: 'failed', reason: expect.stringContaining('EIO') }]);
      expect(proxy.requests.filter(isWrite)).toEqual([]);
    });
  });

  describe('rule 11: the brake', () => {
    it.each(scenes)('holds a rule of type $type, until force lifts it', async (scene) => {
      await scene.arrange(cluster, namespace);
      const product = impatient(proxy, [{ ...scene.rule, brake: { count: 0, percent: 0 } }]);
      expect(await product.sweep({ namespace })).toMatchObject({ ok: false, findings: [{ outcome: 'held' }] });
      expect(proxy.requests.filter(isWrite)).toEqual([]);
      expect(product.journal()).toEqual([]);
      expect((await product.sweep({ namespace }, { force: true })).findings).toMatchObject([{ outcome: scene.done }]);
      expect(await scene.standing(cluster, namespace)).toEqual(['live']);
    });

    it('holds only its own rule', async () => {
      await entries.arrange(cluster, namespace);
      await cluster.create(deadClaim(namespace, 'a'));
      const rules = [{ ...entries.rule, brake: { count: 0, percent: 0 } }, claims.rule];
      const report = await impatient(proxy, rules).sweep({ namespace });
      expect(outcomes(report)).toEqual({ roster: 'held', 'httpproxy-a': 'released' });
    });
  });

  describe('rule 12: dry run and keep', () => {
    describe.each(scenes)('in a rule of type $type, and despite force', ({ rule, arrange }) => {
      const dry = { mode: 'dry-run' };
      const sweep = (rules: object[], overrides?: object, apply?: boolean) =>
        impatient(proxy, rules, overrides).sweep({ namespace }, { apply, force: true });
      let journal: { file: string };
      beforeEach(() => void (journal = { file: `${writeTemp('journal', '')}.jsonl` }));

      it.each([
        ['nobody says apply', () => sweep([rule], { journal })],
        ['the rule says dry-run', () => sweep([{ ...rule, ...dry }], { journal }, true)],
        ['the cluster says dry-run', () => sweep([rule], { journal, clusters: [proxy.config(dry)] }, true)],
        ['a function does not enforce', () => invoke(impatient(proxy, [rule], { journal }), false)],
      ])('nothing is written when %s', async (_name, act) => {
        await arrange(cluster, namespace);
        expect(await act()).toMatchObject({ ok: true, dryRun: true, counts: { planned: 1 } });
        expect(proxy.requests.filter(isWrite)).toEqual([]);
        expect(existsSync(journal.file)).toBe(false);
      });

      it('a holder marked keep is never touched', async () => {
        const annotations = { 'kube-reclaim/keep': 'true' };
        await cluster.patch(await arrange(cluster, namespace), { metadata: { annotations } });
        expect((await sweep([rule], {}, true)).counts).toHaveProperty('kept');
        expect(proxy.requests.filter(isWrite)).toEqual([]);
      });
    });

    it('a config that names no mode is a dry run', () => {
      expect(defineConfig({ rules: [claims.rule] }).mode).toBe('dry-run');
    });

    it.each([
      ...['Namespace', 'Node', 'PersistentVolume', 'PersistentVolumeClaim'].map((kind) => ({
        type: 'claim',
        holder: { kind },
      })),
      { type: 'claim', holder: { group: 'core', kind: 'Node' } },
      { type: 'claim', holder: { group: 'apiextensions.k8s.io', kind: 'CustomResourceDefinition' } },
      { type: 'finalizer', holder: { kind: 'Pod' }, finalizer: 'example.com/a' },
    ])('a $type rule on $holder.kind must say that it is dangerous', (rule) => {
      expect(() => defineConfig({ rules: [{ name: 'a', ...rule }] })).toThrow('dangerous: true');
      expect(defineConfig({ rules: [{ name: 'a', ...rule, dangerous: true }] }).rules).toHaveLength(1);
    });
  });

  describe('rule 13: failures stay local', () => {
    it('one record', async () => {
      await claims.arrange(cluster, namespace, ['dead', 'refused']);
      await cluster.create(deadClaim(namespace, 'malformed', { spec: { resourceRef: null } }));
      proxy.intercept(writes('httpproxy-refused'), (_request, { reply }) => reply(403));
      const report = await impatient(proxy, [claims.rule]).sweep({ namespace });
      expect(report.ok).toBe(false);
      expect(outcomes(report)).toEqual({
        'httpproxy-dead': 'released',
        'httpproxy-refused': 'failed',
        'httpproxy-malformed': 'unknown',
      });
    });

    it('one rule', async () => {
      await claims.arrange(cluster, namespace);
      proxy.intercept(reads('rosters'), (_request, { reply }) => reply(403));
      expect(await impatient(proxy, [entries.rule, claims.rule]).sweep({ namespace })).toMatchObject({
        ok: false,
        counts: { released: 1 },
        errors: [{ cluster: 'lab', rule: 'members' }],
      });
    });

    it('one cluster', async () => {
      await claims.arrange(cluster, namespace);
      const down = proxy.config({ name: 'down', server: `https://127.0.0.1:${await freePort()}` });
      const product = impatient(proxy, [claims.rule], { clusters: [down, proxy.config()] });
      expect(await product.sweep({ namespace })).toMatchObject({
        ok: false,
        counts: { released: 1 },
        errors: [{ cluster: 'down', retryable: true }],
      });
    });
  });

  describe('rule 14: objects are named and never quoted', () => {
    const secret = 'Hunter2!';
    const annotations = { 'example.com/password': secret };

    it.each(scenes)('the body of a $type holder is at most in the journal, if an undo needs it', async (scene) => {
      await cluster.patch(await scene.arrange(cluster, namespace), { metadata: { annotations } });
      const product = impatient(proxy, [scene.rule]);
      const told = await invoke(product);
      expect(told.counts).toHaveProperty(scene.done);
      expect(JSON.stringify([told, await cluster.list('v1', 'Event', namespace)])).not.toContain(secret);
      expect(JSON.stringify(product.journal()).includes(secret)).toBe(scene === claims);
    });

    it.each([
      ['a refusal', 422, status(422, 'Invalid', { message: `spec.password: Invalid value: "${secret}"` })],
      ['a page of text', 500, `could not store ${secret}`],
      ['a reply that is not JSON', 200, `{"password": ${secret}`],
    ])('%s is not repeated', async (_name, code, body) => {
      await claims.arrange(cluster, namespace);
      proxy.intercept(writes('resourceclaims'), (_request, { reply }) => reply(code, body));
      const told = await invoke(impatient(proxy, [claims.rule]));
      expect(told.counts.failed).toBe(1);
      expect(JSON.stringify(told)).not.toContain(secret);
    });

    it.each([
      ['fails on it', 'string(int(self.spec.password))'],
      ['uses it as a key', 'self.spec[self.spec.password]'],
      ['takes it for a name', 'self.spec.password'],
    ])('nor is a value when an expression %s', async (_name, cel) => {
      await cluster.create(httpProxy(namespace, 'a', { spec: { password: secret } }));
      const holder = { group: 'networking.datumapis.com', kind: 'HTTPProxy' };
      const rule = { name: 'mistaken', type: 'claim', holder, owner: { kind: 'Secret', name: { cel } } };
      const told = await invoke(impatient(proxy, [rule]));
      expect(told.counts).toEqual({ checked: 1, unknown: 1 });
      expect(JSON.stringify(told)).not.toContain(secret);
    });

    it('nor is a value that was taken for a name when the read fails', async () => {
      const overrides = { metadata: { ownerReferences: null }, spec: { resourceRef: { name: secret } } };
      await cluster.create(deadClaim(namespace, 'a', overrides));
      proxy.intercept(reads('httpproxies'), (_request, { reply }) => reply(503));
      const told = await invoke(impatient(proxy, [claims.rule]));
      expect(told.counts).toEqual({ checked: 1, unknown: 1 });
      expect(JSON.stringify(told)).not.toContain(secret);
    });
  });
});
