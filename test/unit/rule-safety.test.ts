import { describe, expect, it } from 'vitest';
import { defineConfig } from '../../shared/config/load.js';
import { presetNames } from '../../shared/config/presets.js';
import { DANGEROUS_KINDS } from '../../shared/rules/dangers/kinds.js';
import { buildRules } from '../../shared/rules/registry.js';
import { claim, entries, finalizer, ledger } from './config-cases.js';

const MINUTE = 60_000;
const ruleOf = (rule: object, top?: object): any => defineConfig({ ...top, rules: [rule] }).rules[0];
const owner = { kind: 'Pod', name: { cel: 'self.spec.pod' } };
const usedBy = [{ kind: 'Pod', refs: '[object.metadata.name]' }];
const total = {
  ...claim,
  type: 'total',
  total: { path: 'status.used' },
  members: { ...usedBy[0], amounts: '{"a": 1}' },
};

describe('what a rule waits for, and whether it uses the memory', () => {
  it.each<[string, object, number, boolean, boolean]>([
    ['a claim with an owner', { ...claim, owner }, 10 * MINUTE, true, true],
    ['a claim with usedBy', { ...claim, usedBy }, 10 * MINUTE, true, true],
    ['entries', entries, 10 * MINUTE, true, true],
    ['a finalizer with an owner', { ...finalizer, owner }, 10 * MINUTE, true, true],
    ['a short wait alone', { ...entries, confirmAfter: '0s' }, 0, true, true],
    ['trusted alone', { ...entries, trusted: true }, 10 * MINUTE, false, true],
    ['trusted, waiting 60s', { ...entries, trusted: true, confirmAfter: '60s' }, MINUTE, false, false],
    ['trusted, waiting 61s', { ...entries, trusted: true, confirmAfter: '61s' }, 61_000, false, true],
    ['a wait of a day', { ...entries, confirmAfter: '24h' }, 1440 * MINUTE, true, true],
    ['ownerReferences alone', claim, 0, false, false],
    ['a finalizer with no owner', { ...finalizer, dangerous: true }, 0, false, false],
    ['releaseFirst', { ...finalizer, owner, releaseFirst: true }, 0, false, false],
    ['a total', total, 5000, false, false],
    ['milo-quota', { preset: 'milo-quota' }, 0, false, false],
    ['a narrowed preset', { preset: 'milo-quota', when: 'true', holder: { labelSelector: 'a' } }, 0, false, false],
    ['a preset with another owner', { preset: 'milo-quota', owner }, 0, true, true],
    ['a preset with one more mapping', { preset: 'milo-quota', usedBy }, 0, true, true],
    ['a preset on another kind', { preset: 'milo-quota', holder: { kind: 'QuotaClaim' } }, 0, true, true],
    ['a preset that the user distrusts', { preset: 'milo-quota', trusted: false }, 0, true, true],
    ['resource-bundle-state', { preset: 'resource-bundle-state' }, 0, false, false],
    ['pie-probes', { preset: 'pie-probes' }, 0, false, false],
    ['rbac-subjects', { preset: 'rbac-subjects' }, 10 * MINUTE, true, true],
    ['cluster-rbac-subjects', { preset: 'cluster-rbac-subjects' }, 10 * MINUTE, true, true],
    ['volume-attachments', { preset: 'volume-attachments' }, 10 * MINUTE, false, true],
    ['kueue-workloads', { preset: 'kueue-workloads' }, 10 * MINUTE, false, true],
    ['dead-apiservices', { preset: 'dead-apiservices' }, 10 * MINUTE, false, true],
  ])('%s', (_name, rule, confirmAfter, mustBeSeenLive, remembers) => {
    const brake = { count: remembers ? 10 : 100, percent: 50 };
    expect(ruleOf(rule)).toMatchObject({ confirmAfter, mustBeSeenLive, remembers, brake });
  });

  it.each([
    [{ percent: 20 }, undefined, { count: 10, percent: 20 }],
    [{ count: 30 }, undefined, { count: 30, percent: 50 }],
    [{ count: 30, percent: 20 }, { count: 0 }, { count: 0, percent: 20 }],
  ])('takes the top-level brake %j under its own %j', (top, brake, expected) => {
    expect(ruleOf({ ...entries, brake }, { brake: top }).brake).toEqual(expected);
  });
});

