import { describe, expect, it } from 'vitest';
import { lease, leases, namespaceNamed, numbered, onDefaults, referenceTo } from '../integration/user-rules.js';
import { type KubeObject, httpProxy, merge } from '../sandbox/index.js';
import { codesOfIt, dryRun } from './dry-run.js';

const [trusting, fresh] = [leases.rule, onDefaults(leases.rule)];
const due = (namespace = 'shop', metadata?: object) => lease(namespace, 'it', 'gone', metadata);
const inUse = (count = 1, namespace = 'shop') => [
  httpProxy(namespace, 'web'),
  ...numbered('live', count).map((name) => lease(namespace, name, 'web')),
];
const codeOf = async (...args: Parameters<typeof dryRun>) => codesOfIt(await dryRun(...args)).join();

describe('the plan', () => {
  it('lets through only what it has', async () => {
    const objects = [due(), lease('shop', 'other', 'gone')];
    const [{ id }] = (await dryRun(trusting, [due()])).findings;
    const { findings } = await dryRun(trusting, objects, { scope: { only: [id] } });
    expect(findings.filter(({ outcome }) => outcome === 'planned')).toMatchObject([{ holder: { name: 'it' } }]);
  });

  it('keeps a record that names other owners than it did', async () => {
    const [{ id, owners }] = (await dryRun(trusting, [due()])).findings;
    const scope = { only: [id], reviewedOwners: new Map([[id, owners]]) };
    expect(await codeOf(trusting, [due()], { scope })).toBe('planned');
    expect(await codeOf(trusting, [lease('shop', 'it', 'another')], { scope })).toBe('not-in-plan');
  });

  it('keeps what was found in another cluster, unless told otherwise', async () => {
    const cluster = (uid: string) => [merge(namespaceNamed('kube-system'), { metadata: { uid } }), due()];
    const [{ id, clusterId, holder }] = (await dryRun(trusting, cluster('first'))).findings;
    const pinned = { ...trusting, pinned: { cluster: clusterId, uids: [holder.uid], findings: [id] } };
    expect(await codeOf(pinned, cluster('first'))).toBe('planned');
    expect(await codeOf(pinned, cluster('second'), { force: true })).toBe('other-cluster');
    expect(await codeOf(pinned, cluster('second'), { anyCluster: true })).toBe('planned');
  });
});

describe("Kubernetes' own holders", () => {
  it.each(['kube-system', 'kube-public', 'kube-node-lease'])('in %s are kept unless it is named', async (name) => {
    const including = (...include: string[]) => ({ ...trusting, namespaces: { include } });
    expect(await codeOf(trusting, [due(name)], { force: true })).toBe('system-holder');
    expect(await codeOf(including('kube-*'), [due(name)])).toBe('system-holder');
    expect(await codeOf(including(name), [due(name)])).toBe('planned');
  });

  it('named system:… are kept', async () => {
    expect((await dryRun(trusting, [lease('shop', 'system:a', 'gone')])).counts).toEqual({ checked: 1, kept: 1 });
  });
});

describe('a pause', () => {
  it.each([
    ['shop', 'paused'],
    ['kube-system', 'paused'],
    ['other', 'planned'],
  ])('on %s leaves a record in shop %s, despite force', async (name, code) => {
    const paused = merge(namespaceNamed(name), { metadata: { annotations: { 'kube-reclaim/paused': 'restoring' } } });
    expect(await codeOf(trusting, [paused, due()], { force: true })).toBe(code);
  });

  it("on its owner's namespace holds a record too", async () => {
    const paused = merge(namespaceNamed('other'), { metadata: { annotations: { 'kube-reclaim/paused': '' } } });
    expect(await codeOf(merge(trusting, { owner: { namespace: 'other' } }), [paused, due()])).toBe('paused');
  });
});

