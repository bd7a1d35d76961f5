import { describe, expect, it } from 'vitest';
import { entries, finalizers, summed, totals, used, userOf } from '../integration/scenes.js';
import { lease, leases, referenceTo, roster, withOwner } from '../integration/user-rules.js';
import {
  type KubeObject,
  configMap,
  hierarchy,
  hncNamespace,
  hrq,
  httpProxy,
  memberQuota,
  merge,
} from '../sandbox/index.js';
import { ago, codesOfIt, dryRun } from './dry-run.js';

type Case = [name: string, codes: string, rule: object, objects: object[]];

function judges(cases: Case[]) {
  it.each(cases)('%s: %s', async (_name, codes, rule, objects) => {
    const report = await dryRun(rule, objects);
    expect([codesOfIt(report).join(), report.errors]).toEqual([codes, []]);
  });
}

const web = httpProxy('shop', 'web', { metadata: { uid: 'uid-of-web' } });
const leaving = merge(web, { metadata: { deletionTimestamp: ago(1) } });
const namesake = merge(web, { metadata: { uid: 'another' } });
const keep = { annotations: { 'kube-reclaim/keep': 'true' } };

describe('a claim', () => {
  const { rule } = leases;
  const patient = { ...rule, grace: undefined };
  const claim = (metadata?: object) => lease('shop', 'it', 'web', metadata);
  const aged = (seconds: number, more?: object) => claim({ creationTimestamp: ago(seconds), ...more });
  const [pool, pinned] = [configMap('shop', 'pool', { metadata: { uid: 'uid-of-pool' } }), referenceTo(web)];
  const successor = lease('shop', 'next', 'web', referenceTo(namesake));
  const finishing = withOwner(leases, { goneWhen: 'owner.done' });

  judges([
    ['whose owner exists', 'in-use', rule, [web, claim()]],
    ['whose owner is gone', 'planned', rule, [claim()]],
    ["whose owner's name is in another namespace", 'planned', rule, [httpProxy('other', 'web'), claim()]],
    ['whose owner is terminating', 'owner-terminating', rule, [leaving, claim()]],
    ["whose owner's kind is not served", 'owner-unknown', withOwner(leases, { kind: 'Gateway' }), [claim()]],
    ['whose expression fails', 'owner-unknown', withOwner(leases, { name: { cel: 'self.spec.typo' } }), [claim()]],
    ['whose owner has an impossible name', 'owner-unknown', rule, [lease('shop', 'it', 'Not a name')]],
    ['with a namesake', 'namesake', rule, [namesake, claim(pinned)]],
    ['with a namesake that has its own', 'namesake', rule, [namesake, successor, claim(pinned)]],
    ['superseded', 'planned', { ...rule, releaseSuperseded: true }, [namesake, successor, claim(pinned)]],
    ['not yet superseded', 'namesake', { ...rule, releaseSuperseded: true }, [namesake, claim(pinned)]],
    ['with a second owner that exists', 'in-use', rule, [pool, claim(referenceTo(pool))]],
    ['with an owner to ignore', 'planned', { ...rule, ignoreOwners: ['ConfigMap'] }, [pool, claim(referenceTo(pool))]],
    ['of a kind outside ownerKinds', 'owner-kind-excluded', { ...rule, ownerKinds: ['Pod'] }, [claim()]],
    ['with no owner', 'no-owner', { ...rule, owner: undefined }, [claim()]],
    ['that is terminating', 'holder-terminating', rule, [claim({ deletionTimestamp: ago(9999) })]],
    ['marked keep', 'marked-keep', rule, [claim(keep)]],
    ['marked keep: false', 'planned', rule, [claim({ annotations: { 'kube-reclaim/keep': 'false' } })]],
    ['that fails when', '', { ...rule, when: 'self.spec.owner != "web"' }, [claim()]],
    ['by name, at 299 s', 'too-young', patient, [aged(299)]],
    ['by name, at 300 s', 'planned', patient, [aged(300)]],
    ['by UID, at 59 s', 'too-young', patient, [aged(59, pinned)]],
    ['by UID, at 60 s', 'planned', patient, [aged(60, pinned)]],
    ['by UID and by name, at 299 s', 'too-young', patient, [pool, aged(299, referenceTo(configMap('shop', 'gone')))]],
    ['from the future', 'too-young', patient, [aged(-9999)]],
    ['from the future, with no grace', 'planned', rule, [aged(-5)]],
    ['whose owner goneWhen calls gone', 'planned', finishing, [{ ...web, done: true }, claim()]],
    ['whose owner goneWhen calls live', 'in-use', finishing, [{ ...web, done: false }, claim()]],
    ['on whose owner goneWhen fails', 'owner-unknown', finishing, [web, claim()]],
    ['that an object uses', 'in-use', used.rule, [userOf('shop', 'it'), claim()]],
    ['that nothing uses', 'planned', used.rule, [userOf('shop', 'other'), claim()]],
    ['that an unreadable object might use', 'owner-unknown', used.rule, [web, claim()]],
  ]);

  describe('with two owners has the outcome of the one that comes first here', () => {
    const pod = (name: string, metadata?: object) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { namespace: 'shop', name, uid: `uid-of-${name}`, ...metadata },
    });
    const pods = [pod('live'), pod('namesake', { uid: 'another' }), pod('leaving', { deletionTimestamp: ago(1) })];
    const ranks: [string, KubeObject][] = [
      ['in-use', pod('live')],
      ['owner-unknown', { ...pod('unserved'), kind: 'Gadget' }],
      ['namesake', pod('namesake')],
      ['owner-terminating', pod('leaving')],
      ['planned', pod('gone')],
    ];
    const ownedBy = (owners: KubeObject[]): Case[3] => [
      ...pods,
      claim({ ownerReferences: owners.flatMap((owner) => referenceTo(owner).ownerReferences) }),
    ];
    judges(
      ranks.flatMap(([code, first], at) =>
        ranks.slice(at + 1).flatMap(([, second]) =>
          [
            [first, second],
            [second, first],
          ].map((owners): Case => [
            owners.map(({ metadata }) => metadata.name).join(' and '),
            code,
            { ...rule, owner: undefined },
            ownedBy(owners),
          ]),
        ),
      ),
    );
  });

  describe('whose owner has a name that only some kinds can have', () => {
    const named = (kind: string, name: string, code: string): Case => [
      `${kind} ${name}`,
      code,
      withOwner(leases, { group: '', kind, name }),
      [
        { apiVersion: 'v1', kind, metadata: { name: 'other', ...(kind !== 'Namespace' && { namespace: 'shop' }) } },
        claim(),
      ],
    ];
    judges([
      named('Namespace', 'default.svc', 'owner-unknown'),
      named('Service', 'kubernetes.default', 'owner-unknown'),
      named('Namespace', 'n'.repeat(64), 'owner-unknown'),
      named('Service', 's'.repeat(64), 'owner-unknown'),
      named('Namespace', 'n'.repeat(63), 'planned'),
      named('ConfigMap', 'kube-root-ca.crt', 'planned'),
    ]);
  });
});

