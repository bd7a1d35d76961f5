import { describe, expect, it } from 'vitest';
import { lease, leases, namespaceNamed, numbered, onDefaults, referenceTo } from '../integration/user-rules.js';
import { httpProxy, merge } from '../sandbox/index.js';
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
});

describe('the proof', () => {
  it.each<[string, string, object, object[], object?]>([
    ['is missing', 'unproven', fresh, [due()]],
    ['is a live record', 'planned', fresh, [...inUse(), due()]],
    ['may be in another namespace', 'planned', fresh, [...inUse(1, 'other'), due()]],
    ['is not needed for an ownerReference', 'planned', fresh, [due('shop', referenceTo(httpProxy('shop', 'gone')))]],
    ['is not needed with trusted', 'planned', { ...fresh, trusted: true }, [due()]],
    ['is not needed with force', 'planned', fresh, [due()], { force: true }],
  ])('%s: %s', async (_name, code, rule, objects, options) => {
    expect(await codeOf(rule, objects, options)).toBe(code);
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
