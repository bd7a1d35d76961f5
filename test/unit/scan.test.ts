import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { forCluster } from '../../cli/render/next-step.js';
import { defineConfig } from '../../shared/config/load.js';
import { presetNames } from '../../shared/config/presets.js';
import { LIMITS } from '../../shared/limits.js';
import { admissionWebhook, intercepts } from '../../shared/scan/admission.js';
import { CATALOGUE, knownFinalizer } from '../../shared/rules/dangers/finalizers.js';
import { riskOf } from '../../shared/scan/finalizer-risk.js';
import type { ListedObject } from '../../shared/scan/listed.js';
import type { Problem } from '../../shared/report/problem.js';
import { suggestRules } from '../../shared/scan/suggest.js';
import { suggestionFile } from '../../shared/scan/suggestion-file.js';
import { formatAge } from '../../shared/scan/wording.js';

const WIDGET = { group: 'example.com', kind: 'Widget' };

describe('the catalogue of finalizers', () => {
  it('has no entry that an earlier one hides, and names only presets that exist', () => {
    for (const entry of CATALOGUE) {
      for (const name of entry.names) expect(knownFinalizer(name.replace('*', 'x')), name).toBe(entry);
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
  const resource = { ...WIDGET, version: 'v1', plural: 'widgets', namespaced: true } as ListedObject['resource'];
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
    expect(intercepts(webhook, 'UPDATE', { resource, labels: { tier: 'gold' } }, {})).toBe(expected);
  });
});

describe('the file of suggestions', () => {
  const dangling = (index: number, namespace: string, name = `w${index}`): Problem => ({
    ...{
      type: 'dangling-owner',
      cluster: 'lab',
      cause: 'c',
      reason: 'r',
      risk: 'r',
      fix: 'f',
      blocks: [],
      curable: true,
    },
    object: { ...WIDGET, namespace, name, uid: String(index).padStart(36, '0') },
    owners: [{ group: 'apps', kind: 'Deployment', namespace, name: 'gone' }],
  });
  const fileFor = (problems: Problem[]) => suggestionFile(suggestRules(problems, 1500));

  it('stays a valid config whatever the objects are called', () => {
    const { text } = fileFor([dangling(0, 'no', 'a\nmode: enforce'), dangling(1, '123')]);
    expect(Object.keys(parse(text))).toEqual(['version', 'rules']);
    expect(defineConfig(parse(text)).rules).toMatchObject([
      { mode: 'dry-run', namespaces: { include: ['no', '123'] }, grace: { byUid: 1500 } },
    ]);
  });

  it('stops at the size that a config may have, and says how many rules are left', () => {
    const { text, rules, leftOut } = fileFor(Array.from({ length: 9000 }, (_, index) => dangling(index, 'shop')));
    expect(text.length).toBeLessThanOrEqual(LIMITS.configBytes);
    expect(text.match(/- name: /g)).toHaveLength(rules);
    expect(leftOut).toBeGreaterThan(0);
    expect(rules + leftOut).toBe(100);
  });
});

it.each([
  [45_900, '45s'],
  [12.5 * 60_000, '12m'],
  [200.5 * 60_000, '3h20m'],
  [51.5 * 86_400_000, '51d'],
])('gives an age of %d ms as %s', (ms, text) => expect(formatAge(ms)).toBe(text));

it('points each kubectl of a printed command at the cluster that was scanned', () => {
  const command = forCluster("kubectl get x | jq '| kubectl y' | kubectl replace", {
    context: 'prod',
    output: 'table',
  });
  expect(command).toBe("kubectl --context prod get x | jq '| kubectl y' | kubectl --context prod replace");
});
