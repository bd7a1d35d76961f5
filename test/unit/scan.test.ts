import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { parse } from 'yaml';
import { defineConfig } from '../../shared/config/load.js';
import { presetNames } from '../../shared/config/presets.js';
import { LIMITS } from '../../shared/limits.js';
import { admissionWebhook, intercepts } from '../../shared/scan/admission.js';
import { CATALOGUE, knownFinalizer } from '../../shared/rules/dangers/finalizers.js';
import { riskOf } from '../../shared/scan/finalizer-risk.js';
import type { Resource } from '../../shared/cluster/objects.js';
import type { Problem } from '../../shared/report/problem.js';
import { ruleOn } from '../../shared/scan/cures/cure.js';
import { inLanes } from '../../shared/scan/lanes.js';
import type { Curable } from '../../shared/scan/problems.js';
import { suggestionFile } from '../../shared/scan/cures/suggestion-file.js';
import { formatAge } from '../../shared/scan/wording.js';

const WIDGET = { group: 'example.com', kind: 'Widget' };

describe('the catalogue of finalizers', () => {
  it('has no entry that an earlier one hides, and names only presets that exist', () => {
    for (const entry of CATALOGUE) {
      for (const name of entry.names)
        expect(knownFinalizer(name.replaceAll('*', 'x'), { kind: entry.on?.[0] ?? 'Widget' }), name).toBe(entry);
      if (entry.preset) expect(presetNames()).toContain(entry.preset);
    }
  });

  it.each([
    ['kubernetes.io/pvc-protection', WIDGET, false],
    ['external-attacher/ebs-csi-aws-com', WIDGET, false],
    ['cephcluster.ceph.rook.io', WIDGET, false],
    ['longhorn.io', WIDGET, false],
    ['foregroundDeletion', WIDGET, false],
    ['storage.k8s.io/next-release', WIDGET, false],
    ['gateway-exists-finalizer.gateway.networking.k8s.io', WIDGET, false],
    ['next-release.networking.k8s.io', WIDGET, false],
    ['kueue.x-k8s.io/resource-in-use', { group: 'kueue.x-k8s.io', kind: 'ClusterQueue' }, false],
    ['kueue.x-k8s.io/resource-in-use', { group: 'kueue.x-k8s.io', kind: 'Workload' }, true],
    ['example.com/pool-in-use', WIDGET, false],
    ['cnpg.io/deleteDatabase', WIDGET, false],
    ['finalizer.keda.sh', WIDGET, true],
    ['example.com/*', WIDGET, false],
    ['example.com/backup', { group: '', kind: 'PersistentVolumeClaim' }, false],
    ['example.com/backup', WIDGET, true],
    ['resources-finalizer.argocd.argoproj.io/background', WIDGET, true],
  ])('says whether a rule may strip %s from %j', (finalizer, kind, strippable) => {
    expect(riskOf(finalizer, kind).strippable).toBe(strippable);
  });

  it('says what stripping leaks, and calls an unknown finalizer unknown', () => {
    expect(riskOf('service.k8s.aws/resources', WIDGET).risk).toContain('leaks the load balancer');
    expect(riskOf('example.com/cleanup', WIDGET).risk).toContain('unknown');
  });
});

describe('whether a webhook intercepts a finalizer patch', () => {
  const resource = { ...WIDGET, version: 'v1', plural: 'widgets', namespaced: true } as Resource;
  const rule = { operations: ['UPDATE'], apiGroups: ['example.com'], apiVersions: ['v2'], resources: ['widgets'] };
  const tier = (operator: string, values?: string[]) => ({ matchExpressions: [{ key: 'tier', operator, values }] });

  it.each<[object, object, boolean]>([
    [{}, {}, true],
    [{}, { matchPolicy: 'Exact' }, false],
    [{ operations: ['CREATE'] }, {}, false],
    [{ operations: ['*'], apiGroups: ['*'], resources: ['*/*'] }, {}, true],
    [{ resources: ['widgets/status'] }, {}, false],
    [{ scope: 'Cluster' }, {}, false],
    [{}, { objectSelector: { matchLabels: { tier: 'gold' } } }, true],
    [{}, { objectSelector: tier('NotIn', ['gold']) }, false],
    [{}, { namespaceSelector: tier('Exists') }, false],
    [{}, { namespaceSelector: tier('NotIn', ['gold']) }, true],
  ])('with the rule %j and %j', (change, fields, expected) => {
    const webhook = admissionWebhook.parse({ name: 'w', clientConfig: {}, rules: [{ ...rule, ...change }], ...fields });
    expect(intercepts(webhook, { operation: 'UPDATE', resource, labels: { tier: 'gold' }, namespaceLabels: {} })).toBe(
      expected,
    );
  });
});

