import { beforeEach, describe, expect, it } from 'vitest';
import { configMap, type KubeObject, pod, reclaim, startProxy } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { AT_ONCE, isWrite } from '../harness.js';
import { impatient, status, writes } from '../scenes.js';
import { namespaceNamed, numbered } from '../user-rules.js';
import { example } from './stories.js';

// Each namespace has a Pod called `live`, and no other.
const live = { name: 'live', uses: { cpu: '500m' } };
const dead = { name: 'dead', uses: { cpu: '1', gpus: '2' } };
const total = (path: string) => ({ total: { path, amounts: 'entry.uses' } });

interface Case {
  name: string;
  ledger: object;
  before: object;
  after: object;
  writes?: number;
}

const cases: Case[] = [
  {
    name: 'lists in lists, where some items have none',
    ledger: { path: 'spec.zones[*].racks[*].pods', count: 'spec.zones[*].size' },
    before: {
      spec: { zones: [{ racks: [{ pods: [dead, live] }, {}, { pods: [live, dead, dead] }], size: 5 }, { size: 7 }] },
    },
    after: { spec: { zones: [{ racks: [{ pods: [live] }, {}, { pods: [live] }], size: 2 }, { size: 7 }] } },
  },
  {
    name: 'maps in a list, each with a total of its own',
    ledger: { path: 'spec.groups[*].pods', ...total('spec.groups[*].used') },
    before: {
      spec: {
        groups: [
          { pods: { a: live }, used: { cpu: '9' } },
          { pods: { a: dead, b: live }, used: { cpu: '1500m', gpus: '2' } },
        ],
      },
    },
    after: {
      spec: {
        groups: [
          { pods: { a: live }, used: { cpu: '9' } },
          { pods: { b: live }, used: { cpu: '500m', gpus: '0' } },
        ],
      },
    },
  },
  {
    name: 'a total of integers, which stay integers',
    ledger: { path: 'status.pods', total: { path: 'status.used', amounts: '{"pods": 1, "bytes": 1000}' } },
    before: { status: { pods: [live, dead], used: { pods: 2, bytes: 2000 } } },
    after: { status: { pods: [live], used: { pods: 1, bytes: 1000 } } },
  },
  {
    name: 'the last entry, and what goes with it',
    ledger: {
      path: 'status.pods',
      ...total('status.used'),
      whenEmpty: { remove: ['status.lease.node', 'status.absent.field'] },
    },
    before: { status: { pods: [dead], used: dead.uses, lease: { node: { name: 'a' }, term: 1 } } },
    after: { status: { pods: [], used: { cpu: '0', gpus: '0' }, lease: { term: 1 } } },
  },
  {
    name: 'an entry that is not counted, and keeps the ledger from being empty',
    ledger: { path: 'status.pods', when: 'key > 0 || entry.name == "live"', whenEmpty: { remove: ['status.node'] } },
    before: { status: { pods: [{ name: 'other' }, dead], node: 'a' } },
    after: { status: { pods: [{ name: 'other' }], node: 'a' } },
  },
  {
    name: 'a field that waits for the last entry of every item',
    ledger: { path: 'spec.groups[*].pods', whenEmpty: { remove: ['spec.node', 'spec.groups[*].pods'] } },
    before: {
      spec: {
        groups: [
          { id: 1, pods: [dead] },
          { id: 2, pods: [live] },
        ],
        node: 'a',
      },
    },
    after: { spec: { groups: [{ id: 1 }, { id: 2, pods: [live] }], node: 'a' } },
  },
  {
    name: 'a ledger that goes with its parent',
    ledger: { path: 'status.lease.pods', whenEmpty: { remove: ['status.lease'] } },
    before: { status: { lease: { pods: [dead], node: 'a' }, phase: 'Ready' } },
    after: { status: { phase: 'Ready' } },
  },
  {
    name: 'fields beyond the status subresource',
    ledger: { path: 'spec.pods', ...total('status.used'), whenEmpty: { remove: ['status.node'] } },
    before: { spec: { pods: [dead] }, status: { used: dead.uses, node: 'a' } },
    after: { spec: { pods: [] }, status: { used: { cpu: '0', gpus: '0' } } },
    writes: 2,
  },
  {
    name: 'more removals than one patch may list',
    ledger: { path: 'spec.groups[*].pods', count: 'spec.groups[*].size' },
    before: { spec: { groups: numbered('group', 600).map((name) => ({ name, pods: [{ name: 'dead' }], size: 1 })) } },
    after: { spec: { groups: numbered('group', 600).map((name) => ({ name, pods: [], size: 0 })) } },
  },
];