describe('an entry', () => {
  const { rule } = entries;
  const [ledger] = (rule as any).ledgers;
  const withLedger = (more: object) => ({ ...rule, ledgers: [merge(ledger, more)] });
  const holding = (members: unknown) => merge(roster('shop', 'it', []), { status: { members } });
  const pinned = withLedger({ owner: { name: { cel: 'entry.name' }, uid: { cel: 'entry.uid' } } });

  judges([
    ['whose owner exists', 'in-use', rule, [web, holding(['web'])]],
    ['whose owner is gone, twice over', 'planned,planned', rule, [holding(['web', 'web'])]],
    ['whose owner is terminating', 'owner-terminating', rule, [leaving, holding(['web'])]],
    ['in a map', 'planned', withLedger({ owner: { name: { cel: 'key' } } }), [holding({ web: 1 })]],
    ['with a namesake', 'namesake', pinned, [namesake, holding([{ name: 'web', uid: 'uid-of-web' }])]],
    ['that fails when', '', withLedger({ when: 'entry != "web"' }), [holding(['web'])]],
    ['in a holder marked keep', 'marked-keep', rule, [merge(holding(['web']), { metadata: keep })]],
    ['in a ledger that is absent', '', rule, [holding(undefined)]],
    ['in what is no ledger', 'owner-unknown', rule, [holding('a,b')]],
  ]);
});