describe('a rule on something dangerous', () => {
  const refusedWithoutDangerous = (rule: object): void => {
    expect(() => ruleOf(rule)).toThrow('say dangerous: true');
    expect(() => ruleOf({ ...rule, dangerous: true })).not.toThrow();
  };

  it.each(DANGEROUS_KINDS.flatMap(({ kinds }) => kinds))('is refused on a $kind, whatever its type', (holder) => {
    for (const rule of [claim, entries, { ...finalizer, owner }, total]) refusedWithoutDangerous({ ...rule, holder });
  });

  const ipamBlock = { group: 'crd.projectcalico.org', kind: 'IPAMBlock' };
  it.each<[string, object]>([
    ['a snapshot', { ...claim, holder: { group: 'snapshot.storage.k8s.io', kind: 'VolumeSnapshotContent' } }],
    ['every kind of their group', { ...finalizer, owner, holder: { group: 'snapshot.storage.k8s.io', kind: '*' } }],
    ['pvc-protection', { ...finalizer, owner, finalizer: ['a.io/b', 'kubernetes.io/pvc-protection'] }],
    ['a pattern for a guard', { ...finalizer, owner, finalizer: 'ceph.rook.io/*' }],
    ['a guard that the catalogue has as a pattern', { ...finalizer, owner, finalizer: 'external-attacher/disk' }],
    ['an indexed list', { ...entries, holder: ipamBlock, ledgers: [{ ...ledger, path: 'spec.attributes' }] }],
    [
      'a guard that goes with the last entry',
      { ...entries, ledgers: [{ ...ledger, whenEmpty: { remove: ['a'], finalizers: ['longhorn.io'] } }] },
    ],
    ['a dangerous preset on another kind', { preset: 'volume-attachments', holder: { group: '', kind: 'Namespace' } }],
  ])('is refused on %s', (_name, rule) => refusedWithoutDangerous(rule));

  it("is accepted on an indexed kind's other lists", () => {
    expect(() => ruleOf({ ...entries, holder: ipamBlock })).not.toThrow();
  });

  it('never removes a guard that its pattern matches by chance', () => {
    const holder: any = { metadata: { finalizers: ['cephcluster.ceph.rook.io', 'cephalopod.io/ink'] } };
    const recordsOf = (dangerous: boolean): string[] =>
      buildRules([ruleOf({ ...finalizer, owner, finalizer: 'cephalopod.io/*', dangerous })])
        .concat(buildRules([ruleOf({ ...finalizer, owner, finalizer: 'cephcl*', dangerous })]))
        .flatMap((rule) => rule.records(holder, 0).map(({ id }) => id));
    expect(recordsOf(false)).toEqual(['cephalopod.io/ink']);
    expect(recordsOf(true)).toEqual(['cephalopod.io/ink', 'cephcluster.ceph.rook.io']);
  });
});

describe("a user's conditions only narrow a preset's", () => {
  const createdBy = { 'quota.miloapis.com/created-by': 'claim-creation-plugin' };
  it.each([
    ['self.metadata.name == "a"', 'a', createdBy, true],
    ['self.metadata.name == "a"', 'b', createdBy, false],
    ['self.metadata.name == "a"', 'a', {}, false],
    ['false || true // all of them', 'a', {}, false],
    ['false || true // all of them', 'a', createdBy, true],
  ])('when: %s, for %s with %j', (when, name, annotations, expected) => {
    const self = { metadata: { name, annotations } };
    expect(ruleOf({ preset: 'milo-quota', when }).when({ self, now: 0 })).toBe(expected);
  });

  it('and cannot break out of the parentheses', () => {
    expect(() => ruleOf({ preset: 'milo-quota', when: 'true) || (true' })).toThrow('rules[0].when: invalid CEL');
  });

  it.each([
    ['team=a', 'quota.miloapis.com/auto-created=true,team=a'],
    ['', 'quota.miloapis.com/auto-created=true'],
  ])('labelSelector: "%s"', (labelSelector, expected) => {
    expect(ruleOf({ preset: 'milo-quota', holder: { labelSelector } }).holder.labelSelector).toBe(expected);
  });
});

describe('a setting that would be ignored', () => {
  it.each([
    [{ ...finalizer, owner, grace: { byName: '100000h' } }, 'rules[0].grace.byName: only a claim rule'],
    [{ ...entries, grace: { byUid: '1s' } }, 'rules[0].grace.byUid: only a claim rule'],
    [{ ...total, grace: { byUid: '1s' } }, 'rules[0].grace.byUid: only a claim rule'],
    [{ ...total, confirmAfter: '61s' }, 'rules[0].confirmAfter: may be 60s at most'],
    [{ preset: 'hnc-quota', confirmAfter: '61s' }, 'rules[0].confirmAfter: may be 60s at most'],
    [{ ...claim, confirmAfter: '61s' }, 'rules[0].confirmAfter: may be 60s at most'],
    [{ ...finalizer, owner, releaseFirst: true, confirmAfter: '1h' }, 'rules[0].confirmAfter: may be 60s at most'],
  ])('is refused in %j', (rule, message) => {
    expect(() => ruleOf(rule)).toThrow(message);
  });

  it('is accepted where it asks for nothing', () => {
    expect(() => ruleOf({ ...entries, grace: { byName: '0s', byUid: '0s' } })).not.toThrow();
  });
});

it('each preset states a risk of its own', () => {
  const risks = presetNames().map((preset) => ruleOf({ preset }).risk);
  expect(new Set(risks.filter(Boolean)).size).toBe(risks.length);
});