describeWith(['cluster'], 'ledgers', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
    await cluster.create(pod(namespace, 'live'));
  });

  const owner = { kind: 'Pod', name: { cel: 'entry.name' } };
  const roster = (fields: object) => cluster.create(example('Roster', namespace, 'roster', fields));
  const contentOf = async (holder: KubeObject) => {
    const { spec, status } = (await cluster.get(holder))!;
    return { spec, status };
  };

  async function sweep(ledger: object, holder: object = { group: 'example.com', kind: 'Roster' }) {
    const product = impatient(proxy, [
      { name: 'pods', type: 'entries', ...AT_ONCE, holder, ledgers: [{ owner, ...ledger }] },
    ]);
    const report = await product.sweep({ namespace }, { force: true });
    async function restore() {
      const { stdout } = await reclaim(['restore', product.config.journal.file, '--apply', '-o', 'json'], {
        env: { KUBECONFIG: cluster.kubeconfig },
      });
      return JSON.parse(stdout);
    }
    return { ...report, restore };
  }

  it.each(cases)(
    '$name: a sweep changes just that, and restore undoes it',
    async ({ ledger, before, after, writes: count = 1 }) => {
      const holder = await roster(before);
      const { ok, restore } = await sweep(ledger);
      expect(ok).toBe(true);
      expect(await contentOf(holder)).toEqual(after);
      expect(proxy.requests.filter(writes('rosters'))).toHaveLength(count);

      expect(await restore()).toMatchObject({ ok: true });
      expect(await contentOf(holder)).toEqual(before);
    },
  );

  it("takes a finalizer from a Namespace's metadata, and doesn't mix in those of its spec", async () => {
    const metadata = { annotations: { dead: '' }, finalizers: ['example.com/lease'], labels: { leased: 'yes' } };
    const holder = await cluster.patch(namespaceNamed(namespace), { metadata });
    const whenEmpty = { remove: ['metadata.labels.leased'], finalizers: metadata.finalizers };
    const ledgers = [{ path: 'metadata.annotations', owner: { kind: 'Node', name: { cel: 'key' } }, whenEmpty }];
    const product = impatient(proxy, [
      { name: 'nodes', type: 'entries', ...AT_ONCE, holder: { kind: 'Namespace' }, dangerous: true, ledgers },
    ]);
    expect((await product.sweep({ name: namespace })).counts).toEqual({ checked: 1, released: 1 });
    expect((await cluster.get(holder))!.metadata.finalizers).toBeUndefined();
  });

  it('writes a total as text where nothing else fits', async () => {
    const holder = await cluster.create(configMap(namespace, 'a', { data: { live: '1000', dead: '5' } }));
    await sweep(
      {
        path: 'data',
        owner: { kind: 'Pod', name: { cel: 'key' } },
        total: { path: 'metadata.annotations', amounts: '{"sum": int(entry)}' },
      },
      { kind: 'ConfigMap' },
    );
    expect((await cluster.get(holder))!.metadata.annotations).toEqual({ sum: '1000' });
  });

  it.each([
    [
      'an entry that stays has no amounts',
      { path: 'spec.pods', ...total('spec.used') },
      { pods: [{ name: 'live' }, dead] },
      'no such key: uses',
    ],
    [
      'an amount is no quantity',
      { path: 'spec.pods', ...total('spec.used') },
      { pods: [{ ...live, uses: { cpu: 'lots' } }, dead] },
      'neither a quantity nor',
    ],
    [
      'the total is no map',
      { path: 'spec.pods', ...total('spec.used') },
      { pods: [dead], used: 3 },
      'spec.used is not a map',
    ],
    [
      'when fails',
      { path: 'spec.pods', when: 'entry.kind == "Pod"' },
      { pods: [dead] },
      'cannot tell whether the entry counts',
    ],
    [
      '[*] meets a map',
      { path: 'spec.groups[*].pods' },
      { groups: { a: { pods: [dead] } } },
      'spec.groups is not a list',
    ],
  ])('writes nothing if %s', async (_name, ledger, spec, why) => {
    await roster({ spec });
    expect((await sweep(ledger)).findings).toMatchObject([
      { outcome: 'unknown', reason: expect.stringContaining(why) },
    ]);
    expect(proxy.requests.filter(isWrite)).toEqual([]);
  });

  it('leaves a ledger that was empty already, and warns of a path that leads nowhere', async () => {
    await roster({ spec: { groups: [{ pods: [] }], node: 'a' } });
    expect(await sweep({ path: 'spec.groups[*].pods', whenEmpty: { remove: ['spec.node'] } })).not.toHaveProperty(
      'warnings',
    );
    expect((await sweep({ path: 'spec.groups[*].pod' })).warnings).toMatchObject([
      { message: expect.stringContaining('spec.groups[*].pod;') },
    ]);
    expect(proxy.requests.filter(isWrite)).toEqual([]);
  });

  describe('while they are written', () => {
    const lease = {
      path: 'status.pods',
      ...total('status.used'),
      whenEmpty: { remove: ['status.node'], finalizers: ['example.com/lease'] },
    };
    const leased = () =>
      roster({
        metadata: { finalizers: ['example.com/lease', 'example.com/other'] },
        status: { pods: [dead], used: dead.uses, node: 'a' },
      });
    const isSecond = (request: any) => writes('rosters')(request) && !request.path.endsWith('/status');

    it('a new entry is totalled, and keeps what would have gone with the last', async () => {
      const holder = await leased();
      proxy.intercept(writes('rosters'), () => cluster.patch(holder, { status: { pods: [live, dead] } }, 'status'), {
        times: 1,
      });
      await sweep(lease);
      const { metadata, status } = (await cluster.get(holder))!;
      expect(status).toEqual({ pods: [live], used: { cpu: '500m', gpus: '0' }, node: 'a' });
      expect(metadata.finalizers).toHaveLength(2);
    });

    it.each([
      ['nothing', {}, ['example.com/other']],
      ['a new entry', { pods: [live] }, ['example.com/lease', 'example.com/other']],
      ['a new lease', { node: 'b' }, ['example.com/lease', 'example.com/other']],
    ])('with %s between the two writes, the finalizers are as they should be', async (_name, status, finalizers) => {
      const holder = await leased();
      proxy.intercept(isSecond, () => cluster.patch(holder, { status }, 'status'), { times: 1 });
      expect((await sweep(lease)).ok).toBe(true);
      expect((await cluster.get(holder))!.metadata.finalizers).toEqual(finalizers);
    });

    it('a second write that is refused is an error', async () => {
      await leased();
      proxy.intercept(isSecond, (_request, { reply }) => reply(403, status(403, 'Forbidden')));
      expect(await sweep(lease)).toMatchObject({
        ok: false,
        errors: [{ message: expect.stringContaining('cannot set metadata.finalizers') }],
      });
    });
  });

  describe('that have changed before a restore', () => {
    const ledger = {
      path: 'spec.groups[*].pods',
      ...total('spec.used'),
      whenEmpty: { remove: ['spec.groups[*].node'] },
    };
    const a = { zone: 'a', pods: [live] };

    it.each([
      ['reordered', [a, { zone: 'b', pods: [] }], [a, { zone: 'b', pods: [dead], node: 'n' }], 'restored'],
      [
        'given a new field in its place',
        [{ zone: 'b', pods: [], node: 'm' }, a],
        [{ zone: 'b', pods: [dead], node: 'm' }, a],
        'restored',
      ],
      ['left without the item', [a], [a], 'kept'],
      ['left with another item at that index', [{ zone: 'c', pods: [] }, a], [{ zone: 'c', pods: [] }, a], 'kept'],
    ])('by being %s', async (_name, groups, expected, outcome) => {
      const holder = await roster({ spec: { groups: [{ zone: 'b', pods: [dead], node: 'n' }, a] } });
      const { restore } = await sweep(ledger);
      await cluster.patch(holder, { spec: { groups } });
      expect((await restore()).findings).toMatchObject([{ outcome }]);
      const used = outcome === 'kept' ? live.uses : { cpu: '1500m', gpus: '2' };
      expect((await cluster.get(holder))!.spec).toEqual({ groups: expected, used });
    });

    it('by an edit to an item that has a name, and a second restore adds nothing', async () => {
      const holder = await roster({ spec: { groups: [{ name: 'b', zone: 'b', pods: [dead] }] } });
      const { restore } = await sweep(ledger);
      await cluster.patch(holder, { spec: { groups: [a, { name: 'b', zone: 'moved', pods: [] }] } });
      expect([(await restore()).counts, (await restore()).counts]).toMatchObject([{ restored: 1 }, { live: 1 }]);
      expect((await cluster.get(holder))!.spec).toEqual({
        groups: [a, { name: 'b', zone: 'moved', pods: [dead] }],
        used: { cpu: '1500m', gpus: '2' },
      });
    });
  });
});