describe('the file of suggestions', () => {
  const dangling = (index: number, namespace: string, name = `w${index}`): Curable => ({
    problem: {
      cause: 'c',
      risk: 'r',
      object: { ...WIDGET, namespace, name, uid: String(index).padStart(36, '0') },
    } as Problem,
    cure: { name: 'delete-Widget', action: 'Delete', rule: ruleOn(WIDGET, 'claim') },
    isRefused: false,
  });

  it('stays a valid config whatever the objects are called', () => {
    const { text } = suggestionFile([dangling(0, 'no', 'a\nmode: enforce'), dangling(1, '123')], '1e3');
    expect(Object.keys(parse(text))).toEqual(['rules']);
    expect(defineConfig(parse(text)).rules).toMatchObject([
      { mode: 'dry-run', namespaces: { include: ['no', '123'] }, pinned: { cluster: '1e3', uids: { size: 2 } } },
    ]);
  });

  it('stops at the size that a config may have, and says how many problems are left', () => {
    const { text, leftOut } = suggestionFile(
      Array.from({ length: 9000 }, (_, index) => dangling(index, 'shop')),
      'id',
    );
    expect(text.length).toBeLessThanOrEqual(LIMITS.configBytes);
    expect(leftOut).toBeGreaterThan(0);
    expect(parse(text).rules[0].pinned.uids).toHaveLength(9000 - leftOut);
  });
});

it('spends about one time-out on 90 kinds that hang, and lists all the others', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const hanging = Array.from({ length: 90 }, (_, index) => `hangs-${index}`);
  const list = (kind: string, signal: AbortSignal, heard: () => void) =>
    new Promise<void>((resolve, reject) => {
      signal.addEventListener('abort', () => reject(new Error('aborted')));
      if (!hanging.includes(kind)) setTimeout(() => resolve(heard()), kind === 'slow' ? 3000 : 50);
    });
  const startedAt = Date.now();
  const ended = inLanes(['slow', ...hanging, 'last'], list, { concurrency: 32, timeoutMs: 15_000 }).then(
    (givenUp) => [givenUp, Date.now() - startedAt] as const,
  );
  await vi.runAllTimersAsync();
  const [givenUp, took] = await ended;
  expect(givenUp).toEqual(hanging);
  expect(took).toBeLessThan(1.5 * 15_000);
});

it('asks no kind twice of a server that is busy, and keeps answering', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const kinds = Array.from({ length: 20 }, (_, index) => index);
  const asked: number[] = [];
  const list = (kind: number, signal: AbortSignal, heard: () => void) =>
    new Promise<void>((resolve, reject) => {
      signal.addEventListener('abort', () => reject(new Error('aborted')));
      setTimeout(() => resolve(heard()), 300 * asked.push(kind));
    });
  const ended = inLanes(kinds, list, { concurrency: 32, timeoutMs: 15_000 });
  await vi.runAllTimersAsync();
  expect([await ended, asked]).toEqual([[], kinds]);
});

it.each([
  [45_900, '45s'],
  [12.5 * 60_000, '12m'],
  [200.5 * 60_000, '3h20m'],
  [51.5 * 86_400_000, '51d'],
])('gives an age of %d ms as %s', (ms, text) => expect(formatAge(ms)).toBe(text));
