import { describe, expect, it } from 'vitest';
import { defineConfig } from '../../shared/config/load.js';
import { testRules } from '../../shared/tools/test-rules.js';
import { entries } from '../integration/scenes.js';
import { DEAD, expecting, LIVE, OWNER } from '../integration/tools/expecting.js';
import { lease, leases, namespaceNamed, roster } from '../integration/user-rules.js';
import { crd, merge } from '../sandbox/index.js';
import { saved } from './dry-run.js';

const NOW = Date.parse('2026-07-10T12:00:00Z');
const test = async (rules: object[], objects: object[]) =>
  testRules(defineConfig({ rules }), saved(objects), { now: NOW });

describe('testing rules', () => {
  const proxies = crd({ group: 'networking.datumapis.com', kind: 'HTTPProxy' });
  const young = merge(DEAD, { metadata: { creationTimestamp: '2026-07-10 13:58:00+0200' } });

  it.each<[string, object, object[], string[]]>([
    ['owners by a read', leases.rule, [OWNER, LIVE, DEAD], ['live', 'planned']],
    ['a kind with no object or CRD as not served', leases.rule, [DEAD], ['unknown']],
    ['a kind with only a CRD as served', leases.rule, [proxies, DEAD], ['planned']],
    ['ages by the given time', { ...leases.rule, grace: { byName: '5m' } }, [OWNER, young], ['waiting']],
    [
      'each entry in its order, twins too, and without waiting',
      { ...entries.rule, confirmAfter: '60s' },
      [OWNER, expecting('planned', roster('shop', 'team', ['gone', 'web', 'gone']))],
      ['planned', 'live', 'planned'],
    ],
  ])('judges %s', async (_name, rule, objects, outcomes) => {
    expect((await test([rule], objects)).results.flatMap(({ actual }) => actual)).toEqual(outcomes);
  });

  const onNamespaces = { type: 'claim', name: 'spaces', holder: { kind: 'Namespace' }, dangerous: true };
  it.each<[string, object, object, string]>([
    ['its pin', { ...leases.rule, pinned: { cluster: 'c', uids: ['another'] } }, DEAD, 'pinned to other objects'],
    [
      'its namespaces, if it is a Namespace',
      { ...onNamespaces, namespaces: { exclude: ['shop'] } },
      expecting('live', namespaceNamed('shop')),
      'namespaces leave it out',
    ],
    [
      'its `when`, if it is a Namespace that they admit',
      { ...onNamespaces, namespaces: { include: ['sh*'] }, when: 'false' },
      expecting('live', namespaceNamed('shop')),
      '`when` is false',
    ],
  ])('says that a rule leaves a holder out by %s', async (_name, rule, holder, reason) => {
    expect((await test([rule], [holder])).results).toMatchObject([{ reason: expect.stringContaining(reason) }]);
  });

  it.each([
    ['team', ['in', 'out']],
    ['!team', ['none']],
    ['team=a', ['in']],
    ['team!=a', ['out', 'none']],
    ['team in (a, c),tier', ['in']],
    ['team notin (a)', ['out', 'none']],
    ['tier>1', ['in']],
  ])('selects holders by %s', async (labelSelector, names) => {
    const labelled = { in: { team: 'a', tier: '2' }, out: { team: 'b' }, none: {} };
    const holders = Object.entries(labelled).map(([name, labels]) =>
      expecting('live', lease('shop', name, 'web', { labels })),
    );
    const { results } = await test([merge(leases.rule, { holder: { labelSelector } })], [OWNER, ...holders]);
    expect(results.filter(({ passed }) => passed).map(({ holder }) => holder.name)).toEqual(names);
  });

  it.each<[string, object[], string]>([
    ['nothing is expected', [OWNER, lease('shop', 'a', 'web')], 'nothing is expected'],
    ['no rule is about the holder', [expecting('live', OWNER)], 'no rule is about HTTPProxy'],
    [
      'a ledger has more entries than outcomes',
      [OWNER, expecting('live', roster('shop', 'a', ['web', 'web']))],
      '"live","live"',
    ],
  ])('fails when %s', async (_name, objects, words) => {
    const report = await test([leases.rule, entries.rule], objects);
    expect(report.ok).toBe(false);
    expect(JSON.stringify(report)).toContain(words);
  });

  it('warns of releases that nobody expects, and of rules that nothing tests', async () => {
    const report = await test([leases.rule, entries.rule], [OWNER, LIVE, lease('shop', 'forgotten', 'deleted')]);
    expect(report).toMatchObject({
      ok: true,
      warnings: [
        { rule: 'leases', message: expect.stringContaining('such as SeatLease forgotten') },
        { message: 'no expectation is about a record of the rule members' },
      ],
    });
  });

  it.each<[string, object[], string]>([
    ['an outcome that no dry run has', [expecting('released', DEAD)], 'A test is a dry run, so say planned'],
    [
      'a misspelt outcome',
      [expecting('planed', DEAD)],
      `object 1: SeatLease shop/left-over: kube-reclaim/expect can't be "planed"`,
    ],
    [
      'two objects of one name',
      [LIVE, merge(LIVE, { spec: { owner: 'x' } })],
      'is also at object 1, and the two differ',
    ],
    [
      'a time with no zone',
      [merge(DEAD, { metadata: { creationTimestamp: '2026-07-10 12:00' } })],
      'a time with its zone',
    ],
    ['an object with no name', [{ ...OWNER, metadata: {} }], 'metadata.name'],
    [
      'an unquoted true',
      [merge(DEAD, { metadata: { annotations: { 'kube-reclaim/keep': true } } })],
      'put it in quotes',
    ],
  ])('refuses %s', async (_name, objects, message) => {
    await expect(test([leases.rule], objects)).rejects.toThrow(message);
  });
});