describe('the proof', () => {
  it.each<[string, string, object, object[], object?]>([
    ['is missing', 'unproven', fresh, [due()]],
    ['is a live record', 'planned', fresh, [...inUse(), due()]],
    ['may be in another namespace', 'planned', fresh, [...inUse(1, 'other'), due()]],
    [
      'is no owner that goneWhen calls gone',
      'unproven',
      merge(fresh, { owner: { goneWhen: 'true' } }),
      [...inUse(), due()],
    ],
    ['is not needed for an ownerReference', 'planned', fresh, [due('shop', referenceTo(httpProxy('shop', 'gone')))]],
    ['is not needed with trusted', 'planned', { ...fresh, trusted: true }, [due()]],
    ['is not needed with force', 'planned', fresh, [due()], { force: true }],
  ])('%s: %s', async (_name, code, rule, objects, options) => {
    expect(await codeOf(rule, objects, options)).toBe(code);
  });
});

describe('a holder with a volume', () => {
  const owned = (kind: string, owner: KubeObject): KubeObject => ({
    apiVersion: 'v1',
    kind,
    metadata: { namespace: 'shop', name: 'a', uid: `uid-of-${kind}`, ...referenceTo(owner) },
  });
  const holder = due('shop', { uid: 'uid-of-it' });
  const pod = owned('Pod', holder);

  it.each<[string, string, object, object[]]>([
    ['as its child', 'takes-data', trusting, [owned('PersistentVolumeClaim', holder)]],
    ['as its grandchild', 'takes-data', trusting, [pod, owned('PersistentVolumeClaim', pod)]],
    ['beside it', 'planned', trusting, [owned('PersistentVolumeClaim', httpProxy('shop', 'web'))]],
    ['under a dangerous rule', 'planned', { ...trusting, dangerous: true }, [owned('PersistentVolumeClaim', holder)]],
  ])('%s: %s, despite force', async (_name, code, rule, objects) => {
    expect(await codeOf(rule, [holder, ...objects], { force: true })).toBe(code);
  });
});

describe('with nothing in the memory, a planned record', () => {
  const byReference = due('shop', referenceTo(httpProxy('shop', 'gone')));

  it.each<[string, true | undefined, object, object]>([
    ['of a rule on its defaults', true, fresh, due()],
    ['that was never seen in use, and has a short wait', true, { ...fresh, confirmAfter: '60s' }, due()],
    ['of a trusted rule, whose absence has not lasted', true, { ...fresh, trusted: true }, due()],
    ['of a trusted rule with a short wait', undefined, { ...fresh, trusted: true, confirmAfter: '60s' }, due()],
    ['known by ownerReference alone', undefined, { ...fresh, owner: undefined }, byReference],
  ])('%s needs approval: %s', async (_name, needsApproval, rule, record) => {
    const { findings } = await dryRun(rule, [...inUse(), record]);
    const found = findings.find(({ holder }) => holder.name === 'it');
    expect([found?.code, found?.needsApproval]).toEqual(['planned', needsApproval]);
  });
});

describe('the brake', () => {
  const objects = (dead: number, live: number) => [
    ...inUse(live),
    ...numbered('dead', dead).map((name) => lease('shop', name, 'gone')),
  ];

  it.each([
    { remembers: false, dead: 100, live: 0, outcome: 'planned' },
    { remembers: false, dead: 101, live: 101, outcome: 'planned' },
    { remembers: false, dead: 101, live: 100, outcome: 'held' },
    { remembers: true, dead: 10, live: 1, outcome: 'planned' },
    { remembers: true, dead: 11, live: 11, outcome: 'planned' },
    { remembers: true, dead: 11, live: 10, outcome: 'held' },
  ])('leaves $dead dead among $live live $outcome, with the memory: $remembers', async (row) => {
    const { counts } = await dryRun(row.remembers ? fresh : trusting, objects(row.dead, row.live));
    expect(counts).toMatchObject({ [row.outcome]: row.dead });
  });

  it('is lifted by force', async () => {
    expect((await dryRun(fresh, objects(11, 1), { force: true })).counts.planned).toBe(11);
  });
});