describe('a finalizer', () => {
  const rule = { ...finalizers.rule, stuckFor: undefined };
  const first = { ...rule, owner: undefined, releaseFirst: true };
  const OURS = 'example.com/cleanup';
  const held = (metadata: object) => ({
    ...lease('shop', 'it', 'web', { finalizers: [OURS], ...metadata }),
    kind: 'Widget',
  });
  const stuck = (seconds: number, more?: object) => held({ deletionTimestamp: ago(seconds), ...more });

  judges([
    ['on a holder that stands', 'not-terminating', rule, [held({})]],
    ['stuck for 599 s', 'too-young', rule, [stuck(599)]],
    ['stuck for 600 s', 'planned', rule, [stuck(600)]],
    ['whose deletion lies ahead', 'too-young', rule, [stuck(-9999)]],
    ['whose owner exists', 'in-use', rule, [web, stuck(600)]],
    [
      'on a holder whose ownerReference exists',
      'planned',
      rule,
      [configMap('shop', 'a'), stuck(600, referenceTo(configMap('shop', 'a')))],
    ],
    ['of another name', '', rule, [stuck(600, { finalizers: ['example.com/other'] })]],
    ['with releaseFirst', 'planned', first, [stuck(0)]],
    [
      'with releaseFirst, in its deletion grace',
      'holder-still-held',
      first,
      [stuck(9999, { deletionGracePeriodSeconds: 30 })],
    ],
    [
      'with releaseFirst, beside a foreign one',
      'holder-still-held',
      first,
      [stuck(0, { finalizers: [OURS, 'a.io/b'] })],
    ],
  ]);
});

describe("a subtree's total", () => {
  const hard = { memory: '8Gi' };
  const tree = (reported: string, childUses?: string, rootsParent?: string) => [
    ...[hncNamespace('root'), hierarchy('root', rootsParent), memberQuota('root', hard, { memory: '1Gi' })],
    ...[hncNamespace('child'), hierarchy('child', 'root')],
    memberQuota('child', hard, childUses ? { memory: childUses } : undefined),
    hrq('root', 'it', hard, { memory: reported }),
  ];

  judges([
    ['that is right, however it is spelled', 'total-right', totals.rule, tree('1173741824', '100M')],
    ['that is a byte off', 'planned', totals.rule, tree('1173741825', '100M')],
    ['with a member that has not reported', 'total-unknown', totals.rule, tree('5Gi')],
    ['in a cycle', 'total-unknown', totals.rule, tree('5Gi', '100M', 'child')],
  ]);
});

describe("a group's total", () => {
  const rule = { ...summed.rule, when: undefined };
  const stating = (proxies: number) =>
    merge(roster('shop', 'it', []), { spec: { hard: { proxies: 5 } }, status: { used: { proxies } } });
  const members = [userOf('shop', 'it', 'a'), userOf('shop', 'it', 'b'), userOf('shop', 'other')];

  judges([
    ['that is right', 'total-right', rule, [...members, stating(2)]],
    ['that is too high', 'planned', rule, [...members, stating(3)]],
    ['that is too low', 'planned', rule, [...members, stating(1)]],
    ['beside an unreadable object', 'total-unknown', rule, [...members, web, stating(3)]],
  ]);
});
